// One request, from when it is made until the wire is done with it.

import type { Stop } from "../waiting.js";

export interface Call {
  method: string;
  /** As JSON text. */
  params: string;
  /** It may be answered with a receipt, and can be cancelled. */
  isOperation?: boolean;
  /** Milliseconds to wait for the answer or the receipt. */
  timeout?: number;
  signal?: AbortSignal | undefined;
  /** Without it, items are dropped. `acknowledge` lets another come. */
  onItem?: ((item: unknown, acknowledge: () => void) => void) | undefined;
  /** `isReplay` says that the call ran on an earlier connection. */
  resolve?(result: unknown, isReplay: boolean): void;
  reject?(error: unknown): void;
}

export class Request {
  id: bigint | undefined;
  /** The server had admitted it before the present connection. */
  wasAdmitted = false;
  /** The server turned it away without using up its ID. */
  isTurnedAway = false;
  isCancelled = false;
  busyAnswers = 0;
  itemsReceived = 0;
  itemsTaken = 0;
  onItem: Call["onItem"];
  stopTimer: Stop | undefined;
  ignoreSignal: Stop | undefined;
  /** Its caller has been told. It may still be on the wire, since IDs may have no gap. */
  isAnswered = false;

  constructor(readonly call: Call) {
    this.onItem = call.onItem;
  }

  resolve(result: unknown): void {
    if (this.#finish()) this.call.resolve?.(result, this.wasAdmitted);
  }

  reject(error: unknown): void {
    if (this.#finish()) this.call.reject?.(error);
  }

  #finish(): boolean {
    if (this.isAnswered) return false;
    [this.isAnswered, this.onItem] = [true, undefined];
    this.stopTimer?.();
    this.ignoreSignal?.();
    return true;
  }
}
