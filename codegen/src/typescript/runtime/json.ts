// What the two wires that speak JSON share.

import { broken, type DeclaredError, InvalidParamsError, InvalidReplyError } from "./errors.js";
import { check } from "./values/check.js";
import { Invalid, reporting } from "./values/invalid.js";
import { readJson } from "./values/read-json.js";
import { isObject, type Shape, type Type } from "./values/shapes.js";
import { writeJson } from "./values/write-json.js";

/** How one call is made. */
export interface CallOptions {
  /** Gives up on the call, and cancels it if it is an operation. A method that was sent still runs. */
  signal?: AbortSignal | undefined;
  /** Milliseconds to wait for the answer, in place of the connection's `timeout`. */
  timeout?: number | undefined;
}

/** A declared error. */
export interface ErrorEntry {
  name: string;
  /** Its code on JSON-RPC. */
  number?: number;
  fields: Shape;
  type: new (fields: never, detail?: string) => DeclaredError;
}

/** Calls that may wait to be sent. */
export const QUEUED = 65_536;

export function encodeParams(shape: Shape, params: unknown): string {
  return reporting(
    (problem) => new InvalidParamsError(problem),
    () => writeJson(shape, check(shape, params)),
  );
}

export function decodeReply<T>(type: Type<T>, json: unknown, advice = ""): T {
  return reporting(
    (problem) => new InvalidReplyError(problem + advice),
    () => readJson(type, json) as T,
  );
}

/** `undefined` if the fields do not fit. */
export function buildDeclared(entry: ErrorEntry, fields: unknown, detail?: string): DeclaredError | undefined {
  try {
    return new entry.type(readJson(entry.fields, fields ?? {}) as never, detail);
  } catch (thrown) {
    if (thrown instanceof Invalid || thrown instanceof RangeError) return undefined;
    throw thrown;
  }
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

export function parseMessage(bytes: Uint8Array): Record<string, unknown> {
  let message: unknown;
  try {
    message = JSON.parse(utf8.decode(bytes));
  } catch {
    // The parser's own message would quote the text.
    throw broken("it sent a message that is not JSON in UTF-8");
  }
  if (!isObject(message)) throw broken("it sent a message that is no object");
  return message;
}

/** A server closes the connection over a message that passes its limits, so none may be sent. */
export function checkSendable(json: string, mostBytes: number, mostDepth: number): void {
  const bytes = Buffer.byteLength(json);
  if (bytes > mostBytes) throw new InvalidParamsError(`they take ${bytes} bytes, and there is room for ${mostBytes}`);
  let [depth, isQuoted] = [0, false];
  for (let at = 0; at < json.length; at += 1) {
    const char = json[at];
    if (char === "\\") at += 1;
    else if (char === '"') isQuoted = !isQuoted;
    else if (!isQuoted && (char === "[" || char === "{")) depth += 1;
    else if (!isQuoted && (char === "]" || char === "}")) depth -= 1;
    if (depth > mostDepth) throw new InvalidParamsError(`they nest more than ${mostDepth} levels deep`);
  }
}
