// The queue behind every async iterator.

import { Deferred, onAbort, type Stop } from "./waiting.js";

/** Values in order, for one `for await`. Leaving the loop, or calling `return`, ends it on the server too. */
export interface Stream<T> extends AsyncIterableIterator<T, undefined>, AsyncDisposable {
  return(): Promise<IteratorResult<T, undefined>>;
}

/** How a stream is opened. */
export interface StreamOptions {
  /** Ends the stream, which then throws the signal's reason. */
  signal?: AbortSignal | undefined;
}

export const SKIP: unique symbol = Symbol("skip");

/** It runs when the reader comes to it, which is the time to give credit back. If it throws, the feed ends. */
export type Entry<T> = () => T | typeof SKIP;

/** Whoever pushes keeps it within a bound. */
export class Feed<T> implements Stream<T> {
  #entries: Entry<T>[] = [];
  readonly #readers: Deferred<IteratorResult<T, undefined>>[] = [];
  #isOpen = true;
  #onEmpty: (() => void) | undefined;
  readonly #release: Stop;
  #ignoreSignal: Stop | undefined;

  /** `release` is called once, when nothing more is taken in. */
  constructor(release: Stop) {
    this.#release = release;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  get length(): number {
    return this.#entries.length;
  }

  endOn(signal: AbortSignal | undefined): void {
    if (this.#isOpen) this.#ignoreSignal = onAbort(signal, (reason) => this.abort(reason));
  }

  push(entry: Entry<T>): void {
    if (!this.#isOpen) return;
    this.#entries.push(entry);
    this.#serve();
  }

  /** Ends it after what is queued. */
  end(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#ignoreSignal?.();
    this.#onEmpty?.();
    this.#release();
    this.#serve();
  }

  /** The reader gets the error after what is queued. */
  fail(error: unknown): void {
    if (!this.#isOpen) return;
    this.#entries.push(() => {
      throw error;
    });
    this.end();
  }

  /** The reader gets the error next. */
  abort(error: unknown): void {
    if (!this.#isOpen) return;
    this.#entries = [];
    this.fail(error);
  }

  /** Waits until all is taken, or the feed has ended. */
  async emptied(): Promise<void> {
    if (!this.#isOpen || this.#entries.length === 0) return;
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
    });
  }

  #serve(): void {
    while (this.#readers.length > 0 && (this.#entries.length > 0 || !this.#isOpen)) {
      const entry = this.#entries.shift();
      try {
        const value = entry?.();
        if (value === SKIP) continue;
        this.#readers.shift()?.resolve(entry ? { done: false, value: value as T } : { done: true, value: undefined });
      } catch (error) {
        this.#readers.shift()?.reject(error);
        this.#entries = [];
        this.end();
      }
    }
    if (this.#entries.length === 0) this.#onEmpty?.();
  }

  next(): Promise<IteratorResult<T, undefined>> {
    const reader = new Deferred<IteratorResult<T, undefined>>();
    this.#readers.push(reader);
    this.#serve();
    return reader.promise;
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    this.#entries = [];
    this.end();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.return();
  }
}
