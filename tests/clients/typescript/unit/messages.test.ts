import assert from "node:assert/strict";
import { test } from "node:test";
import * as talk from "talk-client";
import { outcome, settle, Wire } from "./support.js";

const NUMBER = Uint8Array.of(4, 0, 0, 0, 7, 0, 0, 0);
const LINE = talk.frames.server.encode({ kind: "Line", value: "\ufeffa" });

/** A client whose server sends these bytes, and then closes. */
function hearing(...frames: Uint8Array[]): talk.TalkClient {
  const { stream } = new Wire();
  stream.push(Buffer.concat(frames));
  stream.push(null);
  return talk.connect(() => stream);
}

async function kinds(replies: AsyncIterable<{ kind: string }>): Promise<string[]> {
  const seen: string[] = [];
  try {
    for await (const { kind } of replies) seen.push(kind);
  } catch (error) {
    seen.push(error instanceof talk.ConnectionError ? error.reason : (error as Error).name);
  }
  return seen;
}

test("a close is an end only where the conversation allows one", async () => {
  assert.deepEqual(await kinds(hearing(NUMBER, LINE).tail()), ["Line"]);
  assert.deepEqual(await kinds(hearing(NUMBER, LINE, LINE.subarray(0, 5)).tail()), ["Line", "StreamLostError"]);
  assert.deepEqual(await kinds(hearing(NUMBER, LINE).count(1)), ["Line", "StreamLostError"]);
  assert.deepEqual(await kinds(hearing(NUMBER).count(1)), ["OutcomeUnknownError"]);
  assert.deepEqual(await kinds(hearing().count(1)), ["dropped"]);
});

test("a stranger, a frame that is too large and one that is no message break the protocol", async () => {
  assert.deepEqual(await kinds(hearing(Buffer.from("HTTP/1.1")).tail()), ["broken"]);
  assert.deepEqual(await kinds(hearing(NUMBER, Uint8Array.of(1, 4, 0, 0)).tail()), ["broken"]);
  assert.deepEqual(await kinds(hearing(NUMBER, Uint8Array.of(1, 0, 0, 0, 9)).tail()), ["broken"]);
  await assert.rejects(hearing().clone({ value: new Uint8Array(1024) }), /over the 1024 of `frame_bytes`/);
});

test("leaving the loop, aborting and closing each hang up", async () => {
  const wires = [new Wire(), new Wire(), new Wire()];
  for (const { stream } of wires) stream.push(Buffer.concat([NUMBER, LINE]));
  const [unused, controller] = [[...wires], new AbortController()];
  const client = talk.connect(() => unused.shift()?.stream ?? assert.fail());
  for await (const line of client.tail()) {
    assert.deepEqual(line, { kind: "Line", value: "\ufeffa" });
    break;
  }
  const others = [kinds(client.tail({ signal: controller.signal })), kinds(client.tail())];
  await settle();
  controller.abort();
  const hungUp = (): boolean[] => wires.map(({ stream }) => stream.destroyed);
  assert.deepEqual(hungUp(), [true, true, false]);
  await client.connection.close();
  assert.deepEqual(hungUp(), [true, true, true]);
  for (const seen of others) assert.deepEqual(await seen, ["Line", "StreamLostError"]);
  assert.ok((await outcome(client.tail().next())) instanceof talk.NotSentError);
});

test("any bytes decode to a message or to a typed error", () => {
  let [seed, decoded] = [1, 0];
  const random = (below: number): number => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const bodies = Array.from({ length: 5000 }, () =>
    Array.from({ length: random(12) }, () => (random(2) ? random(5) : random(256))),
  );
  for (const body of [...bodies, Array.from({ length: 250 }, (_, at) => (at % 2 ? 1 : 3))]) {
    try {
      talk.frames.server.decode(Uint8Array.of(body.length, 0, 0, 0, ...body));
      decoded += 1;
    } catch (error) {
      assert.ok(error instanceof talk.InvalidReplyError, `${error}`);
    }
  }
  assert.ok(decoded > 100 && decoded < bodies.length);
});
