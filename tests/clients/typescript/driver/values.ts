import { inspect } from "node:util";
import * as drive from "drive-client";
import { RigRefused } from "rig-client";
import { type Cases, failure, kindOf, next, print, printFailure, withRig } from "./support.js";

export const values: Cases = {
  wide_integers: withRig(async (rig) => {
    for (const big of [9007199254740993n, 2n ** 64n - 1n]) print((await rig.rigEcho({ big })).big);
    print((await rig.rigEcho({ least: -(2n ** 63n) })).least);
  }),

  three_states: withRig(async (rig) => {
    for (const params of [{}, { state: null }, { state: "x" }]) {
      print(await rig.rigSee(params));
      const echoed = await rig.rigEcho(params);
      print("state" in echoed ? `${echoed.state}` : "absent");
    }
  }),

  zero_and_false: withRig(async (rig) => {
    print(await rig.rigSee({ number: 0, flag: false }));
    const { number, flag } = await rig.rigEcho({ number: 0, flag: false });
    print(number, flag);
  }),

  empty_collections: withRig(async (rig) => print(await rig.rigSizes({ items: [], table: new Map() }))),

  not_finite: withRig(async (rig) => {
    await printFailure(rig.rigNan());
    await printFailure(rig.rigEcho({ real: Infinity }));
  }),

  constraints: withRig(async (rig) => {
    print((await rig.rigEcho({ note: "🦀🦀🦀" })).note);
    const error = await failure(rig.rigEcho({ note: "four" }));
    print(kindOf(error), error.message.includes("note"));
  }),

  secrets: withRig(async (rig) => {
    const echoed = await rig.rigEcho({ password: "hunter2" });
    print(echoed.password === "hunter2", inspect(echoed).includes("hunter2"));
  }),

  errors: withRig(async (rig) => {
    const error = await failure(rig.rigRefuse());
    if (error instanceof RigRefused) print(kindOf(error), error.fields.why, error.detail);
    await printFailure(rig.rigForbidden());
  }),

  random_values: withRig(async (rig) => {
    let same = 0;
    for (let seed = 0; seed < 100; seed += 1) {
      const difference = await rig.rigCompare({ seed, value: await rig.rigRandom({ seed }) });
      if (difference === null) same += 1;
      else print(difference);
    }
    print(same);
  }),

  newer_server: withRig(async (rig) => {
    const { level, growing } = await rig.rigReport();
    print(typeof level !== "string", growing.kind === null);
    print(await rig.rigNameLevel({ level }));
    const events = await rig.connection.subscribe();
    await rig.rigTick({ times: 1 });
    const event = await next(events);
    print(event.name === "rig.ticked" ? event.payload.n : event.name);
    const error = await failure(rig.rigBump());
    print(kindOf(error), error.message.includes("another version of the schema"));
  }),

  async demo(socket) {
    await using app = await drive.connect(socket);
    await app.uiFill({ target: { testid: "draft" }, text: "Water the plants" });
    await app.uiClick({ target: { testid: "add" } });
    print((await app.uiFind({ target: { role: "checkbox", name: "Water the plants" } })).total);
    print(new TextDecoder().decode((await app.uiScreenshot()).png.subarray(1, 4)));
  },
};
