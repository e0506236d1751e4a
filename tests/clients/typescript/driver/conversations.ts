import { readFile } from "node:fs/promises";
import * as talk from "rig-talk-client";
import { frames } from "waos-client";
import { type Cases, failure, kindOf, print, printFailure } from "./support.js";

interface Vector {
  direction: "handshake" | "to_waos" | "from_waos";
  value: string | object;
  frame: string;
}

async function count(socket: string): Promise<void> {
  for await (const reply of talk.connect(socket).count(3)) print(reply.kind === "Line" ? reply.value : "done");
}

function comesBack<T extends { kind: string }>(
  side: { decode(frame: Uint8Array): T; encode(message: NoInfer<T>): Uint8Array },
  { value, frame }: Vector,
): boolean {
  const message = side.decode(Buffer.from(frame, "hex"));
  const kind = typeof value === "string" ? value : Object.keys(value)[0];
  return message.kind === kind && Buffer.from(side.encode(message)).toString("hex") === frame;
}

export const conversations: Cases = {
  talk_conversation: count,

  async talk_random_values(socket) {
    const client = talk.connect(socket);
    let same = 0;
    for (let seed = 0; seed < 100; seed += 1) {
      const reply = await client.compare({ seed, value: (await client.random(seed)).value });
      if (reply.kind === "Done") same += 1;
      else print(reply.value);
    }
    print(same);
  },

  async talk_other_number(socket) {
    const error = await failure(count(socket));
    print(kindOf(error, talk), /\b7\b/.test(error.message) && /\b258\b/.test(error.message));
  },

  talk_out_of_order: (socket) => printFailure(count(socket), talk),

  async waos_frames(file) {
    const { vectors }: { vectors: Vector[] } = JSON.parse(await readFile(file, "utf8"));
    const asked = vectors.filter((each) => each.direction === "to_waos" && comesBack(frames.client, each));
    const told = vectors.filter((each) => each.direction === "from_waos" && comesBack(frames.server, each));
    print(asked.length + told.length);
    const frame = frames.client.encode({
      kind: "Input",
      id: "a.b",
      window: 300,
      input: { kind: "Tap", x: 0.1, y: -1 },
    });
    print(Buffer.from(frame).toString("hex"));
  },
};
