// What the generated client calls through. Each conversation has a connection of its own.

import { dial, type Endpoint } from "../dial.js";
import { broken, ConnectionError, lost, NotSentError, OutcomeUnknownError, StreamLostError } from "../errors.js";
import { Feed, type Stream, type StreamOptions } from "../feed.js";
import { Pipe } from "../pipe.js";
import { reporting } from "../values/invalid.js";
import type { Shape } from "../values/shapes.js";
import { after, onAbort } from "../waiting.js";
import { COUNT_BYTES, frame, framesOf, framing } from "./frames.js";
import { readPostcard } from "./read-postcard.js";

const NUMBER_BYTES = 4;

export interface Contract {
  name: string;
  number: number;
  frameBytes: number;
  requestSeconds: number;
  client: Shape;
  server: Shape;
}

/** A point that a conversation can come to. It starts at the first. */
export interface Stage {
  /** Each reply that may come next, and the stage that it leads to. */
  next: [kind: string, stage: number][];
  /** The server may close the connection here. */
  mayEnd?: true;
}

/** The conversations that a client has under way. */
export interface Connection extends AsyncDisposable {
  /** Ends them all, and lets no more start. */
  close(): Promise<void>;
}

export class Conversations {
  readonly #underWay = new Set<Conversation<unknown>>();
  #isClosed = false;

  constructor(
    readonly contract: Contract,
    readonly endpoint: Endpoint,
  ) {}

  get connection(): Connection {
    const close = (): Promise<void> => this.close();
    return { close, [Symbol.asyncDispose]: close };
  }

  ask<Reply>(request: object, stages: Stage[], { signal }: StreamOptions = {}): Stream<Reply> {
    const conversation = new Conversation<Reply>(this.contract, stages);
    if (this.#isClosed) conversation.abandon(lost("closed"));
    const ignoreSignal = onAbort(signal, (reason) => conversation.abandon(reason));
    this.#underWay.add(conversation);
    void conversation.hold(this.endpoint, request).then(() => {
      this.#underWay.delete(conversation);
      ignoreSignal();
    });
    return conversation.replies;
  }

  /** For a conversation that always has one reply. */
  async askOnce<Reply>(request: object, stages: Stage[], options?: StreamOptions): Promise<Reply> {
    return (await this.ask<Reply>(request, stages, options).next()).value as Reply;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const conversation of this.#underWay) conversation.abandon(lost("closed"));
  }
}

class Conversation<Reply> {
  readonly replies = new Feed<Reply>(() => this.#pipe?.destroy());
  #pipe: Pipe | undefined;
  /** What the loss of the connection would mean by now. */
  #loss: new (cause: unknown) => Error = NotSentError;

  constructor(
    readonly contract: Contract,
    readonly stages: Stage[],
  ) {}

  abandon(cause: unknown): void {
    this.replies.abort(new this.#loss(cause));
  }

  /** It never rejects: the reader of the replies gets any failure. */
  async hold(endpoint: Endpoint, request: object): Promise<void> {
    try {
      if (!this.replies.isOpen) return;
      const opening = framesOf(this.contract.client, this.contract.frameBytes).encode(request);
      const pipe = new Pipe(await dial(endpoint));
      this.#pipe = pipe;
      if (!this.replies.isOpen) return pipe.destroy();
      await this.#exchangeNumbers(pipe);
      this.#loss = OutcomeUnknownError;
      void pipe.write(opening);
      await this.#takeReplies(pipe);
      this.replies.end();
    } catch (error) {
      const isLoss = this.#loss !== NotSentError && isDrop(error);
      this.replies.fail(isLoss ? new this.#loss(error) : error);
    }
  }

  async #exchangeNumbers(pipe: Pipe): Promise<void> {
    const { name, number, requestSeconds } = this.contract;
    const ours = Buffer.alloc(NUMBER_BYTES);
    ours.writeUInt32LE(number);
    void pipe.write(frame([ours]));
    const stopTimer = after(requestSeconds * 1000, () => pipe.destroy(lost("timeout")));
    const reading = pipe.read((bytes, seen) => {
      const isStranger = bytes.length >= COUNT_BYTES && bytes.readUInt32LE() !== NUMBER_BYTES;
      if (isStranger) throw broken(`it sent no number first, so it does not speak \`${name}\``);
      return framing(NUMBER_BYTES)(bytes, seen);
    });
    const theirs = (await reading.finally(stopTimer)).readUInt32LE();
    if (theirs === number) return;
    const numbers = `this client speaks ${name} protocol ${number} and the server ${theirs}`;
    throw new ConnectionError("mismatch", `${numbers}; use builds of the same number`);
  }

  /** It reads one reply ahead of its reader, so a slow reader slows the server. */
  async #takeReplies(pipe: Pipe): Promise<void> {
    const { server, frameBytes } = this.contract;
    for (let stage = this.stages[0]; stage && stage.next.length > 0; ) {
      await this.replies.emptied();
      let body: Buffer;
      try {
        body = await pipe.read(framing(frameBytes));
      } catch (error) {
        if (stage.mayEnd && pipe.unread === 0 && isDrop(error)) return;
        throw error;
      }
      const { kind, reply } = readReply<Reply>(server, body);
      const step = stage.next.find(([allowed]) => allowed === kind);
      if (!step) throw broken(`it sent ${kind ?? "an unknown reply"}, which may not come here`);
      this.#loss = StreamLostError;
      this.replies.push(() => reply);
      stage = this.stages[step[1]];
    }
  }
}

function readReply<Reply>(shape: Shape, body: Buffer): { kind: string | null; reply: Reply } {
  const reply = reporting(
    (problem) => broken(`a frame is no message: ${problem}`),
    () => readPostcard(shape, body) as Reply & { kind: string | null },
  );
  return { kind: reply.kind, reply };
}

function isDrop(error: unknown): boolean {
  return error instanceof ConnectionError && error.reason === "dropped";
}
