// All that a client offers beside its schema's own methods.

import { lookUp, type Named } from "../broadcast.js";
import type { ConnectionError } from "../errors.js";
import type { Stream, StreamOptions } from "../feed.js";
import type { Handler } from "./answering.js";
import type { Peer } from "./peer.js";

/** The types of what a schema declares, each by its name on the wire. */
export interface Protocol {
  events: object;
  requests: object;
}

/**
 * A connection, which is never opened again once it is lost. It keeps the process alive until it is closed.
 *
 * Messages are handed over in the order that they came: code that awaits one runs before the next is seen.
 */
export class Connection<P extends Protocol> {
  readonly #peer: Peer;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** Says why the connection has ended, once it has. It never rejects. */
  get closed(): Promise<ConnectionError> {
    return this.#peer.ended.promise;
  }

  /**
   * The events and notifications that come from now on, so call this before the method that starts them. It throws a
   * `StreamLostError` if the connection is lost, or if its reader falls 256 behind.
   */
  events(options?: StreamOptions): Stream<Named<P["events"]>> {
    return this.#peer.events.listen(undefined, options);
  }

  /** The same for one event or notification. */
  watch<Name extends keyof P["events"] & string>(name: Name, options?: StreamOptions): Stream<P["events"][Name]> {
    return this.#peer.events.listen(name, options);
  }

  /** From now on, answers the server's request with `handler`, which may throw a declared error. */
  answer<Name extends keyof P["requests"] & string>(name: Name, handler: P["requests"][Name]): void {
    lookUp(this.#peer.contract.requests, "method from the server", name);
    this.#peer.handlers.set(name, handler as Handler);
  }

  /** Closes it at once. The outcome of an unanswered call is then unknown. */
  close(): Promise<void> {
    return this.#peer.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
