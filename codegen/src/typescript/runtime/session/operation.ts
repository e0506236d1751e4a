// The handle on an operation.

import { StreamLostError } from "../errors.js";
import { Feed, type Stream } from "../feed.js";
import { Deferred } from "../waiting.js";
import type { Call, Request } from "./request.js";
import type { Requests } from "./requests.js";

/** An operation that has been started. Await it for its result. `await using` cancels it at the end of the block. */
export interface Operation<T> extends Promise<T>, AsyncDisposable {
  /** What the server knows it by, once it has been sent. */
  readonly id: string | undefined;
  /** Asks the server to stop it. Its result then says whether it did, or had finished first. */
  cancel(): void;
}

/**
 * An operation that yields. Take its items with `for await`, which throws if it fails and cancels it if you leave early.
 * Then await it for its result. Awaiting it before you have asked for the items discards them.
 */
export interface StreamingOperation<T, Item> extends Operation<T> {
  [Symbol.asyncIterator](): Stream<Item>;
}

export class Running<T, Item> implements StreamingOperation<T, Item> {
  readonly [Symbol.toStringTag] = "Operation";
  readonly #result = new Deferred<T>();
  readonly #items = new Feed<Item>(() => this.#leave());
  readonly #requests: Requests;
  #request: Request | undefined;
  #isIterated = false;
  #hasDiscarded = false;

  /** What `prepare` throws is the operation's failure. */
  constructor(requests: Requests, prepare: () => Call, read: (json: unknown) => T, readItem?: (json: unknown) => Item) {
    this.#requests = requests;
    const fail = (error: unknown): void => {
      this.#result.reject(error);
      this.#items.fail(error);
    };
    const resolve = (json: unknown): void => {
      try {
        this.#result.resolve(read(json));
        this.#items.end();
      } catch (error) {
        fail(error);
      }
    };
    const onItem: Call["onItem"] =
      readItem &&
      ((json, acknowledge) =>
        this.#items.push(() => {
          acknowledge();
          return readItem(json);
        }));
    try {
      this.#request = requests.submit({ ...prepare(), isOperation: true, onItem, resolve, reject: fail });
    } catch (error) {
      fail(error);
    }
    // The loop over its items throws the failure, so nobody need await the result.
    if (readItem) this.#result.promise.catch(() => {});
  }

  get id(): string | undefined {
    return this.#request && this.#requests.operationId(this.#request);
  }

  cancel(): void {
    this.#result.promise.catch(() => {});
    if (this.#request) this.#requests.cancel(this.#request);
  }

  #leave(): void {
    if (!this.#request || this.#request.isAnswered) return;
    if (!this.#hasDiscarded) this.cancel();
    this.#requests.dropItems(this.#request);
  }

  #awaited(): Promise<T> {
    if (!this.#isIterated) {
      this.#hasDiscarded = true;
      this.#items.abort(new StreamLostError("the operation was awaited first, which discards its items"));
    }
    return this.#result.promise;
  }

  // biome-ignore lint/suspicious/noThenProperty: an operation is awaited as any promise is
  then<A = T, B = never>(
    onResult?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.#awaited().then(onResult, onError);
  }

  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<T | B> {
    return this.#awaited().catch(onError);
  }

  finally(onEnd?: (() => void) | null): Promise<T> {
    return this.#awaited().finally(onEnd);
  }

  [Symbol.asyncIterator](): Stream<Item> {
    this.#isIterated = true;
    return this.#items;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.cancel();
    await this.#items.return();
  }
}
