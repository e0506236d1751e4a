// Answering the server's own requests.

import { DeclaredError, explain, printable } from "../errors.js";
import { checkSendable, encodeParams } from "../json.js";
import { reporting } from "../values/invalid.js";
import { readJson } from "../values/read-json.js";
import { type Contract, INTERNAL, INVALID_PARAMS, UNKNOWN_METHOD, writeDeclared, writeError } from "./contract.js";

export type Handler = (params: never) => unknown;

/** `outcome` is the `result` or `error` member. */
export function reply(id: unknown, outcome: string): string {
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`;
}

/** Gives the whole reply, whatever the handler does. */
export async function answer(
  contract: Contract,
  handler: Handler | undefined,
  { id, method, params }: { id: unknown; method: string; params: unknown },
): Promise<string> {
  try {
    const message = reply(id, await run(contract, handler, method, params));
    checkSendable(message, contract.frameBytes, contract.jsonDepth);
    return message;
  } catch (error) {
    // An unexpected error may hold anything, so only this process is told what it was.
    process.emitWarning(`the handler of ${method} failed: ${explain(error)}`);
    return reply(id, writeError(INTERNAL, "the client's handler failed"));
  }
}

async function run(contract: Contract, handler: Handler | undefined, method: string, json: unknown): Promise<string> {
  const shapes = contract.requests.get(method);
  if (!shapes || !handler) return writeError(UNKNOWN_METHOD, `this client does not answer \`${printable(method)}\``);
  let params: unknown;
  try {
    params = reporting(
      (problem) => new TypeError(problem),
      () => readJson(shapes.params, json),
    );
  } catch (error) {
    return writeError(INVALID_PARAMS, explain(error));
  }
  try {
    return `"result":${encodeParams(shapes.result, await handler(params as never))}`;
  } catch (error) {
    const entry = contract.errors.find(({ type }) => error instanceof type);
    if (entry && error instanceof DeclaredError) return writeDeclared(contract, entry, error);
    throw error;
  }
}
