// The ways in which a call or a connection fails.

import type { Json } from "./values/shapes.js";

const QUOTED_CHARS = 1024;

/** A peer's text, made short and safe to print. */
export function printable(text: string): string {
  return text.slice(0, QUOTED_CHARS).replace(/\p{Cc}/gu, " ");
}

/** Anything that was thrown, as words. */
export function explain(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

/** What all of this package's errors extend. */
export class SeamwireError extends Error {
  override get name(): string {
    return this.constructor.name;
  }
}

/** The server answered with an error. */
export class ServerError extends SeamwireError {
  /** The error's name, such as `grant.denied`. On JSON-RPC, one that the schema does not declare has its number. */
  readonly code: string | number;
  /** The server's explanation, for people. */
  readonly detail: string | undefined;
  /** The server says that trying again may succeed. */
  retryable = false;
  readonly #data: Json | undefined;

  constructor(code: string | number, detail?: string, more: { data?: Json | undefined; advice?: string } = {}) {
    super(printable(detail ? `${code}: ${detail}` : `${code}`) + (more.advice ?? ""));
    this.code = code;
    this.detail = detail;
    this.#data = more.data;
  }

  /** What came with an error that this client has no class for. */
  get data(): Json | undefined {
    return this.#data;
  }
}

/** An error that the schema declares. Each has a class of its own, which extends this. */
export class DeclaredError<Fields = unknown> extends ServerError {
  declare readonly code: string;
  /** The error's fields. */
  readonly fields: Fields;

  constructor(code: string, fields: Fields, detail?: string) {
    super(code, detail);
    this.fields = fields;
  }
}

/** The parameters break the schema or a limit of the wire. Nothing was sent. */
export class InvalidParamsError extends SeamwireError {
  constructor(problem: string) {
    super(`the parameters cannot be sent: ${problem}`);
  }
}

/** The call ran, and its answer does not fit this client's schema. */
export class InvalidReplyError extends SeamwireError {
  constructor(problem: string) {
    super(`what the server sent does not fit the schema: ${problem}`);
  }
}

/** The call did not run, so it is safe to make it again. `cause` says why. */
export class NotSentError extends SeamwireError {
  constructor(cause: unknown) {
    super(`the call was not made: ${explain(cause)}`, { cause });
  }
}

/** The call ran once or not at all, and may still be running. Check before you make it again. */
export class OutcomeUnknownError extends SeamwireError {
  /** On the session wire, what `op.status` knows the call by. */
  readonly operationId: string | undefined;

  constructor(cause: unknown, operationId?: string) {
    super(`the outcome of ${operationId ?? "the call"} is unknown: ${explain(cause)}`, { cause });
    this.operationId = operationId;
  }
}

/** A stream has ended, and what it had not delivered is lost. Start again from a fresh read. */
export class StreamLostError extends SeamwireError {
  constructor(cause: unknown) {
    super(`the stream has ended: ${explain(cause)}`, { cause });
  }
}

const PLAIN_REASONS = {
  dropped: "the server closed the connection; it may be full, or be another user's",
  shutdown: "the server has stopped",
  closed: "the connection was closed",
  timeout: "the server did not answer in time",
  overloaded: "too many calls are waiting to be sent; await some first",
  behind: "events were not taken in time, and some are gone",
};

/** Why there is no connection, or no answer over it. */
export type Reason = "unreachable" | "refused" | "mismatch" | "broken" | keyof typeof PLAIN_REASONS;

/** There is no connection. It is also the `cause` of most errors that a lost connection brings. */
export class ConnectionError extends SeamwireError {
  /**
   * `unreachable`: the socket or the token file cannot be used. `refused`: the server said no, and `cause` is its
   * {@link ServerError}. `mismatch`: it has another version. `broken`: it broke the protocol.
   */
  readonly reason: Reason;

  constructor(reason: Reason, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

export function lost(reason: keyof typeof PLAIN_REASONS): ConnectionError {
  return new ConnectionError(reason, PLAIN_REASONS[reason]);
}

export function broken(how: string): ConnectionError {
  return new ConnectionError("broken", `the server broke the protocol: ${printable(how)}`);
}

/** For what is thrown while a server's message is handled. */
export function asConnectionError(thrown: unknown): ConnectionError {
  return thrown instanceof ConnectionError ? thrown : broken(explain(thrown));
}
