// Reading and following exports.

import * as shapes from "../../session-shapes.js";
import { endWith, lookUp } from "../broadcast.js";
import {
  asConnectionError,
  InvalidReplyError,
  NotSentError,
  OutcomeUnknownError,
  ServerError,
  StreamLostError,
} from "../errors.js";
import { Feed, SKIP, type Stream, type StreamOptions } from "../feed.js";
import type { CallOptions } from "../json.js";
import type { Request } from "./request.js";
import type { Session } from "./session.js";

const PAGE_ITEMS = 256;
/** The most that a collection can hold: 16 MiB of JSON, at two bytes an item. */
const COLLECTION_ITEMS = 8 << 20;

/** An export's value. */
export interface Versioned<T> {
  value: T;
  /** Rises with each change. */
  version: bigint;
  /** It is derived, and its inputs have changed since it was computed. */
  dirty: boolean;
}

/** A value of an export that is being followed. */
export interface Followed<T, Name = string> extends Versioned<T> {
  name: Name;
  /** Subscribing `after` this gives the events that came after the value was read. */
  cursor: bigint;
}

export async function read(session: Session, name: string, options?: CallOptions): Promise<Versioned<unknown>> {
  const { kind, shape } = lookUp(session.contract.exports, "export", name);
  const readKind = { value: readValue, derived: readDerived, collection: readPages }[kind];
  const { value, version, dirty } = await readKind(session, name, options);
  return { value: session.read(shape, value), version, dirty };
}

function otherKind(session: Session): Error {
  return new InvalidReplyError(`the export is of another kind${session.advice}`);
}

async function readValue(session: Session, name: string, options?: CallOptions): Promise<Versioned<unknown>> {
  const reading = await session.call("store.read", shapes.StoreRead, { name }, shapes.Reading, options);
  if (reading.kind !== "value") throw otherKind(session);
  return { value: reading.value, version: reading.version, dirty: false };
}

function readDerived(session: Session, name: string, options?: CallOptions): Promise<Versioned<unknown>> {
  return session.call("derived.read", shapes.Address, { name }, shapes.DerivedReading, options);
}

async function readPages(session: Session, name: string, options?: CallOptions): Promise<Versioned<unknown>> {
  const items: unknown[] = [];
  let address: object = { name };
  for (let [offset, limit] = [0n, PAGE_ITEMS]; items.length <= COLLECTION_ITEMS; ) {
    const page = await session
      .call("store.read", shapes.StoreRead, { ...address, offset, limit }, shapes.Reading, options)
      .catch((error: unknown) => {
        if (!(error instanceof ServerError && error.code === "resource.limit" && limit > 1)) throw error;
      });
    if (!page) {
      // Large items can make a full page too large. A smaller one may fit.
      limit /= 2;
      continue;
    }
    if (page.kind !== "page") throw otherKind(session);
    for (const item of page.value.items) items.push(item);
    if (page.next === undefined || page.next <= offset) return { value: items, version: page.version, dirty: false };
    [address, offset] = [{ snapshot: page.snapshot }, page.next];
  }
  throw new InvalidReplyError(`the collection has more than ${COLLECTION_ITEMS} items`);
}

export function follow<T>(session: Session, names: readonly string[], { signal }: StreamOptions = {}): Stream<T> {
  for (const name of names) lookUp(session.contract.exports, "export", name);
  const { requests } = session;
  /** What has been given of each export, since a new connection starts with all of them again. */
  const given = new Map<string, string>();
  let request: Request | undefined;
  const feed = new Feed<T>(() => {
    if (!request) return;
    requests.cancel(request);
    requests.dropItems(request);
  });

  function take(item: unknown): T | typeof SKIP {
    const { name, value, version, dirty = false, cursor } = session.read(shapes.ExportValue, item);
    const [entry, state] = [session.contract.exports.get(name), `${version} ${dirty}`];
    if (!entry || given.get(name) === state) return SKIP;
    given.set(name, state);
    return { name, value: session.read(entry.shape, value), version, dirty, cursor } as T;
  }

  function reject(error: unknown): void {
    if (session.isClosing) feed.end();
    else if (error instanceof StreamLostError) feed.push(ask);
    else if (error instanceof OutcomeUnknownError || error instanceof NotSentError) {
      endWith(feed, asConnectionError(error.cause));
    } else feed.fail(error);
  }

  function ask(): typeof SKIP {
    try {
      request = requests.submit({
        ...session.prepare("store.watch", shapes.StoreWatchParams, { names }),
        isOperation: true,
        onItem: (item, acknowledge) =>
          feed.push(() => {
            acknowledge();
            return take(item);
          }),
        resolve: () => feed.end(),
        reject,
      });
    } catch (error) {
      reject(error);
    }
    return SKIP;
  }

  ask();
  feed.endOn(signal);
  return feed;
}
