"""`warnings.deprecated`, which Python has only from 3.13."""

import functools
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["deprecated"]

if TYPE_CHECKING:
    from typing_extensions import deprecated
else:

    def deprecated(message: str) -> Callable[[Any], Any]:
        def mark(target: Any) -> Any:
            target.__deprecated__ = message
            # A class does not warn: the client itself makes one whenever the server sends it.
            if isinstance(target, type):
                return target

            @functools.wraps(target)
            def warn_and_call(*args: object, **kwargs: object) -> object:
                warnings.warn(f"{target.__name__} is deprecated: {message}", DeprecationWarning, stacklevel=2)
                return target(*args, **kwargs)

            return warn_and_call

        return mark
