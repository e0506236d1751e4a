// Timers, signals and promises, each with a way to stop waiting.

/** Past this, `setTimeout` would fire at once. */
const LONGEST = 2 ** 31 - 1;

export type Stop = () => void;

export function after(milliseconds: number, act: () => void): Stop {
  const timer = milliseconds <= LONGEST ? setTimeout(act, milliseconds) : undefined;
  return () => clearTimeout(timer);
}

/** Calls `act` at once if the signal has already been aborted. */
export function onAbort(signal: AbortSignal | undefined, act: (reason: unknown) => void): Stop {
  const listener = (): void => act(signal?.reason);
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/** A promise that is settled from outside. */
export class Deferred<T> {
  #settle!: { resolve(value: T): void; reject(error: unknown): void };
  readonly promise: Promise<T> = new Promise((resolve, reject) => {
    this.#settle = { resolve, reject };
  });

  resolve(value: T): void {
    this.#settle.resolve(value);
  }

  reject(error: unknown): void {
    this.#settle.reject(error);
  }
}

/** Refuses a setting that would make a timer misfire. */
export function duration(name: string, given: number | undefined, usual: number): number {
  if (given === undefined) return usual;
  if (typeof given === "number" && given >= 0) return given;
  throw new RangeError(`\`${name}\` must be a number of milliseconds from 0 to Infinity`);
}
