"""Parameters of the cascade picker."""

from livepick.config.base import Settings


class CascadeSettings(Settings):
    pass
