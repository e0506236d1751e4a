// Calls `schemas/calc_headers.seam` with a JSON-RPC library that knows nothing of Seamwire.

import assert from "node:assert/strict";
import { connect } from "node:net";
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from "vscode-jsonrpc/node";

const socket = connect(process.argv[2]);
const rpc = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
const nextChange = () => new Promise((resolve) => rpc.onNotification("changed", resolve));
rpc.listen();

assert.equal(await rpc.sendRequest("subtract", { minuend: 42, subtrahend: 23 }), 19);
assert.equal(await rpc.sendRequest("subtract", 23, 42), -19);
assert.equal((await rpc.sendRequest("fill", 1_000_000)).length, 1_000_000);
await assert.rejects(rpc.sendRequest("divide", 5, 0), { code: 7, data: { dividend: 5 } });
await assert.rejects(rpc.sendRequest("subtract", { minuend: "é" }), { code: -32602 });
await assert.rejects(rpc.sendRequest("multiply"), { code: -32601 });
await Promise.all([rpc.sendRequest("wait"), rpc.sendRequest("open")]);

const change = nextChange();
await rpc.sendNotification("nudge", { by: 3 });
assert.deepEqual(await change, { to: 3 });

rpc.dispose();
socket.end();
console.log("agreed");
