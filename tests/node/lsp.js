// Starts a server of `schemas/lsp.seam`, and talks to it as an editor would.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";

const server = spawn(process.argv[2], { stdio: ["pipe", "pipe", "inherit"] });
const rpc = createMessageConnection(new StreamMessageReader(server.stdout), new StreamMessageWriter(server.stdin));
const published = new Promise((resolve) => rpc.onNotification("textDocument/publishDiagnostics", resolve));
rpc.onRequest("workspace/configuration", ({ items }) =>
  items.map(({ section }) => section === "words.banned" && "très"),
);
rpc.listen();

const hello = { processId: process.pid, rootUri: null, clientInfo: { name: "test" }, capabilities: { workspace: {} } };
assert.deepEqual(await rpc.sendRequest("initialize", hello), {
  capabilities: { textDocumentSync: 1, hoverProvider: true },
});
await rpc.sendNotification("initialized", {});
await rpc.sendNotification("$/setTrace", { value: "off" });

const uri = "file:///notes.txt";
const textDocument = { uri, languageId: "plaintext", version: 1, text: "bon\net très bon" };
await rpc.sendNotification("textDocument/didOpen", { textDocument });
const hover = (uri, line) =>
  rpc.sendRequest("textDocument/hover", { textDocument: { uri }, position: { line, character: 0 }, workDoneToken: 1 });
assert.deepEqual(await hover(uri, 1), { contents: { kind: "markdown", value: "`et très bon`" } });
assert.equal(await hover(uri, 9), null);
await assert.rejects(hover("file:///other.txt", 0), { code: -32803 });

const at = { line: 1, character: 3 };
const diagnostic = { range: { start: at, end: at }, severity: 2, code: 7, message: "banned" };
assert.deepEqual(await published, { uri, diagnostics: [diagnostic] });

assert.equal(await rpc.sendRequest("shutdown"), null);
const exited = once(server, "exit");
await rpc.sendNotification("exit");
assert.deepEqual(await exited, [0, null]);
rpc.dispose();
console.log("agreed");
