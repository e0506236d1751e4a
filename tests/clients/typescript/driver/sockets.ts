import { connect } from "rig-client";
import { type Cases, failure, kindOf, print, printFailure, withRig } from "./support.js";

export const sockets: Cases = {
  other_major: (socket) => printFailure(connect(socket)),

  wrong_token: (socket) => printFailure(connect(socket, { token: "wrong" })),

  async dead_socket(socket) {
    const error = await failure(connect(socket));
    print(kindOf(error), error.message.includes(socket));
  },

  async long_path(socket) {
    const error = await failure(connect(socket));
    const rest = error.message.replace(socket, "");
    const numbers = [Buffer.byteLength(socket), process.platform === "linux" ? 107 : 103];
    print(kindOf(error), rest !== error.message, ...numbers.map((number) => rest.includes(`${number}`)));
  },

  byte_by_byte: withRig(async (rig) => print(await rig.rigText({ chars: 8 }))),

  large_reply: withRig(async (rig) => {
    print(Buffer.byteLength(await rig.rigText({ chars: 1_600_000 })));
    await printFailure(rig.rigText({ chars: 2_000_000 }));
    print(await rig.rigBump());
  }),

  pipelining: withRig(async (rig) => {
    const results = await Promise.all(Array.from({ length: 200 }, () => rig.rigBump()));
    print(new Set(results).size, Math.max(...results));
  }),

  random_disconnects: withRig(async (rig) => {
    const results: number[] = [];
    while (results.length < 200) results.push(...(await Promise.all(Array.from({ length: 10 }, () => rig.rigBump()))));
    print(new Set(results).size, await rig.rigRuns());
  }),

  lost_reply: withRig(async (rig) => {
    print(await rig.rigCut());
    print(await rig.rigRuns());
  }),

  forgotten_outcome: withRig(async (rig) => {
    await printFailure(rig.rigCut());
    print(await rig.rigRuns());
  }),

  dead_reader: withRig(
    async (rig) => {
      const errors = await Promise.all([rig.rigHang(), rig.rigHang(), rig.rigVanish()].map(failure));
      for (const error of errors) print(kindOf(error));
      await printFailure(rig.rigBump());
    },
    { reconnectFor: 200 },
  ),

  restarted_server: withRig(async (rig) => {
    await printFailure(rig.rigRestart());
    await printFailure(rig.rigBump());
  }),

  timeout: withRig(async (rig) => {
    await printFailure(rig.rigHang({ timeout: 1000 }));
    print(await rig.rigRuns());
  }),

  keepalive: withRig(async (rig) => {
    await rig.rigListen();
    print("heard");
  }),

  async closing(socket) {
    let last = 0;
    for (let round = 0; round < 40; round += 1) {
      await using rig = await connect(socket);
      last = await rig.rigBump();
    }
    print(last);
  },
};
