"""`wire session`"""

from .blocking import Connection, Operation, Subscription
from .connection import AsyncConnection
from .exports import Export, Versioned
from .streams import AsyncOperation, AsyncSubscription, Observed

__all__ = [
    "AsyncConnection",
    "AsyncOperation",
    "AsyncSubscription",
    "Connection",
    "Export",
    "Observed",
    "Operation",
    "Subscription",
    "Versioned",
]
