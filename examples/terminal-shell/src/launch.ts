// What the daemon's supervisor hands a shell.

import { createReadStream, fstatSync } from "node:fs";
import { Socket } from "node:net";
import { createInterface } from "node:readline";

export interface Launch {
  socket: string;
  clientId: string;
  protocol: string;
  /** A token that has not been used, or `undefined` once there will be no more. */
  nextToken(): Promise<string | undefined>;
}

function variable(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new Error(`${name} is not set; start this shell with \`seamwire-hyprune daemon -- node dist/main.js\``);
}

export function readLaunch(): Launch {
  return {
    socket: variable("HYPRUNE_SOCKET"),
    clientId: variable("HYPRUNE_CLIENT_ID"),
    protocol: variable("HYPRUNE_PROTOCOL"),
    nextToken: tokens(Number(variable("HYPRUNE_TOKEN_FD")), process.env.HYPRUNE_TOKEN_REFRESH === "1"),
  };
}

function tokens(fd: number, mustRenew: boolean): Launch["nextToken"] {
  const input = fstatSync(fd).isFile() ? createReadStream("", { fd }) : new Socket({ fd, writable: mustRenew });
  const lines = createInterface({ input })[Symbol.asyncIterator]();
  return async () => {
    if (mustRenew && input instanceof Socket && input.writable) input.write("renew\n");
    const line = await lines.next().catch(() => undefined);
    return line?.value;
  };
}
