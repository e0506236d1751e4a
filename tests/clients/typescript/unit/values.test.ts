import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { inspect } from "node:util";
import * as prose from "prose-client";
import * as recursion from "recursion-client";
import * as shapes from "shapes-client";
import * as names from "type-client";
import { type Message, openSession, outcome, success } from "./support.js";

const ALL: shapes.ShapesAllParams = {
  gap: "third",
  severity: "hint",
  code: { kind: null, json: 9 },
  growing: { kind: "known", value: 1 },
  tagged: { kind: "go", speed: 2 },
  open: { kind: null, json: { kind: "later" } },
  only: { kind: "one", b: true },
  blob: Uint8Array.of(255),
  safe: -5,
  pairs: [[1, 9]],
  bounded: {},
  point: { name: "p" },
  hidden: { password: "hush", token: "hush", png: null, parts: new Map([["__proto__", []]]), shown: 1 },
  choice: { kind: "nothing" },
};

test("values take their forms on the wire", async (t) => {
  const { client, wire } = await openSession(t, shapes.connect);
  void client.shapesAll(ALL);
  const [{ params }] = await wire.lines();
  assert.equal(
    JSON.stringify(params),
    '{"gap":"third","severity":-4,"code":9,"growing":{"known":1},"tagged":{"kind":"go","speed":2},' +
      '"open":{"kind":"later"},"only":{"one":{"b":true}},"blob":"/w==","safe":-5,"pairs":[[1,9]],"bounded":{},' +
      '"point":{"name":"p"},"hidden":{"password":"hush","token":"hush","png":null,"parts":{"__proto__":[]},"shown":1},' +
      '"choice":"nothing"}',
  );
});

test("what breaks the schema is named, and is not sent", async (t) => {
  const { client, wire } = await openSession(t, shapes.connect);
  const mistakes: [Message, string][] = [
    [{ gap: "second" }, '`gap` must be one of "first", "third"'],
    [{ safe: 2 ** 53 }, "`safe` must be from -9007199254740991 to 9007199254740991"],
    [{ blob: undefined }, "`blob` is missing"],
    [{ blob: new Uint8Array(5) }, "`blob` must have at most 4 bytes, and has 5"],
    [{ pairs: [[1, 0]] }, "`pairs[0][1]` must be from 1 to 9"],
    [{ point: { x: 1 } }, "`point` must have exactly one of (x + y, name)"],
    [{ point: { nmae: "p" } }, "`point.nmae` is not a field; the fields are x, y, name"],
    [{ point: { name: "\ud800" } }, "`point.name` has half of a surrogate pair"],
    [{ bounded: { wide: 1 } }, "`bounded.wide` must be a bigint"],
    [{ bounded: { ratio: 1 - 1e-12 } }, "`bounded.ratio` must be below 1"],
    [{ bounded: { ids: [1, 1] } }, "`bounded.ids` must not repeat an item"],
    [{ bounded: { short: "a\n" } }, "`bounded.short` must match"],
    [{ bounded: { table: {} } }, "`bounded.table` must be a Map"],
    [{ open: { kind: null, json: { at: new Date() } } }, "`open.json.at` must be JSON"],
    [{ hidden: { ...ALL.hidden, pins: [1, -1] } }, "`hidden.pins` must be from 0"],
  ];
  for (const [change, message] of mistakes) {
    const error = await outcome(client.shapesAll({ ...ALL, ...change }));
    assert.ok(error instanceof shapes.InvalidParamsError && error.message.includes(message), `${error}`);
  }
  assert.deepEqual(await wire.lines(), []);
});

test("defaults fill what is absent, a peer's keys stay data, and secrets stay hidden", async (t) => {
  const { client, wire } = await openSession(t, shapes.connect);
  const call = client.shapesAll(ALL);
  await wire.send(success("1", JSON.parse('{"empty":{"__proto__":1,"constructor":2},"__proto__":{"flag":false}}')));
  const read = await call;
  assert.deepEqual([...read.empty.keys()], ["__proto__", "constructor"]);
  assert.deepEqual([read.flag, read.most, read.token], [true, 2n ** 64n - 1n, "hush"]);
  assert.deepEqual(read.hints, { scale: 2, mode: "wall", tags: [] });
  assert.deepEqual(read.shape, { kind: "point", x: 1, y: 2 });
  assert.match(inspect(read), /token: \[secret\]/);
});

async function walk(t: TestContext, result: string): Promise<Message> {
  const { client, wire } = await openSession(t, recursion.connect);
  const leaves = { tree: { kind: "leaf", value: 1 }, expression: { kind: "number", value: 1 } } as const;
  const empty = { chain: {}, ping: { pong: null }, nest: [], link: null, lists: [], maps: new Map(), ring: {} };
  const call = outcome(client.walk({ ...leaves, ...empty }));
  wire.stream.push(`{"v":1,"id":"1","ok":true,"result":${result}}\n`);
  return call;
}

const nested = (levels: number, core: string): string => '{"a":"x","inner":'.repeat(levels) + core + "}".repeat(levels);

test("nested untagged unions take no exponential time", async (t) => {
  assert.equal((await walk(t, nested(100, "null"))).kind, "second");
  t.mock.timers.reset();
  assert.ok((await walk(t, nested(100, "5"))) instanceof recursion.InvalidReplyError);
});

test("a value that is too deep is an error", async (t) => {
  assert.match(`${await walk(t, nested(100_000, "null"))}`, /^InvalidReplyError: .*nests more than 128 levels/);
});

test("awkward names are escaped here and kept on the wire", async (t) => {
  const { client, wire } = await openSession(t, names.connect);
  const calls = Promise.all([client.new(), client.connection_(), client.toString_(), client.close()]);
  const methods = (await wire.lines()).map(({ method }) => method);
  assert.deepEqual(methods, ["new", "connection", "to_string", "close"]);
  await wire.send(success("1", JSON.parse('{"then":{}}')), success("2", "x"), success("3", "s"), success("4", {}));
  const [promise, ...rest] = await calls;
  assert.deepEqual(promise.then, { text: "text", list: ["a"] });
  assert.deepEqual(rest, [{ kind: null, json: "x" }, "s", undefined]);
});

test("awkward text survives in names, defaults and patterns", async (t) => {
  const { client, wire } = await openSession(t, prose.connect);
  const call = outcome(client.proseSay({ cell: { piped: "a|b", fixed: "</code>```" }, choice: "first" }));
  const [{ method, params }] = await wire.lines();
  assert.deepEqual([method, params.cell["pi|pe<script>"], params.choice], ['say```"<script>', "a|b", '*/ """ \\']);
  await wire.send({ v: 1, id: "1", ok: false, error: { code: 'a"b\\c|<i>', detail: "\u001b[2J" } });
  assert.ok((await call) instanceof prose.ProseOdd);
  assert.equal((await call).message, 'a"b\\c|<i>:  [2J');
});
