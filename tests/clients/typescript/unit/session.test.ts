import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import * as rig from "rig-client";
import { INSTANCE, openSession, outcome, SESSION, settle, success, type Wire, welcome } from "./support.js";

const operation = (id: number): string => `${INSTANCE}/${SESSION}/${id}`;
const asked = async (wire: Wire | undefined): Promise<string[]> =>
  ((await wire?.lines()) ?? []).filter(({ id }) => id).map(({ id, method }) => `${id} ${method}`);

test("a busy server gets the same ID again, and later calls wait for that", async (t) => {
  const { client, wire } = await openSession(t, rig.connect);
  const first = client.rigBump();
  await wire.lines();
  await wire.send({ v: 1, id: "1", ok: false, error: { code: "capacity.busy" }, non_admitted: true });
  void client.rigRuns();
  assert.deepEqual(await asked(wire), []);
  t.mock.timers.tick(50);
  assert.deepEqual(await asked(wire), ["1 rig.bump", "2 rig.runs"]);
  await wire.send(success("1", 7));
  assert.equal(await first, 7);
});

test("a timeout is unknown for a call that was sent, and safe for one that waited", async (t) => {
  const { client, wire } = await openSession(t, rig.connect, { requests_in_flight: 1 });
  const [sent, waiting] = [outcome(client.rigBump()), outcome(client.rigBump())];
  t.mock.timers.tick(30_000);
  assert.ok((await sent) instanceof rig.OutcomeUnknownError);
  assert.equal((await sent).operationId, operation(1));
  assert.ok((await waiting) instanceof rig.NotSentError);
  await wire.send(success("1", 1));
  void client.rigRuns();
  assert.deepEqual(await asked(wire), ["1 rig.bump", "2 rig.runs"]);
});

test("an accepted operation has no deadline, and its cancel passes a full window", async (t) => {
  const { client, wire } = await openSession(t, rig.connect, { requests_in_flight: 1 });
  const forever = client.rigForever();
  await wire.send(success("1", { operation_id: operation(1), state: "accepted", accepted_cut: "0", next_id: "2" }));
  t.mock.timers.tick(60_000);
  void client.rigBump();
  forever.cancel();
  assert.deepEqual(await asked(wire), ["1 rig.forever", "2 op.cancel"]);
  const ended = { operation_id: forever.id, state: "cancelled", result: null, error: { code: "operation.cancelled" } };
  await wire.send({
    v: 1,
    method: "op.completed",
    params: { operation_id: forever.id, outcome: { ...ended, cut: "0" } },
  });
  await assert.rejects(forever, { name: "ServerError", code: "operation.cancelled" });
});

test("a signal that is already aborted sends nothing", async (t) => {
  const { client, wire } = await openSession(t, rig.connect);
  const signal = AbortSignal.abort("enough");
  await assert.rejects(client.rigBump({ signal }), { name: "NotSentError", cause: "enough" });
  await assert.rejects(client.rigForever({ signal }), { name: "NotSentError", cause: "enough" });
  assert.deepEqual(await asked(wire), []);
});

test("a resume sends what is unanswered under the same IDs, and shows no credential", async (t) => {
  const { client, wire, wires } = await openSession(t, rig.connect);
  const calls = Promise.all([client.rigBump(), client.rigBump(), client.rigBump()]);
  await wire.send(success("2", 2));
  await wire.cut();
  t.mock.timers.tick(1);
  await settle();
  const [hello] = (await wires[1]?.lines()) ?? [];
  assert.equal(hello.params.resume.resume_credential, "hush");
  await wires[1]?.send(welcome({ next_id: "3" }));
  assert.deepEqual(await asked(wires[1]), ["1 rig.bump", "3 rig.bump"]);
  await wires[1]?.send(success("3", 3), success("1", 1));
  assert.deepEqual(await calls, [1, 2, 3]);
  const { credentials, welcome: welcomed } = client.connection;
  assert.doesNotMatch(inspect([client, credentials, welcomed], { depth: null }), /hush/);
});

test("a server that takes the connection and says nothing is given up on", async (t) => {
  const { client, wire } = await openSession(t, rig.connect);
  await wire.cut();
  t.mock.timers.tick(1);
  await settle();
  t.mock.timers.tick(4999);
  assert.equal((await client.connection.closed).reason, "dropped");
});

test("what is no message ends the session, and fails the calls under way", async (t) => {
  const lines = ["{", "[]", "{}", '{"ok":false}', '{"method":"sub.data"}', "\xff", "x".repeat((4 << 20) + 1)];
  for (const line of lines) {
    const { client, wire } = await openSession(t, rig.connect);
    const call = outcome(client.rigBump());
    wire.stream.push(Buffer.from(`${line}\n`, "latin1"));
    assert.equal((await client.connection.closed).reason, "broken");
    assert.ok((await call) instanceof rig.OutcomeUnknownError);
    t.mock.timers.reset();
  }
});

test("an answer that does not fit fails that call alone, and names a schema that differs", async (t) => {
  const { client, wire } = await openSession(t, rig.connect, { contract_digest: "sha256:other" });
  const [bad, good] = [outcome(client.rigBump()), client.rigBump()];
  await wire.send(success("1", "one"), success("2", 2));
  assert.match(`${await bad}`, /^InvalidReplyError: .* whole number; .* another version of the schema/);
  assert.equal(await good, 2);
});

test("a reader of notifications that falls behind is told, after those that it can still have", async (t) => {
  const { client, wire } = await openSession(t, rig.connect);
  const notifications = client.connection.notifications();
  await wire.send(...Array.from({ length: 300 }, (_, n) => ({ v: 1, method: "rig.poked", params: { n } })));
  for (let n = 0; n < 256; n += 1) assert.deepEqual((await notifications.next()).value?.payload, { n });
  await assert.rejects(notifications.next(), rig.StreamLostError);
});

test("closing ends streams quietly, and waits a second at most", async (t) => {
  const { client, wire } = await openSession(t, rig.connect);
  const watching = client.connection.watch("rig.ticked");
  const bounds = { retained_floor: "0", retained_head: "0" };
  await wire.send(success("1", { stream_id: "s1", position: "0", credit: 8, bounds }));
  const streams = [await watching, client.connection.follow("rig.ticks"), client.connection.notifications()];
  const closing = client.connection.close();
  assert.deepEqual(await asked(wire), ["1 sub.watch", "2 store.watch", "3 session.close"]);
  t.mock.timers.tick(1000);
  await closing;
  for (const stream of streams) assert.equal((await stream.next()).done, true);
  await assert.rejects(client.rigBump(), rig.NotSentError);
});

test("mistakes in the options are named before anything is opened", async () => {
  const never = (): never => assert.fail("it dialled");
  await assert.rejects(rig.connect(never, { timeout: Number.NaN }), /`timeout` must be a number of milliseconds/);
  await assert.rejects(rig.connect(never, { tokenFile: "missing.token" }), /cannot use missing.token/);
  await assert.rejects(rig.connect(never, { signal: AbortSignal.abort() }), { name: "AbortError" });
});
