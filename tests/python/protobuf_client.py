"""Calls the counter and the rig with Google's protobuf runtime, the `.proto` files and docs/encodings.md."""

import socket
import struct
import sys
from pathlib import Path

import counter_pb2
import rig_pb2


class Client:
    def __init__(self, path, module):
        self.wire = module.Seamwire
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(path)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(b"seamwire/1 protobuf 1\n")
        assert self.input.readline() == b"seamwire/1 protobuf\n"
        self.next_id = 1
        hello = self.wire.Hello(token=Path(f"{path}.token").read_text().strip(), create_session=True)
        self.next_id = self.call("sys.hello", hello, self.wire.Welcome).next_id

    def send(self, method, params):
        frame = self.wire.Envelope(id=self.next_id, method=method, body=params.SerializeToString()).SerializeToString()
        self.next_id += 1
        self.socket.sendall(struct.pack("<I", len(frame)) + frame)

    def read(self, kind, message):
        (count,) = struct.unpack("<I", self.input.read(4))
        envelope = self.wire.Envelope.FromString(self.input.read(count))
        assert (envelope.id, envelope.kind) == (self.next_id - 1, self.wire.Envelope.Kind.Value(kind)), envelope
        body = message.FromString(envelope.body)
        # Whatever the file does not declare must not survive the way back.
        body.DiscardUnknownFields()
        return body

    def call(self, method, params, result):
        self.send(method, params)
        return self.read("KIND_RESULT", result)


counter = Client(sys.argv[1], counter_pb2)
assert counter.call("counter.add", counter_pb2.CounterAddParams(), counter_pb2.CounterAddResult).value == 1
assert counter.call("counter.add", counter_pb2.CounterAddParams(by=5), counter_pb2.CounterAddResult).value == 6

counter.send("counter.add", counter_pb2.CounterAddParams(by=0))
assert counter.read("KIND_ERROR", counter.wire.Fault).code == "protocol.invalid_params"

counter.send("counter.climb", counter_pb2.CounterClimbParams(steps=3, step_ms=1))
assert counter.read("KIND_RECEIPT", counter.wire.Receipt).operation_id
assert counter.read("KIND_RESULT", counter_pb2.CounterClimbResult).value == 9

rig = Client(sys.argv[2], rig_pb2)
for seed in range(100):
    value = rig.call("rig.random", rig_pb2.RigRandomParams(seed=seed), rig_pb2.Everything)
    difference = rig.call("rig.compare", rig_pb2.RigCompareParams(seed=seed, value=value), rig_pb2.RigCompareResult_)
    assert not difference.HasField("value"), difference.value

print("agreed")
