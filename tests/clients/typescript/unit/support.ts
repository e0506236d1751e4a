// A server in memory, which each test plays by hand.

import { Duplex } from "node:stream";
import type { TestContext } from "node:test";

// biome-ignore lint/suspicious/noExplicitAny: tests look into messages freely
export type Message = any;

/** Lets all that is ready run. No time passes. */
export async function settle(turns = 20): Promise<void> {
  for (let turn = 0; turn < turns; turn += 1) await new Promise(setImmediate);
}

export class Wire {
  #written: Buffer[] = [];
  readonly stream = new Duplex({
    read: () => {},
    write: (chunk: Buffer, _, done) => {
      this.#written.push(chunk);
      done();
    },
  });

  /** What the client has written since the last look. */
  async bytes(): Promise<Buffer> {
    await settle();
    return Buffer.concat(this.#written.splice(0));
  }

  async lines(): Promise<Message[]> {
    const lines = `${await this.bytes()}`.split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  async send(...messages: Message[]): Promise<void> {
    this.stream.push(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
    await settle(20 + messages.length);
  }

  async cut(): Promise<void> {
    this.stream.push(null);
    await settle();
  }
}

export const INSTANCE = "5eaf00d5".repeat(4);
export const SESSION = "c0ffee00".repeat(2);

export function welcome(more: object = {}): Message {
  const ids = { instance_id: INSTANCE, session_id: SESSION, resume_credential: "hush", connection_generation: "1" };
  const offer = { grants: [], schema_digest: "", export_schema_digest: "", limits: {}, extensions: ["seamwire/1"] };
  return { v: 1, id: "1", ok: true, result: { ...ids, next_id: "1", ...offer, ...more } };
}

export const success = (id: string, result: unknown): Message => ({ v: 1, id, ok: true, result });

export interface Stage<Client> {
  client: Client;
  /** The first connection. */
  wire: Wire;
  /** Every connection so far. */
  wires: Wire[];
}

/** Opens a session on a simulated clock. */
export async function openSession<Client>(
  { mock }: TestContext,
  connect: (endpoint: () => Duplex) => Promise<Client>,
  welcomeWith?: object,
): Promise<Stage<Client>> {
  mock.timers.enable({ apis: ["setTimeout"] });
  const [wire, wires] = [new Wire(), [] as Wire[]];
  const connecting = connect(() => {
    const next = wires.length === 0 ? wire : new Wire();
    wires.push(next);
    return next.stream;
  });
  await wire.lines();
  await wire.send(welcome(welcomeWith));
  return { client: await connecting, wire, wires };
}

/** What a promise has come to, with no unhandled rejection meanwhile. */
export function outcome(promise: PromiseLike<unknown>): Promise<Message> {
  return Promise.resolve(promise).catch((error: unknown) => error);
}
