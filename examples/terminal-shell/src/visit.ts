// One connection to the daemon, from hello to its end. Nothing of it is carried over to the next.

import {
  type Changes,
  type HypruneClient,
  type Intent,
  Replica,
  type Snapshot,
  type State,
  type StateDeltaEvent,
  Unsupported,
} from "hyprune-client";
import { freeOutputs, Holdings } from "./holdings.js";
import type { Launch } from "./launch.js";

const PING_EVERY = 10_000;
const GRANTS = [
  "state.read",
  "world.control",
  "surface.control",
  "movement.control",
  "shell.control",
  "runtime.control",
] as const;

export interface Display {
  notify(notice: string): void;
  redraw(): void;
}

export class Visit {
  readonly holdings = new Holdings();
  isWelcomed = false;
  isRevoked = false;
  /** The state does not say where the pointer is, so this is where this shell last put it. */
  pointerAt: string | undefined;
  #methods: string[] = [];
  #following: { sessionId: string; subscriptionId: string; replica: Replica<State, Changes> } | undefined;
  /** What the state offered when a claim was last made, or a lease lost. The same offer is not tried unprompted. */
  #lastOffer: string | undefined;
  #isClaiming = false;
  /** The opening that is under way, unless the user has closed the overlay since. */
  #opening: { outputId: string } | undefined;

  constructor(
    readonly daemon: HypruneClient,
    readonly display: Display,
  ) {}

  get state(): State | undefined {
    return this.#following?.replica.state;
  }

  /** The state, unless a part of its history is missing and so nothing may be decided from it. */
  get #currentState(): State | undefined {
    return this.#following?.replica.isBehind ? undefined : this.state;
  }

  offers(method: string): boolean {
    return this.#methods.includes(method);
  }

  /** Ends when the connection does. */
  async run({ protocol, clientId }: Launch, token: string): Promise<void> {
    const events = this.daemon.connection.events();
    const client = { id: clientId, name: "Terminal shell" };
    const welcome = await this.daemon.sessionHello({ protocols: [protocol], client, capabilities: GRANTS, token });
    [this.#methods, this.isWelcomed] = [welcome.methods, true];
    const pinging = setInterval(() => this.#orHangUp(this.#ping()), PING_EVERY);
    try {
      this.#orHangUp(this.#subscribe());
      this.display.redraw();
      for await (const { name, payload } of events) {
        if (name === "state.delta") this.#receive(payload);
        else if (name === "runtime.notice") this.display.notify(`${payload.level}: ${payload.message}`);
        else {
          this.isRevoked = true;
          throw new Error(`revoked: ${payload.reason}`);
        }
      }
    } finally {
      clearInterval(pinging);
    }
  }

  /** For what the shell cannot go on without. */
  #orHangUp(duty: Promise<void>): void {
    duty.catch(() => this.daemon.connection.close());
  }

  async #ping(): Promise<void> {
    if (this.offers("session.ping")) await this.daemon.sessionPing();
  }

  async #subscribe(): Promise<void> {
    if (!this.offers("state.subscribe")) return;
    const { subscriptionId, snapshot } = await this.daemon.stateSubscribe({ topics: ["state"] });
    this.#startFrom(subscriptionId, snapshot);
  }

  async #resynchronise(subscriptionId: string): Promise<void> {
    if (!this.offers("state.snapshot")) throw new Error("a gap cannot be closed");
    this.#startFrom(subscriptionId, (await this.daemon.stateSnapshot({ subscriptionId })).snapshot);
  }

  #startFrom(subscriptionId: string, snapshot: Snapshot): void {
    const replica = new Replica(snapshot, (state, changes: Changes) => ({ ...state, ...changes }));
    this.#following = { sessionId: snapshot.sessionId, subscriptionId, replica };
    this.#review();
  }

  #receive({ sessionId, subscriptionId, baseRevision, revision, changes }: StateDeltaEvent): void {
    if (this.#following?.sessionId !== sessionId || this.#following.subscriptionId !== subscriptionId) return;
    const received = this.#following.replica.receive({ base: baseRevision, revision, changes });
    if (received === "gap") this.#orHangUp(this.#resynchronise(subscriptionId));
    else if (received === "applied") this.#review();
  }

  /** Brings the holdings in line with the state, after either has changed. */
  #review(): void {
    const state = this.#currentState;
    if (state && this.#following) {
      const hasLostLease = this.holdings.reconcile(state, this.#following.replica.revision);
      const offer = JSON.stringify([state.runtime.active, freeOutputs(state)]);
      if (!this.#isClaiming) {
        if (offer !== this.#lastOffer && !hasLostLease) this.claim();
        this.#lastOffer = offer;
      }
    }
    this.display.redraw();
  }

  /** Makes a change if the daemon offers it. A failure is shown, and never retried. */
  #change(method: string, make: () => Promise<unknown>): void {
    if (!this.offers(method)) return;
    make()
      .catch((error: Error) => this.display.notify(`${method} failed: ${error.message}`))
      .finally(() => this.#review());
  }

  claim(): void {
    const outputs = this.#currentState ? freeOutputs(this.#currentState) : [];
    if (this.holdings.lease || this.#isClaiming || outputs.length === 0) return;
    this.#change("shell.claim", async () => {
      this.#isClaiming = true;
      try {
        const { leaseId, revision } = await this.daemon.shellClaim({ outputs });
        this.holdings.lease = { id: leaseId, outputs, since: revision };
      } finally {
        this.#isClaiming = false;
      }
    });
  }

  openOverlay(): void {
    const { lease, overlay } = this.holdings;
    const outputId = lease?.outputs[0];
    if (!lease || outputId === undefined || overlay || this.#opening) return;
    const opening = { outputId };
    const show = async (exclusiveInput: boolean): Promise<void> => {
      const { revision } = await this.daemon.shellOverlay({
        leaseId: lease.id,
        outputId,
        visible: true,
        exclusiveInput,
      });
      const isWanted = this.#opening === opening && this.holdings.lease === lease;
      if (isWanted) this.holdings.overlay = { outputId, isExclusive: exclusiveInput, since: revision };
    };
    this.#change("shell.overlay", async () => {
      this.#opening = opening;
      try {
        await show(true);
      } catch (error) {
        if (!(error instanceof Unsupported) || this.#opening !== opening) throw error;
        await show(false);
      } finally {
        if (this.#opening === opening) this.#opening = undefined;
      }
    });
  }

  closeOverlay(): void {
    const { lease, overlay } = this.holdings;
    const outputId = (overlay ?? this.#opening)?.outputId;
    [this.holdings.overlay, this.#opening] = [undefined, undefined];
    if (!lease || outputId === undefined) return;
    const hidden = { leaseId: lease.id, outputId, visible: false, exclusiveInput: false };
    this.#change("shell.overlay", () => this.daemon.shellOverlay(hidden));
  }

  backToDesktop(): void {
    this.closeOverlay();
    if (!this.offers("runtime.exit")) this.display.notify("This shell may not exit; use the emergency exit.");
    this.#change("runtime.exit", () => this.daemon.runtimeExit());
  }

  loadWorld(worldId: string): void {
    this.#change("world.load", () => this.daemon.worldLoad({ worldId }));
  }

  setMovement(modeId: string): void {
    this.#change("movement.set", () => this.daemon.movementSet({ modeId }));
  }

  focus(surfaceId: string, intent: Intent): void {
    this.#change("surface.focus", async () => {
      await this.daemon.surfaceFocus({ surfaceId, intent });
      if (intent === "pointer") this.pointerAt = surfaceId;
    });
  }
}
