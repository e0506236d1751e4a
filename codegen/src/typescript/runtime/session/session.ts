// A session: what the generated client calls through.

import type { Resume, Welcome } from "../../session.js";
import * as shapes from "../../session-shapes.js";
import { Broadcast } from "../broadcast.js";
import type { Endpoint } from "../dial.js";
import { type ConnectionError, lost, NotSentError, OutcomeUnknownError } from "../errors.js";
import { type CallOptions, checkSendable, decodeReply, encodeParams, QUEUED } from "../json.js";
import type { Shape, Type } from "../values/shapes.js";
import { after, Deferred, duration, onAbort } from "../waiting.js";
import { type Contract, decodeOwn, driftAdvice, toError } from "./contract.js";
import { Link, type Listener } from "./link.js";
import { Running, type StreamingOperation } from "./operation.js";
import type { Call } from "./request.js";
import { Requests } from "./requests.js";
import type { Watch } from "./watch.js";

/** How long `close` waits for the server to confirm. */
const CLOSE_WAIT = 1000;
/** The room that a line needs beside its parameters. */
const ENVELOPE_BYTES = 512;
const PARAMS_DEPTH = 32;
const NAME_BYTES = 128;

/** How a session is opened. Times are in milliseconds, and may be `Infinity`. */
export interface ConnectOptions {
  /** The token itself. Without it, it is read from `tokenFile`. */
  token?: string | undefined;
  /** Where the token is. The default is `<socket>.token`, if that can be read. */
  tokenFile?: string | undefined;
  /** What the server's logs call this client. Only the first 128 bytes are sent. */
  name?: string | undefined;
  /** How long to wait for a method's answer or an operation's receipt: 30,000. */
  timeout?: number | undefined;
  /** How long to try to get a lost connection back: 5,000. Calls wait meanwhile, and fail after. */
  reconnectFor?: number | undefined;
  /** Leaves the session on the server at the end, for `resume` to take up. */
  keepSession?: boolean | undefined;
  /** Takes over the session that these `credentials` came from, instead of starting one. */
  resume?: Resume | undefined;
  /** Gives up on connecting. It has no effect afterwards. */
  signal?: AbortSignal | undefined;
}

export class Session implements Listener {
  readonly link: Link;
  readonly requests: Requests;
  readonly watches = new Set<Watch<unknown>>();
  readonly notifications: Broadcast;
  readonly welcomed = new Deferred<Welcome>();
  readonly ended = new Deferred<ConnectionError>();
  readonly timeout: number;
  /** What to add to a failure, if the server's schema is not this client's. */
  advice = "";
  #isClosing = false;

  static async open(contract: Contract, endpoint: Endpoint, options: ConnectOptions = {}): Promise<Session> {
    options.signal?.throwIfAborted();
    const session = new Session(contract, endpoint, options);
    session.link.start();
    const ignoreSignal = onAbort(options.signal, (reason) => {
      session.welcomed.reject(reason);
      session.link.end(lost("closed"));
    });
    await session.welcomed.promise.finally(ignoreSignal);
    return session;
  }

  private constructor(
    readonly contract: Contract,
    endpoint: Endpoint,
    readonly options: ConnectOptions,
  ) {
    const { token, tokenFile, resume } = options;
    const name = options.name?.slice(0, new TextEncoder().encodeInto(options.name, new Uint8Array(NAME_BYTES)).read);
    // A mistake in the options is the caller's, and must not be blamed on the server later.
    encodeParams(shapes.Hello, { token, clientName: name, ...(resume ? { resume } : { createSession: true }) });
    this.timeout = duration("timeout", options.timeout, 30_000);
    const reconnectFor = duration("reconnectFor", options.reconnectFor, 5000);
    const times = { reconnectFor, connectFor: Math.max(this.timeout, reconnectFor) };
    this.link = new Link(endpoint, { version: contract.version, token, tokenFile, name, resume, ...times }, this);
    this.requests = new Requests(this.link, contract.controls, (fault) => toError(contract, fault, this.advice));
    this.notifications = new Broadcast(contract.notifications);
  }

  /** Throws if the call cannot be made. */
  prepare(method: string, shape: Shape, value: unknown, { signal, timeout }: CallOptions = {}): Call {
    const params = encodeParams(shape, value);
    checkSendable(params, this.link.lineBytes - ENVELOPE_BYTES, PARAMS_DEPTH);
    if (this.link.ending || this.#isClosing) throw new NotSentError(this.link.ending ?? lost("closed"));
    if (this.requests.waiting >= QUEUED) throw new NotSentError(lost("overloaded"));
    return { method, params, signal, timeout: duration("timeout", timeout, this.timeout) };
  }

  read<T>(type: Type<T>, json: unknown): T {
    return decodeReply(type, json, this.advice);
  }

  async call<T>(method: string, shape: Shape, params: unknown, result: Type<T>, options?: CallOptions): Promise<T> {
    const call = this.prepare(method, shape, params, options);
    return this.read(
      result,
      await new Promise((resolve, reject) => this.requests.submit({ ...call, resolve, reject })),
    );
  }

  start<T, Item>(
    method: string,
    shape: Shape,
    params: unknown,
    result: Type<T>,
    options?: CallOptions,
    item?: Type<Item>,
  ): StreamingOperation<T, Item> {
    const prepare = (): Call => this.prepare(method, shape, params, options);
    return new Running(
      this.requests,
      prepare,
      (json) => this.read(result, json),
      item && ((json) => this.read(item, json)),
    );
  }

  async notify(method: string, shape: Shape, value: unknown): Promise<void> {
    const { params } = this.prepare(method, shape, value);
    if (!this.link.isUp) throw new NotSentError(lost("dropped"));
    // It must not pass the calls that were made before it.
    if (this.requests.waiting > 0 || this.link.isBackedUp) throw new NotSentError(lost("overloaded"));
    if (!(await this.link.notify(method, params))) throw new OutcomeUnknownError(this.link.ending ?? lost("dropped"));
  }

  async close(): Promise<void> {
    const end = (): void => this.link.end(lost("closed"));
    if (!this.#isClosing) {
      this.#isClosing = true;
      for (const watch of this.watches) watch.lose(lost("closed"));
      if (this.options.keepSession || !this.link.isSeamwire) end();
      else this.requests.submit({ method: "session.close", params: "{}", resolve: end, reject: end });
    }
    const stopWaiting = after(CLOSE_WAIT, end);
    await this.ended.promise;
    stopWaiting();
  }

  get isClosing(): boolean {
    return this.#isClosing;
  }

  onWelcome(welcome: Welcome): void {
    this.advice = driftAdvice(this.contract, welcome);
    this.requests.handleWelcome(welcome.nextId);
    for (const watch of this.watches) watch.open();
    this.welcomed.resolve(welcome);
  }

  onAnswer(...answer: Parameters<Listener["onAnswer"]>): void {
    this.requests.handleAnswer(...answer);
  }

  onNotification(method: string, params: unknown): void {
    switch (method) {
      case "op.completed":
        this.requests.handleCompleted(decodeOwn(shapes.OpCompletedNotification, params));
        break;
      case "op.item":
        this.requests.handleItem(decodeOwn(shapes.OpItemNotification, params));
        break;
      case "sub.data": {
        const record = decodeOwn(shapes.SubDataNotification, params);
        this.#watchOf(record.streamId)?.handleRecord(record);
        break;
      }
      case "sub.expired": {
        const { streamId, reason } = decodeOwn(shapes.SubExpiredNotification, params);
        this.#watchOf(streamId)?.handleExpired(reason);
        break;
      }
      case "sys.shutdown":
        throw lost("shutdown");
      default:
        this.notifications.publish(method, params, this.advice);
    }
  }

  #watchOf(streamId: string): Watch<unknown> | undefined {
    return [...this.watches].find((watch) => watch.streamId === streamId);
  }

  onKeepalive(): void {
    if (!this.link.isSeamwire && this.requests.hasRoom) for (const watch of this.watches) watch.nudge();
  }

  onDisconnect(): void {
    this.requests.handleDisconnect();
    for (const watch of this.watches) watch.streamId = undefined;
  }

  onEnd(cause: ConnectionError): void {
    this.welcomed.reject(cause);
    this.requests.handleEnd(cause);
    for (const watch of this.watches) watch.lose(cause);
    this.notifications.end(this.#isClosing ? lost("closed") : cause);
    this.ended.resolve(cause);
  }
}
