// A subscription that outlasts its streams. A stream ends with its connection. A watch remembers the last cursor that
// it was sent, and opens a new stream from there, so its reader sees one sequence or else an error.

import type * as session from "../../session.js";
import * as shapes from "../../session-shapes.js";
import { endWith } from "../broadcast.js";
import { asConnectionError, broken, ConnectionError, lost, ServerError, StreamLostError } from "../errors.js";
import { Feed, SKIP } from "../feed.js";
import { encodeParams } from "../json.js";
import { Deferred } from "../waiting.js";
import { decodeOwn, refused } from "./contract.js";
import type { Requests } from "./requests.js";

/** Records that may wait to be taken. A server that keeps to its credit stays far below it. */
const RECORDS = 4096;

export interface WatchSettings<T> {
  filter: session.Filter;
  after: bigint | undefined;
  credit: number;
  timeout: number;
  convert(event: session.LoggedEvent, record: session.SubDataNotification): T | typeof SKIP;
  onRelease(): void;
}

export class Watch<T> {
  readonly feed = new Feed<T>(() => this.#release());
  /** Settled by the server's first answer. */
  readonly started = new Deferred<session.Snapshot | undefined>();
  streamId: string | undefined;
  #isOpening = false;
  #hasStarted = false;
  /** The last cursor received. */
  #cursor: bigint | undefined;
  #untaken = 0;

  constructor(
    readonly requests: Requests,
    readonly settings: WatchSettings<T>,
  ) {
    this.#cursor = settings.after;
  }

  /** A new stream waits until the old one's records are taken, which keeps them within one credit. */
  open(): void {
    if (this.streamId !== undefined || this.#isOpening || this.#untaken > 0 || !this.feed.isOpen) return;
    const { filter, credit, timeout } = this.settings;
    const start = this.#cursor === undefined ? { snapshot: true } : { after: this.#cursor };
    const params = encodeParams(shapes.SubWatchParams, { ...start, credit, filter });
    this.#isOpening = true;
    this.requests.submit({
      method: "sub.watch",
      params,
      timeout,
      resolve: (result, isReplay) => this.#handleOpened(result, isReplay),
      reject: (error) => this.#handleFailure(error),
    });
  }

  #handleOpened(result: unknown, isReplay: boolean): void {
    const { streamId, position, bounds, snapshot } = decodeOwn(shapes.SubWatchResult, result);
    [this.#isOpening, this.#hasStarted] = [false, true];
    this.started.resolve(snapshot);
    // Some servers start a snapshot's stream at the beginning of the log, not at its head.
    this.#cursor ??= bounds.retainedHead;
    if (this.#cursor === position && !isReplay && this.feed.isOpen) {
      this.streamId = streamId;
      return;
    }
    if (!isReplay) this.#cancel(streamId);
    this.open();
  }

  #handleFailure(error: unknown): void {
    if (!(error instanceof ServerError)) this.lose(asConnectionError((error as Error).cause));
    else if (this.#hasStarted && error.code === "stream.invalid_cursor") this.lose(lost("behind"));
    else this.fail(error);
  }

  fail(error: unknown): void {
    this.started.reject(error);
    this.feed.fail(error);
  }

  lose(cause: ConnectionError): void {
    this.streamId = undefined;
    this.started.reject(new StreamLostError(cause));
    endWith(this.feed, cause);
  }

  handleRecord(record: session.SubDataNotification): void {
    if (this.#untaken >= RECORDS) throw broken("it sends records without waiting for credit");
    this.#cursor = record.cursor;
    this.#untaken += 1;
    this.feed.push(() => {
      this.#untaken -= 1;
      this.#acknowledge(record.streamId, record.cursor);
      this.open();
      return SKIP;
    });
    for (const event of record.events) this.feed.push(() => this.settings.convert(event, record));
  }

  handleExpired(reason: session.StreamReason): void {
    if (reason === "retention.exhausted") this.lose(lost("behind"));
    else if (reason === "session.revoked") this.lose(refused({ code: "session.expired", detail: "it was revoked" }));
    else if (reason === "connection.lost") this.lose(refused({ code: "session.fenced", detail: "it was resumed" }));
    else this.lose(new ConnectionError("refused", "the server has cancelled the stream"));
  }

  /** Other servers charge credit for records that a filter skips. Acknowledging what they have sent frees it. */
  nudge(): void {
    const { streamId } = this;
    if (streamId === undefined || this.#untaken > 0) return;
    this.requests.submit({
      method: "sub.state",
      params: encodeParams(shapes.SubStateParams, { streamId }),
      resolve: (result) => {
        if (this.#untaken === 0) this.#acknowledge(streamId, decodeOwn(shapes.SubStateResult, result).sent);
      },
    });
  }

  #acknowledge(streamId: string, position: bigint): void {
    if (streamId !== this.streamId) return;
    void this.requests.link.notify("sub.ack", encodeParams(shapes.SubAckNotification, { streamId, position }));
  }

  #cancel(streamId: string): void {
    this.requests.submit({ method: "sub.cancel", params: encodeParams(shapes.SubCancelParams, { streamId }) });
  }

  #release(): void {
    if (this.streamId !== undefined) this.#cancel(this.streamId);
    this.streamId = undefined;
    this.settings.onRelease();
  }
}
