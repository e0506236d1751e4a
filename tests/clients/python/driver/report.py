"""What a driver prints."""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType

PATH_LIMIT = 107 if sys.platform == "linux" else 103


def say(*parts: object) -> None:
    print(*(str(part).lower() if isinstance(part, bool) else part for part in parts))


def name_of(error: Exception, seamwire: ModuleType) -> str:
    match error:
        case seamwire.DeclaredError(code=code):
            return f"thrown {code}"
        case seamwire.ServerError(code=code):
            return f"failed {code}"
        case seamwire.Refused(code=code):
            return f"refused {code}"
    names = {
        seamwire.InvalidParams: "invalid",
        seamwire.NotSent: "not_sent",
        seamwire.OutcomeUnknown: "unknown",
        seamwire.StreamLost: "lost",
        seamwire.Unreachable: "unreachable",
        seamwire.VersionMismatch: "mismatch",
        seamwire.ProtocolError: "broken",
    }
    return names.get(type(error), repr(error))


@contextlib.contextmanager
def failure(package: ModuleType, *sought: object) -> Iterator[None]:
    """Prints what the block raises, and for each of `sought` whether its message has that."""
    try:
        yield
    except package.seamwire.Error as error:
        say(name_of(error, package.seamwire), *(str(part) in str(error) for part in sought))
