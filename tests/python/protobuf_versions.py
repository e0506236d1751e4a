"""Writes random messages under one version of a schema, and reads them under another, as `pairs` lists them."""

import random
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import DecodeError

pool = descriptor_pool.DescriptorPool()
for file in descriptor_pb2.FileDescriptorSet.FromString(Path("set").read_bytes()).file:
    pool.Add(file)
dice = random.Random(1)


def scalar(field):
    if field.enum_type:
        return dice.choice(field.enum_type.values[1:]).number
    others = {Field.TYPE_STRING: "a", Field.TYPE_BYTES: b"b", Field.TYPE_BOOL: True}
    return others.get(field.type, dice.randint(1, 5))


def fill(message):
    for field in dice.sample(list(message.DESCRIPTOR.fields), len(message.DESCRIPTOR.fields)):
        held = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            fill(held["key"])
        elif field.is_repeated and field.message_type:
            fill(held.add())
        elif field.is_repeated:
            held.extend([scalar(field), scalar(field)])
        elif field.message_type:
            fill(held)
        else:
            setattr(message, field.name, scalar(field))
    message.SetInParent()


def plain(message):
    """What is set, by the names of fields and of variants."""

    def one(field, value):
        if field.enum_type:
            known = field.enum_type.values_by_number.get(value)
            return ("variant", known.name if known else None, [each.name for each in field.enum_type.values])
        return plain(value) if field.message_type else value

    def whole(field, value):
        if field.message_type and field.message_type.GetOptions().map_entry:
            return [plain(each) for each in value.values()]
        return [one(field, each) for each in value] if field.is_repeated else one(field, value)

    return {field.name: None for field in message.DESCRIPTOR.fields} | {
        field.name: whole(field, value) for field, value in message.ListFields()
    }


def agree(meant, read):
    if isinstance(meant, dict) and isinstance(read, dict):
        return all(agree(meant[name], read[name]) for name in meant.keys() & read.keys())
    if isinstance(meant, list) and isinstance(read, list):
        return len(meant) == len(read) and all(map(agree, meant, read))
    if isinstance(meant, tuple) and isinstance(read, tuple):
        return meant[1] == read[1] or (meant[1] not in read[2] and read[1] not in meant[2])
    return meant == read


def crosses(writer, reader):
    written_as, read_as = (
        message_factory.GetMessageClass(pool.FindFileByName(f"{name}.proto").message_types_by_name["Outer"])
        for name in (writer, reader)
    )
    for _ in range(8):
        message = written_as()
        fill(message)
        try:
            if not agree(plain(message), plain(read_as.FromString(message.SerializeToString()))):
                return False
        except DecodeError:
            return False
    return True


compatible = shown_to_break = 0
for line in Path("pairs").read_text().splitlines():
    at, is_compatible, is_sent, is_sent_back = line.split()
    old, new = f"old{at}", f"new{at}"
    holds = (is_sent == "false" or crosses(old, new)) and (is_sent_back == "false" or crosses(new, old))
    assert holds or is_compatible == "false", Path(f"{old}.proto").read_text() + Path(f"{new}.proto").read_text()
    compatible += is_compatible == "true"
    shown_to_break += not holds
assert compatible > 30 and shown_to_break > 30, (compatible, shown_to_break)
print("agreed")
