// The socket under a session: hello, keepalives, and connecting again when it is lost.

import { open } from "node:fs/promises";
import type { Fault, Resume, Welcome } from "../../session.js";
import * as shapes from "../../session-shapes.js";
import { dial, type Endpoint, unreachable } from "../dial.js";
import { asConnectionError, broken, ConnectionError, lost } from "../errors.js";
import { encodeParams, parseMessage } from "../json.js";
import { lines, Pipe } from "../pipe.js";
import { after, type Stop } from "../waiting.js";
import { decodeOwn, refused } from "./contract.js";

const KEEPALIVE_EVERY = 2000;
const FIRST_PAUSE = 5;
const LONGEST_PAUSE = 500;
const TOKEN_BYTES = 4096;
/** What the wire allows of a server that does not say. */
const LINE_BYTES = 4 << 20;

export interface LinkSettings {
  version: number;
  token: string | undefined;
  tokenFile: string | undefined;
  name: string | undefined;
  resume: Resume | undefined;
  connectFor: number;
  reconnectFor: number;
}

export type Answer = { result: unknown } | { fault: Fault };

/** What any of these throws ends the session. */
export interface Listener {
  onWelcome(welcome: Welcome): void;
  onAnswer(id: bigint, answer: Answer): void;
  onNotification(method: string, params: unknown): void;
  onKeepalive(): void;
  onDisconnect(): void;
  onEnd(cause: ConnectionError): void;
}

export class Link {
  welcome: Welcome | undefined;
  credentials: Resume | undefined;
  ending: ConnectionError | undefined;
  isUp = false;
  #pipe: Pipe | undefined;
  #pause = 0;
  #lastLoss = lost("timeout");
  #stopOutage: Stop | undefined;
  /** Stops the next keepalive or, with no connection, the next attempt. */
  #stopTimer: Stop | undefined;

  constructor(
    readonly endpoint: Endpoint,
    readonly settings: LinkSettings,
    readonly listener: Listener,
  ) {
    this.credentials = settings.resume;
  }

  get lineBytes(): number {
    return this.welcome?.limits.get("line_bytes") ?? LINE_BYTES;
  }

  get isBackedUp(): boolean {
    return (this.#pipe?.unwritten ?? 0) > this.#readLimit;
  }

  get isSeamwire(): boolean {
    return this.welcome?.extensions?.includes("seamwire/1") ?? false;
  }

  get #readLimit(): number {
    return Math.max(this.lineBytes, LINE_BYTES);
  }

  start(): void {
    this.#stopOutage = after(this.settings.connectFor, () => this.end(this.#lastLoss));
    this.#connect();
  }

  request(id: bigint, method: string, params: string): void {
    void this.#send(`"id":"${id}",`, method, params);
  }

  /** One that finds no connection is dropped. It says whether it was written. */
  async notify(method: string, params: string): Promise<boolean> {
    return this.isUp && ((await this.#send("", method, params)) ?? false);
  }

  end(cause: ConnectionError): void {
    if (this.ending) return;
    this.ending = cause;
    this.#hangUp();
    this.#stopOutage?.();
    this.listener.onEnd(cause);
  }

  #send(id: string, method: string, params: string): Promise<boolean> | undefined {
    const head = `"v":${this.settings.version},${id}"method":${JSON.stringify(method)}`;
    return this.#pipe?.write(`{${head},"params":${params}}\n`);
  }

  #hangUp(): void {
    this.#pipe?.destroy();
    this.#pipe = undefined;
    this.isUp = false;
    this.#stopTimer?.();
  }

  #connect(): void {
    this.#exchange().catch((thrown: unknown) => this.#lose(asConnectionError(thrown)));
  }

  #lose(cause: ConnectionError): void {
    if (this.ending) return;
    const mayPass = cause.reason === "dropped" || cause.reason === "unreachable";
    if (!mayPass || !this.welcome || this.settings.reconnectFor === 0) {
      this.end(cause);
      return;
    }
    this.#pause = this.isUp ? 1 : Math.min(Math.max(2 * this.#pause, FIRST_PAUSE), LONGEST_PAUSE);
    this.#hangUp();
    this.#lastLoss = cause;
    this.#stopOutage ??= after(this.settings.reconnectFor, () => this.end(this.#lastLoss));
    this.#stopTimer = after(this.#pause, () => this.#connect());
    this.listener.onDisconnect();
  }

  async #exchange(): Promise<void> {
    const token = await this.#readToken();
    const pipe = new Pipe(await dial(this.endpoint));
    if (this.ending) return pipe.destroy();
    this.#pipe = pipe;
    const session = this.credentials ? { resume: this.credentials } : { createSession: true };
    this.request(1n, "sys.hello", encodeParams(shapes.Hello, { token, clientName: this.settings.name, ...session }));
    while (!this.ending) {
      const line = await pipe.read(lines(this.#readLimit));
      if (!this.ending) this.#handle(parseMessage(line));
    }
  }

  /** It is read for each connection: with a restarted server's token, hello says that it has restarted. */
  async #readToken(): Promise<string> {
    const { token, tokenFile } = this.settings;
    if (token !== undefined) return token;
    if (tokenFile !== undefined) {
      return readStart(tokenFile).catch((cause: unknown) => Promise.reject(unreachable(tokenFile, cause)));
    }
    // A server with a policy may have no token, or keep it from this user.
    return typeof this.endpoint === "string" ? readStart(`${this.endpoint}.token`).catch(() => "") : "";
  }

  #handle(message: Record<string, unknown>): void {
    const { method, params = {}, id } = message;
    if (typeof method === "string") {
      this.listener.onNotification(method, params);
    } else if (!this.isUp) {
      this.#handleWelcome(message.v, readAnswer(message));
    } else if (typeof id === "string" && /^[1-9]\d{0,19}$/.test(id)) {
      this.listener.onAnswer(BigInt(id), readAnswer(message));
    } else {
      // With no ID it refuses a notification, which nothing waits for.
      readAnswer(message);
    }
  }

  #handleWelcome(version: unknown, answer: Answer): void {
    if ("fault" in answer) {
      if (answer.fault.code !== "protocol.version_mismatch") throw refused(answer.fault);
      const versions = `the server speaks version ${Number(version)} and this client ${this.settings.version}`;
      throw new ConnectionError("mismatch", `${versions}; build both from one schema`);
    }
    const welcome = decodeOwn(shapes.Welcome, answer.result);
    const { instanceId, sessionId, resumeCredential } = welcome;
    if (resumeCredential !== undefined) {
      const resume = encodeParams(shapes.Resume, { instanceId, sessionId, resumeCredential });
      // A value that has been read hides its secret.
      this.credentials = decodeOwn(shapes.Resume, JSON.parse(resume));
      delete welcome.resumeCredential;
    }
    [this.welcome, this.isUp] = [welcome, true];
    this.#stopOutage?.();
    this.#stopOutage = undefined;
    this.#keepAlive();
    this.listener.onWelcome(welcome);
  }

  #keepAlive(): void {
    this.#stopTimer = after(KEEPALIVE_EVERY, () => {
      this.#keepAlive();
      if (this.#pipe?.unwritten === 0) void this.notify("sys.keepalive", "{}");
      this.listener.onKeepalive();
    });
  }
}

function readAnswer({ ok, result = null, error, non_admitted }: Record<string, unknown>): Answer {
  if (ok === true) return { result };
  if (ok !== false) throw broken("it sent a line that is neither a response nor a notification");
  const fault = decodeOwn(shapes.Fault, error);
  return { fault: non_admitted === true ? { ...fault, nonAdmitted: true } : fault };
}

async function readStart(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(TOKEN_BYTES));
    return buffer.toString("utf8", 0, bytesRead).trim();
  } finally {
    await file.close();
  }
}
