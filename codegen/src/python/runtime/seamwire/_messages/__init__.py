"""`wire messages`"""

from .blocking import Connection
from .connection import AsyncConnection
from .protocol import Frames

__all__ = ["AsyncConnection", "Connection", "Frames"]
