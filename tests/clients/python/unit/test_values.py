"""The codecs, on the awkward schemas."""

import contextlib
import copy
import dataclasses
import importlib
import importlib.metadata
import pickle
import random
import typing
from typing import Any

import prose_client as prose
import pytest
import recursion_client as recursion
import shapes_client as shapes
import type_client as names
import waos_client as waos
from recursion_client import _wire as recursion_wire
from recursion_client.seamwire._codec import Invalid as RecursionInvalid
from shapes_client import _wire as wire
from shapes_client.seamwire._codec import Constrained, Invalid, Map

PACKAGES = sorted(name for name in importlib.metadata.packages_distributions() if name.endswith("_client"))


def test_every_package_imports_and_its_annotations_resolve() -> None:
    assert len(PACKAGES) >= 19
    for package in map(importlib.import_module, PACKAGES):
        for member in (getattr(package, name) for name in package.__all__):
            if dataclasses.is_dataclass(member):
                assert {field.name for field in dataclasses.fields(member)} <= typing.get_type_hints(member).keys()


def test_defaults_are_the_schemas_and_are_not_shared() -> None:
    first, second = shapes.Defaults(), wire.Defaults.from_json({})
    assert first == second == wire.Defaults.from_json(wire.Defaults.to_json(first))
    assert (first.most, first.blob, first.shape) == (2**64 - 1, b"\0\1\2\xff", shapes.Shape_Point(x=1, y=2))
    assert first.table == {"a b": (1, 2)} and first.table is not second.table
    assert "hush" not in repr(first)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"count": 0}, "`count`: must be at least 1"),
        ({"count": True}, "`count`: expected int, found bool"),
        ({"ratio": 0.99999999999}, "`ratio`: must be below 1"),
        ({"small": "éé"}, "`small`: must have at most 3 bytes"),
        ({"ids": [1, 1]}, "`ids`: must not repeat"),
        ({"ids": [2**53]}, r"`ids\[0\]`: must be from 0 to 9007199254740991"),
        ({"short": "ab\n"}, "`short`: must match"),
        ({"short": "abcd"}, "`short`: must have at most 3 characters"),
        ({"text": "a\ud800"}, "`text`: has a lone surrogate"),
        ({"pair": (1, 2, 3)}, "`pair`: must have 2 items"),
    ],
)
def test_a_broken_constraint_names_its_field(fields: dict[str, Any], message: str) -> None:
    with pytest.raises(Invalid, match=message):
        wire.Bounded.to_json(shapes.Bounded(**fields))


def test_a_rule_holds_both_ways() -> None:
    with pytest.raises(Invalid, match=r"exactly one of \(x \+ y, name\)"):
        wire.Point.to_json(shapes.Point(x=1))
    with pytest.raises(Invalid, match="exactly one of"):
        wire.Point.from_json({})


def test_no_message_has_a_key_of_a_secret() -> None:
    with pytest.raises(Invalid) as failure:
        Constrained(Map(wire.Slug), is_secret=True).to_json({"hunter2": ""})
    assert "hunter2" not in str(failure.value)


def test_depth_is_bounded_and_untagged_unions_are_not_retried() -> None:
    cycle: recursion.Nest = []
    cycle.append(cycle)
    with pytest.raises(RecursionInvalid, match="nests too deeply"):
        recursion_wire.Nest.to_json(cycle)
    deep: object = 1
    for _ in range(60):
        deep = {"left": deep, "op": "multiply", "name": "n"}
    assert isinstance(recursion_wire.Sum.from_json(deep), recursion.Sum_Named)
    assert recursion_wire.Circular.from_json(1) == recursion.Circular_Number(1)


def test_mangled_json_is_read_or_refused() -> None:
    dice, whole = random.Random(8), wire.Defaults.to_json(shapes.Defaults())
    junk: list[object] = [None, True, -1, 1e308, 10**400, "", "é", [], [[]], {}, {"point": 1}, {"": {}}]
    refused = 0
    for _ in range(2000):
        mangled = holder = copy.deepcopy(whole)
        key = dice.choice(list(holder))
        while isinstance(holder[key], dict) and holder[key] and dice.random() < 0.7:
            holder = holder[key]
            key = dice.choice(list(holder))
        holder[key] = dice.choice(junk)
        try:
            wire.Defaults.from_json(mangled)
        except Invalid:
            refused += 1
    assert 1000 < refused < 2000


def test_mangled_frames_are_read_or_refused() -> None:
    picture = waos.WindowPicture(window=300, title="é", width=1, height=1, in_sight=True, png=b"png")
    dice, whole = random.Random(8), waos.frames.SERVER.encode(waos.FromWaOS_Screenshots([picture] * 2))
    read = 0
    for _ in range(2000):
        mangled = bytearray(whole)
        mangled[dice.randrange(len(whole))] = dice.randrange(256)
        with contextlib.suppress(waos.seamwire.InvalidReply):
            waos.frames.SERVER.decode(bytes(mangled))
            read += 1
    assert 0 < read < 2000


def test_kept_names_are_escaped() -> None:
    fault = names.Fault(code_="own", detail="why")
    assert (fault.code, str(fault)) == ("fault", "fault (code_='own'): why")
    assert vars(pickle.loads(pickle.dumps(fault))) == vars(fault)
    assert {"connect", "close", "connection_", "from_", "await_", "self"} <= vars(names.Client).keys()
    assert names.Carriers_None(names.None_()).value == names.None_()


def test_docs_stay_text() -> None:
    assert '<script>alert(1)</script> and */ and """ and' in (prose.__doc__ or "")
    assert (prose.ProseOdd.__doc__ or "").startswith("Ends in a backslash \\\n")
    assert prose.Cell().piped == 'a|b`<script>\n*/"""\\'
    assert prose.Choice.FIRST.value == '*/ """ \\'
