// Staying connected.

import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "hyprune-client";
import type { Launch } from "./launch.js";
import { type Display, Visit } from "./visit.js";

const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 10_000;
/** A daemon that leaves a call unanswered for this long is taken to hang. */
const UNANSWERED = 30_000;
const NOTICES = 5;

export class Shell implements Display {
  visit: Visit | undefined;
  /** Why there is no visit. */
  trouble = "connecting";
  /** The latest few, oldest first. */
  notices: string[] = [];

  constructor(
    readonly launch: Launch,
    readonly redraw: () => void,
  ) {}

  notify(notice: string): void {
    this.notices = [...this.notices, notice].slice(-NOTICES);
    this.redraw();
  }

  /** Ends only after a revocation, or when the tokens have run out. */
  async run(): Promise<void> {
    for (let pause = FIRST_PAUSE; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      const ending = await this.#attend();
      if (ending === "for good") return;
      if (ending === "after a welcome") pause = FIRST_PAUSE;
      await sleep(pause * (0.8 + 0.2 * Math.random()));
    }
  }

  async #attend(): Promise<"for good" | "after a welcome" | "early"> {
    let visit: Visit | undefined;
    try {
      await using daemon = await connect(this.launch.socket, { timeout: UNANSWERED });
      const token = await this.launch.nextToken();
      if (token === undefined) {
        this.trouble = "there are no more tokens; start the shell again";
        return "for good";
      }
      visit = new Visit(daemon, this);
      this.visit = visit;
      await visit.run(this.launch, token);
      this.trouble = "the daemon does not answer as it should";
    } catch (error) {
      this.trouble = error instanceof Error ? error.message : `${error}`;
    } finally {
      this.visit = undefined;
      this.redraw();
    }
    if (visit?.isRevoked) return "for good";
    return visit?.isWelcomed ? "after a welcome" : "early";
  }
}
