"""`wire jsonrpc`"""

from .blocking import Connection
from .connection import AsyncConnection
from .protocol import Request
from .replica import Received, Replica

__all__ = ["AsyncConnection", "Connection", "Received", "Replica", "Request"]
