"""What generated code describes calls with, on the wires that speak JSON."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ._codec import JSON, Codec, Invalid, Record
from ._errors import InvalidParams, InvalidReply, KnownError
from ._values import Json

_R = TypeVar("_R")
_NAME_BYTES = 128


@dataclass(frozen=True, slots=True)
class Method(Generic[_R]):
    name: str
    params: Codec
    result: Codec
    is_operation: bool = False


@dataclass(frozen=True, slots=True)
class Notice:
    """A notification that the client sends."""

    name: str
    params: Codec


def untyped(name: str) -> Method[Any]:
    if not (name.isprintable() and 1 <= len(name.encode()) <= _NAME_BYTES):
        raise InvalidParams(f"a method's name has from 1 to {_NAME_BYTES} bytes of visible text")
    return Method(name, JSON, JSON, is_operation=True)


def unsendable(cause: object) -> InvalidParams:
    return InvalidParams(f"the parameters cannot be sent: {cause}")


def dump_params(codec: Codec, params: object) -> dict[str, Any]:
    try:
        json = codec.to_json(params)
    except Invalid as invalid:
        raise unsendable(invalid) from None
    if not isinstance(json, dict):
        raise unsendable("they must be a JSON object")
    return json


def load_reply(codec: Codec, json: object, advice: str = "") -> Any:
    try:
        return codec.from_json(json)
    except Invalid as invalid:
        raise InvalidReply(f"the server's answer does not fit the schema: {invalid}{advice}") from None


def load_error(record: Record, fields: Json, detail: str | None, data: Json) -> KnownError | None:
    """The error as its own class, unless its fields do not fit that."""
    try:
        error: KnownError = record.from_json({} if fields is None else fields)
    except Invalid:
        return None
    error.detail, error.data = detail, data
    return error
