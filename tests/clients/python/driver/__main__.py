"""Usage: python -m driver blocking|asyncio CASE SOCKET"""

import asyncio
import importlib
import sys
from typing import Any

from .frames import waos_frames


def find(style: str, case: str) -> Any:
    modules = (importlib.import_module(f".{style}.{part}", __package__) for part in PARTS)
    return next(getattr(module, case) for module in modules if hasattr(module, case))


PARTS = ("values", "sessions", "streams", "jsonrpc", "messages")

match sys.argv[1:]:
    case [_, "waos_frames", path]:
        waos_frames(path)
    case ["blocking", case, socket]:
        find("blocking", case)(socket)
    case ["asyncio", case, socket]:
        asyncio.run(find("asynchronous", case)(socket))
    case _:
        sys.exit(__doc__)
