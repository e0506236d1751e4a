// Reaching a server.

import { once } from "node:events";
import { createConnection } from "node:net";
import type { Duplex } from "node:stream";
import { ConnectionError, explain } from "./errors.js";

/** The path of a Unix socket, or a function that opens any other stream of bytes. */
export type Endpoint = string | (() => Duplex | Promise<Duplex>);

const PATH_BYTES = process.platform === "linux" ? 107 : 103;

const ADVICE = new Map<unknown, string>([
  ["ENOENT", "there is no such file; check the path, and that the server is running and turned on"],
  ["ECONNREFUSED", "nothing listens there; the server that made it is no longer running"],
]);

export function unreachable(what: string, cause: unknown): ConnectionError {
  const why = ADVICE.get((cause as NodeJS.ErrnoException | undefined)?.code) ?? explain(cause);
  return new ConnectionError("unreachable", `cannot use ${what}: ${why}`, { cause });
}

export async function dial(endpoint: Endpoint): Promise<Duplex> {
  // Given no path, Node would try TCP.
  if (typeof endpoint !== "function" && (typeof endpoint !== "string" || endpoint === "")) {
    throw new ConnectionError("unreachable", "no socket was given; give its path, or a function that opens a stream");
  }
  try {
    return await (typeof endpoint === "string" ? openSocket(endpoint) : endpoint());
  } catch (cause) {
    throw unreachable(typeof endpoint === "string" ? endpoint : "the stream", cause);
  }
}

async function openSocket(path: string): Promise<Duplex> {
  // Node would cut a long path short, and so reach another file.
  const bytes = Buffer.byteLength(path);
  if (bytes > PATH_BYTES) {
    throw new RangeError(`the path has ${bytes} bytes, and a socket's may have ${PATH_BYTES}; use a shorter one`);
  }
  const socket = createConnection({ path });
  await once(socket, "connect");
  return socket;
}
