// A client's copy of revisioned state. It does no I/O.

/** The state at one revision. */
export interface Snapshot<State> {
  revision: number | bigint;
  state: State;
}

/** One or more changes, merged. */
export interface Delta<Changes> {
  /** The revision that it applies to. */
  base: number | bigint;
  /** The later one that it leads to. */
  revision: number | bigint;
  changes: Changes;
}

/** A copy of state that comes as a snapshot and then as deltas. It only ever holds a state that the server had. */
export class Replica<State, Changes> {
  #held: Snapshot<State>;
  #isBehind = false;
  readonly #apply: (state: State, changes: Changes) => State;

  /** It starts from a subscription's snapshot. `apply` gives the state that some changes lead to. */
  constructor(snapshot: Snapshot<State>, apply: (state: State, changes: Changes) => State) {
    this.#held = snapshot;
    this.#apply = apply;
  }

  get state(): State {
    return this.#held.state;
  }

  get revision(): number | bigint {
    return this.#held.revision;
  }

  /** Whether it is waiting for a snapshot. */
  get isBehind(): boolean {
    return this.#isBehind;
  }

  /**
   * Applies a delta only if it starts from the copy's own revision. `gap` comes once for each gap: ask for a snapshot,
   * and give it to {@link resynchronise}. Until then, deltas are ignored.
   */
  receive({ base, revision, changes }: Delta<Changes>): "applied" | "ignored" | "gap" {
    if (this.#isBehind || revision <= this.revision) return "ignored";
    this.#isBehind = BigInt(base) !== BigInt(this.revision);
    if (this.#isBehind) return "gap";
    this.#held = { revision, state: this.#apply(this.state, changes) };
    return "applied";
  }

  /** Takes the snapshot that was asked for. */
  resynchronise(snapshot: Snapshot<State>): void {
    this.#held = snapshot;
    this.#isBehind = false;
  }
}
