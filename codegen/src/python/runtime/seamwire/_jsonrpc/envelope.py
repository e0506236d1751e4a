"""The objects round parameters, results and errors."""

from typing import Any

from .._calls import load_error
from .._codec import Invalid, text
from .._errors import DeclaredError, ProtocolError, ServerError, printable
from .framing import frame
from .protocol import Protocol

UNKNOWN_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL = -32603
_UNNUMBERED = -32000


def write(protocol: Protocol, members: dict[str, object]) -> bytes:
    """A whole frame. It raises `Invalid` for what the server would end the connection over."""
    message = {"jsonrpc": "2.0", **members}
    if any(isinstance(part, dict | list) for part in text.parts_at(message, protocol.json_depth)):
        raise Invalid(f"the message is deeper than the {protocol.json_depth} of `json_depth`")
    body = text.write(message)
    if len(body) > protocol.frame_bytes:
        raise Invalid(f"a message of {len(body)} bytes is over the {protocol.frame_bytes} of `frame_bytes`")
    return frame(protocol, body)


def parse(body: bytes) -> dict[str, Any]:
    try:
        message = text.parse(body)
    except Invalid as invalid:
        raise ProtocolError(f"it sent a message that {invalid}") from None
    if isinstance(message, dict) and message.get("jsonrpc") == "2.0":
        is_reply = "method" not in message and "id" in message and ("result" in message) != ("error" in message)
        if is_reply or isinstance(message.get("method"), str):
            return message
    raise ProtocolError("it sent what is no reply, request or event")


def read_error(protocol: Protocol, error: object) -> ServerError:
    match error:
        case {"code": int(code), "message": str(message), **rest}:
            data: Any = rest.get("data")
        case _:
            raise ProtocolError("it sent an error with no code or no message")
    fields = data if protocol.error_data == "fields" else None
    for name, record in protocol.errors.items():
        is_named = message == name or message.startswith(f"{name}: ")
        if code == protocol.codes[name] if name in protocol.codes else code == _UNNUMBERED and is_named:
            detail = message[len(name) + 2 :] if is_named else message
            if declared := load_error(record, fields, detail or None, data):
                return declared
    return ServerError(code, message, data)


def failure(code: int, message: str) -> dict[str, object]:
    return {"error": {"code": code, "message": printable(message)}}


def declared_failure(protocol: Protocol, error: DeclaredError) -> dict[str, object]:
    name = str(error.code)
    data = protocol.errors[name].to_json(error) if protocol.error_data == "fields" else {"retryable": False}
    message = printable(f"{name}: {error.detail}" if error.detail else name)
    return {"error": {"code": protocol.codes.get(name, _UNNUMBERED), "message": message, "data": data}}
