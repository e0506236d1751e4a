"""A shell with no window that shares no code with the suite. Its argument names a duty to break."""

import json
import os
import socket
import struct
import sys
import time

FAULT = sys.argv[1]
TOKENS = socket.socket(fileno=int(os.environ["HYPRUNE_TOKEN_FD"])).makefile("rw")
GRANTS = ["state.read", "shell.control", "world.control", "movement.control"]


def new_token():
    TOKENS.write("renew\n")
    TOKENS.flush()
    return TOKENS.readline().strip()


class Connection:
    def __init__(self, token, is_first, leftovers):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(os.environ["HYPRUNE_SOCKET"])
        self.is_first, self.leftovers = is_first, leftovers
        self.pending, self.last_id, self.methods = {}, 0, []
        self.state = self.revision = self.subscription = self.lease = None
        self.is_behind = False
        self.claimed_at = 0
        client = {"id": os.environ["HYPRUNE_CLIENT_ID"], "name": "Test shell"}
        hello = {"protocols": ["0.1"], "client": client, "capabilities": GRANTS, "token": token}
        self.call("session.hello", hello)

    def call(self, method, params):
        if method != "session.hello" and method not in self.methods and FAULT != "unadvertised":
            return
        self.last_id += 1
        self.pending[str(self.last_id)] = (method, params)
        request = {"jsonrpc": "2.0", "id": str(self.last_id), "method": method, "params": params}
        payload = json.dumps(request).encode()
        self.socket.sendall(struct.pack(">I", len(payload)) + payload)

    def run(self):
        stream = self.socket.makefile("rb")
        while prefix := stream.read(4):
            message = json.loads(stream.read(struct.unpack(">I", prefix)[0]))
            if message.get("method") == "session.revoked":
                if FAULT != "deaf":
                    return
                self.claim()
            elif message.get("method") == "state.delta":
                self.delta(message["params"])
            elif "id" in message:
                asked = next(iter(self.pending)) if FAULT == "by-order" else message["id"]
                method, params = self.pending.pop(asked)
                try:
                    self.reply(method, params, message.get("result"))
                except KeyError as missing:
                    print(f"the reply to {method} has no {missing}", file=sys.stderr)

    def claim(self):
        self.outputs = self.state["runtime"]["outputs"]
        self.call("shell.claim", {"outputs": self.outputs})

    def grab(self):
        overlay = {"outputId": self.outputs[0], "visible": True, "exclusiveInput": True}
        self.call("shell.overlay", {"leaseId": self.lease, **overlay})

    def reply(self, method, params, result):
        if result is None:
            if FAULT == "insistent":
                time.sleep(0.5)
                self.call(method, params)
        elif method == "session.hello":
            self.methods = result["methods"]
            self.call("state.subscribe", {"topics": ["state"]})
        elif method == "shell.claim":
            self.lease, self.claimed_at = result["leaseId"], result["revision"]
            self.grab()
            if self.is_first:
                self.call("movement.set", {"modeId": "com.hyprune.walk"})
        elif method in ("state.subscribe", "state.snapshot"):
            self.state, self.revision = result["snapshot"]["state"], result["snapshot"]["revision"]
            self.is_behind = False
            if method == "state.subscribe":
                self.subscription = result["subscriptionId"]
                self.skips = FAULT == "late-listener"
                self.claim()
                for leftover in self.leftovers:
                    self.call(*leftover)

    def delta(self, delta):
        if self.is_behind or self.skips:
            self.skips = False
            return
        if delta["baseRevision"] != self.revision and FAULT != "over-gap":
            self.is_behind = True
            self.call("state.snapshot", {"subscriptionId": self.subscription})
            if FAULT != "over-gap-and-asks":
                return
        known = self.state["runtime"]["outputs"]
        self.state = {**self.state, **delta["changes"]}
        self.revision = self.revision + 1 if FAULT == "counts" else delta["revision"]
        if plugged := [each for each in self.state["runtime"]["outputs"] if each not in known]:
            self.call("shell.claim", {"outputs": plugged})
        leases = self.state["shell"]["leases"]
        if self.lease and not any(lease["id"] == self.lease for lease in leases):
            if FAULT == "impatient" and self.revision < self.claimed_at:
                self.claim()
            if FAULT == "clinging" and self.revision >= self.claimed_at:
                self.grab()
        overlays = [overlay for lease in leases for overlay in lease["overlays"]]
        if FAULT == "clinging" and overlays and not overlays[0]["exclusiveInput"]:
            self.grab()


def main():
    token, leftovers, is_first, pause = new_token(), [], True, 0.25
    replayed = {"replays": ["movement.set"], "replays-claim": ["shell.claim"]}.get(FAULT, [])
    while True:
        try:
            connection = Connection(token, is_first, leftovers)
            is_first = False
            with connection.socket:
                connection.run()
            leftovers = [call for call in connection.pending.values() if call[0] in replayed]
        except OSError as error:
            print(error, file=sys.stderr)
        time.sleep(0.02 if FAULT == "hammers" else pause)
        pause = min(pause * 2, 10)
        token = token if FAULT == "old-token" else new_token()


main()
