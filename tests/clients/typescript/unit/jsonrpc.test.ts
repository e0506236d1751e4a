import assert from "node:assert/strict";
import { test } from "node:test";
import * as calc from "calc-client";
import * as lsp from "lsp-client";
import { type Message, outcome, settle, Wire } from "./support.js";

const result = (id: string, result: unknown): Message => ({ jsonrpc: "2.0", id, result });
const changed = (to: number): Message => ({ jsonrpc: "2.0", method: "changed", params: { to } });

function headed(message: Message): string {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  return `content-length: ${Buffer.byteLength(body)}\r\nContent-Type: any\r\n\r\n${body}`;
}

test("a reply and the events around it are seen in order, and a burst of them loses none", async () => {
  const wire = new Wire();
  await using client = await calc.connect(() => wire.stream);
  const seen: number[] = [];
  const listening = (async () => {
    for await (const { to } of client.connection.watch("changed")) seen.push(to);
  })();
  void client.subtract({ minuend: 1 }).then((value) => seen.push(value));
  const numbers = Array.from({ length: 1000 }, (_, n) => n);
  await wire.send(...numbers.map((n) => (n === 1 ? result("1", n) : changed(n))));
  await client.connection.close();
  await listening;
  assert.deepEqual(seen, numbers);
});

test("calls past the window wait, and are known not to have run", async () => {
  const wire = new Wire();
  const client = await calc.connect(() => wire.stream);
  const calls = Array.from({ length: 66 }, () => outcome(client.wait()));
  assert.equal((await wire.lines()).length, 64);
  await wire.send(result("1", {}));
  await wire.cut();
  const kinds = (await Promise.all(calls)).map((error) => error?.name);
  assert.deepEqual(kinds, [undefined, ...Array(64).fill("OutcomeUnknownError"), "NotSentError"]);
});

test("an error with no code of its own is known by its name", async () => {
  const wire = new Wire();
  await using client = await calc.connect(() => wire.stream);
  const [tired, other] = [1, 2].map(() => outcome(client.divide({ dividend: 1, divisor: 1 })));
  const failure = (id: string, message: string): Message => ({ jsonrpc: "2.0", id, error: { code: -32000, message } });
  await wire.send(failure("1", "tired: very"), failure("2", "tiredness"));
  assert.ok((await tired) instanceof calc.Tired);
  assert.deepEqual([(await tired).detail, (await other).name, (await other).code], ["very", "ServerError", -32000]);
});

test("a bad frame, a stall inside one or a stray reply ends the connection", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const headers = ["Content-Length: 4194305\r\n\r\n", "Content-Length: x\r\n\r\n", "x".repeat(1024), "Content"];
  for (const bytes of [...headers, headed({ id: "9", result: 1 }), headed({ id: "1" })]) {
    const wire = new Wire();
    const client = await lsp.connect(() => wire.stream);
    wire.stream.push(bytes);
    await settle();
    t.mock.timers.tick(10_000);
    assert.equal((await client.connection.closed).reason, "broken");
  }
});

test("the server's requests are answered whatever the handler does", async (t) => {
  const warn = t.mock.method(process, "emitWarning", () => {});
  const wire = new Wire();
  await using client = await lsp.connect(() => wire.stream);
  client.connection.answer("workspace/configuration", async ({ items }) => {
    if (items.length === 0) throw new Error("private");
    return [null];
  });
  const replies: Message[] = [];
  for (const items of [[{}], 5, []]) {
    wire.stream.push(headed({ id: 7, method: "workspace/configuration", params: { items } }));
    const { id, result, error } = JSON.parse(`${await wire.bytes()}`.replace(/^.*\r\n\r\n/, ""));
    replies.push([id, result ?? `${error.code} ${error.message}`]);
  }
  const failures = ["-32602 `items` must be an array", "-32603 the client's handler failed"];
  assert.deepEqual(replies, [[7, [null]], ...failures.map((failure) => [7, failure])]);
  assert.equal(warn.mock.callCount(), 1);
});
