// What the generated code tells a connection about its protocol, and errors as they travel.

import { broken, type DeclaredError, ServerError } from "../errors.js";
import { buildDeclared, type ErrorEntry, encodeParams } from "../json.js";
import { isObject, type Json, type Shape } from "../values/shapes.js";

export interface RequestEntry {
  params: Shape;
  result: Shape;
}

export interface Contract {
  framing: "lines" | "length_prefix" | "content_length";
  /** What a declared error has in `data`. */
  errorData: "fields" | "retryable";
  frameBytes: number;
  frameSeconds: number;
  jsonDepth: number;
  requestsInFlight: number;
  errors: ErrorEntry[];
  /** Events, and notifications from the server. */
  events: ReadonlyMap<string, Shape>;
  requests: ReadonlyMap<string, RequestEntry>;
}

export const UNKNOWN_METHOD = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL = -32603;
/** The code of an error that is declared with none. */
const UNNUMBERED = -32000;

/** This wire has no digest to compare, so a difference between the two schemas can only be suspected. */
export const DRIFT = "; the server may have been built from another version of the schema";

const ADVICE = new Map([
  [UNKNOWN_METHOD, `${DRIFT}, or this client may lack a grant`],
  [INVALID_PARAMS, DRIFT],
]);

export function readError({ errors, errorData }: Contract, error: unknown): ServerError {
  const { code, message, data } = isObject(error) ? error : {};
  if (typeof code !== "number" || typeof message !== "string") throw broken("it sent an error with no code or message");
  const isNamed = ({ name }: ErrorEntry): boolean => message === name || message.startsWith(`${name}: `);
  const entry = errors.find(
    (each) => (each.number ?? UNNUMBERED) === code && (each.number !== undefined || isNamed(each)),
  );
  const detail = entry && isNamed(entry) ? message.slice(entry.name.length + 2) || undefined : message;
  const declared = entry && buildDeclared(entry, errorData === "fields" ? data : {}, detail);
  const failure = declared ?? new ServerError(code, message, { data: data as Json, advice: ADVICE.get(code) ?? "" });
  failure.retryable = errorData === "retryable" && isObject(data) && data.retryable === true;
  return failure;
}

/** The `error` member of a reply. `data` is JSON text. */
export function writeError(code: number, message: string, data?: string): string {
  return `"error":{"code":${code},"message":${JSON.stringify(message)}${data ? `,"data":${data}` : ""}}`;
}

export function writeDeclared({ errorData }: Contract, entry: ErrorEntry, error: DeclaredError): string {
  const { detail, retryable, fields } = error;
  const data = errorData === "fields" ? encodeParams(entry.fields, fields) : JSON.stringify({ retryable });
  return writeError(entry.number ?? UNNUMBERED, detail ? `${entry.name}: ${detail}` : entry.name, data);
}
