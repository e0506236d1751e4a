// All that a client offers beside its schema's own methods.

import type * as session from "../../session.js";
import { lookUp, type Named } from "../broadcast.js";
import { type ConnectionError, lost, NotSentError } from "../errors.js";
import { SKIP, type Stream, type StreamOptions } from "../feed.js";
import type { CallOptions } from "../json.js";
import { onAbort } from "../waiting.js";
import { type Followed, follow, read, type Versioned } from "./exports.js";
import type { Session } from "./session.js";
import { Watch, type WatchSettings } from "./watch.js";

/** The credit that a subscription asks for, if the server allows as much. */
const CREDIT = 8;

/** The types of what a schema declares, each by its name on the wire. */
export interface Protocol {
  events: object;
  notifications: object;
  exports: object;
  builtIn: object;
}

/** Where a subscription starts. */
export interface WatchOptions extends StreamOptions {
  /** After this cursor, and not from now. 0 is the beginning of the log. */
  after?: bigint | undefined;
}

/** Which events a subscription carries. */
export interface SubscribeOptions<Name = string> extends WatchOptions {
  /** Only these events. */
  events?: readonly Name[] | undefined;
  /** Of `state.changed`, only these exports. */
  exports?: readonly string[] | undefined;
}

/** An event's place in the log. */
export interface Logged {
  /** The cursor of its record, which `after` takes. */
  cursor: bigint;
  /** Where the app stood. */
  stamp: session.Stamp;
  /** The export or operation that it is about. */
  subject: string | undefined;
}

/** Events in order, across lost connections too. If any is missing, it throws a `StreamLostError`. */
export interface Subscription<T> extends Stream<T> {
  /** Unless it started `after` a cursor, each export's version just before the first event. */
  readonly snapshot: session.Snapshot | undefined;
}

type Key<Table> = keyof Table & string;

/**
 * A session, and whichever socket carries it at the moment. When the socket is lost it resumes the session, and sends
 * every unanswered call again under the same ID, so that none runs twice. It keeps the process alive until it is closed.
 */
export class Connection<P extends Protocol> {
  /** The methods that every server has, such as `sysPing` and `opStatus`. */
  readonly builtIn: P["builtIn"];
  readonly #session: Session;

  constructor(session: Session, builtIn: P["builtIn"]) {
    this.#session = session;
    this.builtIn = builtIn;
  }

  /** The server's latest answer to hello: the session's grants, the limits and the digests. */
  get welcome(): session.Welcome {
    return this.#session.link.welcome as session.Welcome;
  }

  /** What the option `resume` needs. It is a secret. */
  get credentials(): session.Resume | undefined {
    return this.#session.link.credentials;
  }

  /** Says why the session is over, once it is. It never rejects. */
  get closed(): Promise<ConnectionError> {
    return this.#session.ended.promise;
  }

  /** Subscribes to one event. */
  async watch<Name extends Key<P["events"]>>(
    name: Name,
    options: WatchOptions = {},
  ): Promise<Subscription<P["events"][Name]>> {
    const shape = lookUp(this.#session.contract.events, "event", name);
    return this.#subscribe({ classes: [name] }, options, (event) =>
      event.class === name ? this.#session.read<P["events"][Name]>(shape, event.payload) : SKIP,
    );
  }

  /** Subscribes to several events, or to all that the session may see. */
  async subscribe<Name extends Key<P["events"]> = Key<P["events"]>>(
    options: SubscribeOptions<Name> = {},
  ): Promise<Subscription<Named<P["events"], Name> & Logged>> {
    const { events, exports } = options;
    for (const name of events ?? []) lookUp(this.#session.contract.events, "event", name);
    const filter = { ...(events && { classes: [...events] }), ...(exports && { names: [...exports] }) };
    return this.#subscribe(filter, options, (event, { streamId: _, events: __, cursor, ...stamp }) => {
      const shape = this.#session.contract.events.get(event.class);
      if (!shape) return SKIP;
      const named = { name: event.class, payload: this.#session.read(shape, event.payload) };
      return { ...(named as Named<P["events"], Name>), cursor, stamp, subject: event.name };
    });
  }

  async #subscribe<T>(
    filter: session.Filter,
    { after, signal }: WatchOptions,
    convert: WatchSettings<T>["convert"],
  ): Promise<Subscription<T>> {
    const { requests, watches, timeout, link, isClosing } = this.#session;
    if (link.ending || isClosing) throw new NotSentError(link.ending ?? lost("closed"));
    signal?.throwIfAborted();
    const credit = Math.min(CREDIT, this.welcome.limits.get("stream_credit_max") ?? CREDIT);
    const onRelease = (): void => void watches.delete(watch);
    const watch: Watch<T> = new Watch(requests, { filter, after, credit, timeout, convert, onRelease });
    watch.open();
    watches.add(watch);
    const snapshot = await watch.started.promise.finally(onAbort(signal, (reason) => watch.fail(reason)));
    watch.feed.endOn(signal);
    return Object.assign(watch.feed, { snapshot });
  }

  /** The server's notifications from now on. It throws a `StreamLostError` if its reader falls 256 behind. */
  notifications(options?: StreamOptions): Stream<Named<P["notifications"]>> {
    return this.#session.notifications.listen(undefined, options);
  }

  /** Reads an export. A collection comes whole, with all its pages from one version. */
  read<Name extends Key<P["exports"]>>(name: Name, options?: CallOptions): Promise<Versioned<P["exports"][Name]>> {
    return read(this.#session, name, options) as Promise<Versioned<P["exports"][Name]>>;
  }

  /**
   * Gives the values of one export or several, all as of one cursor, and then each new one. A slow reader skips those
   * between, and always gets the last. It carries on across a lost connection.
   */
  follow<Name extends Key<P["exports"]>>(
    names: Name | readonly [Name, ...Name[]],
    options?: StreamOptions,
  ): Stream<{ [Each in Name]: Followed<P["exports"][Each], Each> }[Name]> {
    return follow(this.#session, typeof names === "string" ? [names] : [...names], options);
  }

  /** Ends the session, and waits up to a second for the server to free its place. */
  close(): Promise<void> {
    return this.#session.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
