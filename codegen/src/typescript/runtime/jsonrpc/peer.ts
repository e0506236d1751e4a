// A JSON-RPC connection: what the generated client calls through. It never reconnects, and never sends a call twice.

import { Broadcast } from "../broadcast.js";
import { dial, type Endpoint } from "../dial.js";
import { asConnectionError, broken, type ConnectionError, lost, NotSentError, OutcomeUnknownError } from "../errors.js";
import { type CallOptions, checkSendable, decodeReply, encodeParams, parseMessage, QUEUED } from "../json.js";
import { Pipe } from "../pipe.js";
import type { Shape, Type } from "../values/shapes.js";
import { after, Deferred, duration, onAbort } from "../waiting.js";
import { answer, type Handler, reply } from "./answering.js";
import { type Contract, DRIFT, INTERNAL, readError, writeError } from "./contract.js";
import { frame, framingOf, isBlank } from "./framing.js";

/** How a connection is opened. */
export interface ConnectOptions {
  /** Milliseconds to wait for a call's answer. The default is no limit. */
  timeout?: number | undefined;
}

/** A call, or with no `id` a notification. */
class Outgoing extends Deferred<unknown> {
  constructor(
    readonly id: string | undefined,
    readonly message: string,
  ) {
    super();
  }
}

export class Peer {
  readonly events: Broadcast;
  readonly handlers = new Map<string, Handler>();
  readonly ended = new Deferred<ConnectionError>();
  readonly #pipe: Pipe;
  readonly #timeout: number;
  readonly #unsent = new Set<Outgoing>();
  /** A call keeps its place until its reply, even if its caller has given up. A notification, until it is written. */
  readonly #sent = new Map<unknown, Outgoing>();
  #lastId = 0;
  #answering = 0;
  #ending: ConnectionError | undefined;

  static async open(contract: Contract, endpoint: Endpoint, options: ConnectOptions = {}): Promise<Peer> {
    const timeout = duration("timeout", options.timeout, Infinity);
    return new Peer(contract, new Pipe(await dial(endpoint)), timeout);
  }

  private constructor(
    readonly contract: Contract,
    pipe: Pipe,
    timeout: number,
  ) {
    this.events = new Broadcast(contract.events);
    this.#pipe = pipe;
    this.#timeout = timeout;
    this.#read().catch((thrown: unknown) => this.#end(asConnectionError(thrown)));
  }

  async call<T>(method: string, shape: Shape, params: unknown, result: Type<T>, options: CallOptions = {}): Promise<T> {
    const timeout = duration("timeout", options.timeout, this.#timeout);
    const call = this.#enqueue(`${++this.#lastId}`, method, encodeParams(shape, params));
    const stopTimer = after(timeout, () => this.#abandon(call, lost("timeout")));
    const ignoreSignal = onAbort(options.signal, (reason) => this.#abandon(call, reason));
    this.#sendWaiting();
    try {
      return decodeReply(result, await call.promise, DRIFT);
    } finally {
      stopTimer();
      ignoreSignal();
    }
  }

  async notify(method: string, shape: Shape, params: unknown): Promise<void> {
    const { promise } = this.#enqueue(undefined, method, encodeParams(shape, params));
    this.#sendWaiting();
    await promise;
  }

  async close(): Promise<void> {
    this.#end(lost("closed"));
  }

  #enqueue(id: string | undefined, method: string, params: string): Outgoing {
    const head = `"jsonrpc":"2.0",${id ? `"id":"${id}",` : ""}"method":${JSON.stringify(method)}`;
    const outgoing = new Outgoing(id, `{${head},"params":${params}}`);
    checkSendable(outgoing.message, this.contract.frameBytes, this.contract.jsonDepth);
    if (this.#ending || this.#unsent.size >= QUEUED) throw new NotSentError(this.#ending ?? lost("overloaded"));
    this.#unsent.add(outgoing);
    return outgoing;
  }

  #abandon(outgoing: Outgoing, cause: unknown): void {
    outgoing.reject(this.#unsent.delete(outgoing) ? new NotSentError(cause) : new OutcomeUnknownError(cause));
  }

  #sendWaiting(): void {
    for (const outgoing of this.#unsent) {
      if (this.#sent.size >= this.contract.requestsInFlight) return;
      this.#unsent.delete(outgoing);
      this.#sent.set(outgoing.id ?? outgoing, outgoing);
      void this.#write(outgoing.message).then((isWritten) => {
        if (isWritten && outgoing.id === undefined) this.#settle(outgoing)?.resolve(undefined);
      });
    }
  }

  #settle(key: unknown): Outgoing | undefined {
    const outgoing = this.#sent.get(key);
    this.#sent.delete(key);
    this.#sendWaiting();
    return outgoing;
  }

  #write(message: string): Promise<boolean> {
    return this.#pipe.write(frame(this.contract, message));
  }

  async #read(): Promise<void> {
    const framing = framingOf(this.contract);
    while (!this.#ending) {
      const body = await this.#pipe.read(framing, this.contract.frameSeconds * 1000);
      if (isBlank(this.contract, body)) continue;
      const { jsonrpc, id, method, params, result, error } = parseMessage(body);
      if (jsonrpc !== "2.0") throw broken("it sent a message that is not JSON-RPC 2.0");
      if (typeof method !== "string") this.#handleReply(id, result, error);
      else if (id === undefined) this.events.publish(method, params ?? {}, DRIFT);
      else await this.#handleRequest(id, method, params ?? {});
    }
  }

  #handleReply(id: unknown, result: unknown, error: unknown): void {
    if ((result === undefined) === (error === undefined)) throw broken("a reply must have a result or an error");
    const failure = error === undefined ? undefined : readError(this.contract, error);
    const call = this.#settle(id);
    if (!call) throw broken(`it answered what was not asked${failure ? `: ${failure.message}` : ""}`);
    if (failure) call.reject(failure);
    else call.resolve(result);
  }

  async #handleRequest(id: unknown, method: string, params: unknown): Promise<void> {
    if (typeof id === "object" && id !== null) throw broken("a request's ID must be a string or a number");
    if (this.#answering >= this.contract.requestsInFlight) {
      await this.#write(reply(id, writeError(INTERNAL, "this client has too many requests to answer")));
      return;
    }
    this.#answering += 1;
    void answer(this.contract, this.handlers.get(method), { id, method, params }).then(async (message) => {
      await this.#write(message);
      this.#answering -= 1;
    });
  }

  #end(cause: ConnectionError): void {
    if (this.#ending) return;
    this.#ending = cause;
    this.#pipe.destroy(cause);
    for (const outgoing of [...this.#sent.values(), ...this.#unsent]) this.#abandon(outgoing, cause);
    this.#sent.clear();
    this.events.end(cause);
    this.ended.resolve(cause);
  }
}
