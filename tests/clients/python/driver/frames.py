"""The one case that has no server."""

import json
from pathlib import Path
from typing import Any

import waos_client as waos


def waos_frames(path: str) -> None:
    sides: dict[str, waos.seamwire.Frames[Any]] = {"to_waos": waos.frames.CLIENT, "from_waos": waos.frames.SERVER}
    same = 0
    for vector in json.loads(Path(path).read_bytes())["vectors"]:
        if side := sides.get(vector["direction"]):
            frame, value = bytes.fromhex(vector["frame"]), vector["value"]
            message = side.decode(frame)
            [name] = [value] if isinstance(value, str) else value
            assert type(message).__name__.endswith(f"_{name}"), vector["name"]
            same += side.encode(message) == frame
    print(same)
    tap = waos.ToWaOS_Input(id="a.b", window=300, input=waos.Input_Tap(x=0.1, y=-1))
    print(waos.frames.CLIENT.encode(tap).hex())
