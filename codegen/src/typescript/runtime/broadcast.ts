// What a server sends unasked and without credit.

import { type ConnectionError, lost, StreamLostError } from "./errors.js";
import { Feed, type Stream, type StreamOptions } from "./feed.js";
import { decodeReply } from "./json.js";
import type { Shape } from "./values/shapes.js";

/** How far a reader may fall behind. */
const BACKLOG = 256;

/** One of the messages in `Table`. Checking its `name` narrows its `payload`. */
export type Named<Table, Name extends keyof Table = keyof Table> = {
  [Each in Name]: { name: Each; payload: Table[Each] };
}[Name];

/** Ends a feed with its connection. A user who closed that has lost nothing. */
export function endWith(feed: Feed<unknown>, cause: ConnectionError): void {
  if (cause.reason === "closed") feed.end();
  else feed.fail(new StreamLostError(cause));
}

export function lookUp<T>(table: ReadonlyMap<string, T>, kind: string, name: string): T {
  const entry = table.get(name);
  if (entry !== undefined) return entry;
  throw new TypeError(`the schema has no ${kind} "${name}"; it has ${[...table.keys()].join(", ") || "none"}`);
}

export class Broadcast {
  /** Each reader, with the one name that it wants if it does not want all. */
  readonly #feeds = new Map<Feed<unknown>, string | undefined>();
  #ending: ConnectionError | undefined;

  constructor(readonly shapes: ReadonlyMap<string, Shape>) {}

  /** With a `name`, it gives that message's payloads. Without, it gives every message with its name. */
  listen<T>(name: string | undefined, { signal }: StreamOptions = {}): Stream<T> {
    if (name !== undefined) lookUp(this.shapes, "such message as", name);
    const feed: Feed<T> = new Feed(() => this.#feeds.delete(feed));
    this.#feeds.set(feed, name);
    feed.endOn(signal);
    if (this.#ending) endWith(feed, this.#ending);
    return feed;
  }

  publish(name: string, json: unknown, advice: string): void {
    const shape = this.shapes.get(name);
    if (!shape) return;
    const payload = (): unknown => decodeReply(shape, json, advice);
    for (const [feed, wanted] of this.#feeds) {
      if (wanted !== undefined && wanted !== name) continue;
      if (feed.length >= BACKLOG) feed.fail(new StreamLostError(lost("behind")));
      else feed.push(wanted === undefined ? () => ({ name, payload: payload() }) : payload);
    }
  }

  end(cause: ConnectionError): void {
    this.#ending = cause;
    for (const feed of this.#feeds.keys()) endWith(feed, cause);
  }
}
