// What the generated code tells a session about its protocol.

import type { Fault, Welcome } from "../../session.js";
import { broken, ConnectionError, ServerError } from "../errors.js";
import { buildDeclared, type ErrorEntry } from "../json.js";
import { reporting } from "../values/invalid.js";
import { readJson } from "../values/read-json.js";
import type { Shape, Type } from "../values/shapes.js";

export interface ExportEntry {
  kind: "value" | "collection" | "derived";
  /** For a collection, that of the whole list. */
  shape: Shape;
}

export interface Contract {
  version: number;
  digest: string;
  /** Each as `name/version`. */
  extensions: string[];
  /** The built-ins that a server answers even when the session's window is full. */
  controls: string[];
  errors: ErrorEntry[];
  events: ReadonlyMap<string, Shape>;
  notifications: ReadonlyMap<string, Shape>;
  exports: ReadonlyMap<string, ExportEntry>;
}

/** The errors that a server of another schema gives for a call that this client has checked. */
const SIGNS_OF_DRIFT = ["protocol.unknown_method", "protocol.invalid_params", "state.unexported", "state.wrong_kind"];

/** What to add to a failure that a difference between the two schemas may explain. */
export function driftAdvice(contract: Contract, { contractDigest, extensions = [] }: Welcome): string {
  if (contractDigest !== undefined && contractDigest !== contract.digest) {
    return "; the server was built from another version of the schema, so generate this client from that";
  }
  const missing = contract.extensions.filter((name) => !extensions.includes(name));
  return missing.length > 0 ? `; the server does not have the extension ${missing.join(" or ")}` : "";
}

export function toError({ errors }: Contract, { code, detail, details, retryable }: Fault, drift = ""): ServerError {
  const entry = errors.find(({ name }) => name === code);
  const advice = entry || SIGNS_OF_DRIFT.includes(code) ? drift : "";
  const declared = entry && buildDeclared(entry, details, detail);
  const error = declared ?? new ServerError(code, detail, { data: details, advice });
  error.retryable = retryable ?? false;
  return error;
}

export function refused({ code, detail }: Fault): ConnectionError {
  const cause = new ServerError(code, detail);
  return new ConnectionError("refused", `the server refused: ${cause.message}`, { cause });
}

/** Reads one of the wire's own messages. If that fails, the session cannot go on. */
export function decodeOwn<T>(type: Type<T>, json: unknown): T {
  return reporting(broken, () => readJson(type, json) as T);
}
