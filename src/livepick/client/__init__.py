"""The Python client. Importing it loads no numerics."""

from livepick.client.api import Client

__all__ = ["Client"]
