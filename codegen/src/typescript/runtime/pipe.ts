// Whole frames out of a stream of bytes.

import type { Duplex } from "node:stream";
import { broken, ConnectionError, explain, lost } from "./errors.js";
import { after, type Stop } from "./waiting.js";

/** How much is read ahead of a reader that is busy. */
const AHEAD_BYTES = 256 << 10;
const EMPTY = Buffer.alloc(0);

/**
 * Finds the body of the first frame, if all of it has come, and the frame's end. It throws once the frame is known to
 * be too large. An earlier call has seen the first `seen` bytes.
 */
export type Framing = (bytes: Buffer, seen: number) => { body: Buffer; end: number } | undefined;

export function lines(limit: number): Framing {
  return (bytes, seen) => {
    const at = bytes.indexOf("\n", seen);
    if ((at < 0 ? bytes.length : at) > limit) throw broken(`it sent a line of more than ${limit} bytes`);
    return at < 0 ? undefined : { body: bytes.subarray(0, at), end: at + 1 };
  };
}

/** For a frame whose header ends at `start`. */
export function counted(bytes: Buffer, start: number, count: number, limit: number): ReturnType<Framing> {
  if (count > limit) throw broken(`it sent a frame of ${count} bytes, which is over the ${limit} of \`frame_bytes\``);
  const end = start + count;
  return bytes.length < end ? undefined : { body: bytes.subarray(start, end), end };
}

export class Pipe {
  readonly #stream: Duplex;
  /** Bytes that have been read are never written over, so a frame stays whole for as long as it is held. */
  #buffer: Buffer = EMPTY;
  #start = 0;
  #end = 0;
  #ending: ConnectionError | undefined;
  #wake: (() => void) | undefined;

  constructor(stream: Duplex) {
    this.#stream = stream;
    stream.on("data", (chunk: Buffer) => this.#receive(chunk));
    stream.on("end", () => this.#finish(lost("dropped")));
    stream.on("close", () => this.#finish(lost("dropped")));
    stream.on("error", (cause: NodeJS.ErrnoException) => {
      const isClose = cause.code === "ECONNRESET" || cause.code === "EPIPE";
      this.#finish(isClose ? lost("dropped") : new ConnectionError("dropped", explain(cause), { cause }));
    });
    if (stream.destroyed) this.#finish(lost("dropped"));
  }

  /** Bytes that wait to be written. */
  get unwritten(): number {
    return this.#stream.writableLength;
  }

  /** Bytes that have come and are in no frame yet. */
  get unread(): number {
    return this.#end - this.#start;
  }

  #receive(chunk: Buffer): void {
    if (this.#ending) return;
    if (this.#end + chunk.length > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(2 * this.unread + chunk.length);
      this.#end = this.#buffer.copy(larger, 0, this.#start, this.#end);
      [this.#buffer, this.#start] = [larger, 0];
    }
    this.#buffer.set(chunk, this.#end);
    this.#end += chunk.length;
    if (this.unread > AHEAD_BYTES && !this.#wake) this.#stream.pause();
    this.#wakeReader();
  }

  #finish(cause: ConnectionError): void {
    this.#ending ??= cause;
    this.#wakeReader();
  }

  #wakeReader(): void {
    this.#wake?.();
    this.#wake = undefined;
  }

  /** The next frame's body. After the last, it throws why the stream ended. */
  async read(framing: Framing, frameTime = Infinity): Promise<Buffer> {
    // Whoever awaits the last message runs before this one is seen, even if the two came in one read.
    if (this.unread > 0 || this.#ending) await new Promise(setImmediate);
    let stopTimer: Stop | undefined;
    try {
      for (let seen = 0; ; ) {
        const frame = framing(this.#buffer.subarray(this.#start, this.#end), seen);
        if (frame) return this.#take(frame.body, frame.end);
        if (this.#ending) throw this.#ending;
        seen = this.unread;
        if (seen > 0) stopTimer ??= after(frameTime, () => this.destroy(broken("it stalled inside a frame")));
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
          this.#stream.resume();
        });
      }
    } finally {
      stopTimer?.();
    }
  }

  #take(body: Buffer, bytes: number): Buffer {
    this.#start += bytes;
    if (this.unread === 0) this.#forget();
    return body;
  }

  #forget(): void {
    [this.#buffer, this.#start, this.#end] = [EMPTY, 0, 0];
  }

  /** Says whether the stream took it. The reader learns why not. */
  write(data: string | Uint8Array): Promise<boolean> {
    return new Promise((resolve) => this.#stream.write(data, (error) => resolve(!error)));
  }

  /** Drops all that is unread or unwritten. */
  destroy(cause: ConnectionError = lost("closed")): void {
    this.#forget();
    this.#finish(cause);
    this.#stream.destroy();
  }
}
