import * as calc from "calc-client";
import * as narrow from "narrow-client";
import * as rpc from "rig-rpc-client";
import { type Cases, failure, kindOf, next, print, printFailure } from "./support.js";

export const jsonRpc: Cases = {
  async rpc_calls(socket) {
    await using client = await rpc.connect(socket);
    print(Buffer.byteLength(await client.text({ chars: 1_000_000 })));
    const error = await failure(client.refuse());
    if (error instanceof rpc.Refused) print(kindOf(error, rpc), error.fields.why);
    await printFailure(client.text({ chars: 4_000_001 }), rpc);
    const poked = client.connection.watch("poked");
    await client.poke({ n: 5 });
    print((await next(poked)).n);
  },

  async rpc_byte_by_byte(socket) {
    await using client = await rpc.connect(socket);
    print(await client.text({ chars: 8 }));
  },

  async rpc_asked_back(socket) {
    await using client = await rpc.connect(socket);
    print(await client.askBack({ question: "who" }));
    client.connection.answer("ask", ({ question }) => {
      if (question === "no") throw new rpc.Refused({ why: "never" });
      return `${question}?`;
    });
    for (const question of ["who", "no"]) print(await client.askBack({ question }));
  },

  async rpc_replica(socket) {
    await using client = await rpc.connect(socket);
    const deltas = client.connection.watch("delta");
    const held = ({ revision, total }: rpc.Snapshot): rpc.seamwire.Snapshot<number> => ({ revision, state: total });
    const replica = new rpc.Replica(held(await client.subscribe()), (total, add: number) => total + add);
    for (let count = 1; count <= 5; count += 1) {
      const { base, revision, add } = await next(deltas);
      print(replica.receive({ base, revision, changes: add }));
      if (count === 4) replica.resynchronise(held(await client.snapshot()));
    }
    print(replica.revision, replica.state);
  },

  async rpc_dead_reader(socket) {
    await using client = await rpc.connect(socket);
    const [error] = await Promise.all([failure(client.hang()), client.vanish()]);
    print(kindOf(error, rpc));
    await printFailure(client.text({ chars: 1 }), rpc);
  },

  async rpc_lines(socket) {
    await using client = await calc.connect(socket);
    print(await client.subtract({ minuend: 5, subtrahend: 3 }));
    await printFailure(client.set({ to: 1 }), calc);
    await Promise.all([client.wait(), client.open()]);
    print("passed");
  },

  async rpc_profile(socket) {
    await using client = await narrow.connect(socket);
    const ticks = client.connection.watch("tick");
    await client.greet({ grants: ["look"] });
    await client.watch();
    print((await next(ticks)).count);
    await using stranger = await narrow.connect(socket);
    await printFailure(stranger.greet({ grants: ["other"] }), narrow);
  },
};
