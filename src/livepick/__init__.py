"""Live particle picking and nucleus fitting that learn from the operator."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from livepick.client import Client

__all__ = ["Client"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that workers and one-shot commands do not pay for ZeroMQ.
    if name == "Client":
        from livepick.client import Client

        return Client
    raise AttributeError(name)
