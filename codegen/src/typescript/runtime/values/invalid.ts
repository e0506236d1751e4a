// Why a value does not fit its type. No message quotes the value, which may be a secret.

import { printable } from "../errors.js";

/** Named types inside one another. */
const DEPTH = 128;
const STEP_CHARS = 64;

/** It is no `Error`: an untagged union tries each variant, and a stack trace for each would be slow. */
export class Invalid {
  constructor(
    readonly problem: string,
    readonly path: readonly (string | number)[] = [],
  ) {}

  toString(): string {
    const steps = this.path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step.slice(0, STEP_CHARS)}`));
    const place = steps.length > 0 ? `\`${printable(steps.join("").replace(/^\./, ""))}\`` : "the value";
    return `${place} ${this.problem}`;
  }
}

export function demand(holds: boolean, problem: string): asserts holds {
  if (!holds) throw new Invalid(problem);
}

/** Adds `step` to the path of a failure. The path stops at a secret, whose keys are secret too. */
export function within<T>(step: string | number, act: () => T, isSecret = false): T {
  try {
    return act();
  } catch (thrown) {
    if (!(thrown instanceof Invalid)) throw thrown;
    throw new Invalid(thrown.problem, isSecret ? [step] : [step, ...thrown.path]);
  }
}

export function descend(depth: number): number {
  if (depth >= DEPTH) throw new Invalid(`nests more than ${DEPTH} levels deep`);
  return depth + 1;
}

/** Runs a pass over a value, and turns its failure into an error for the user. */
export function reporting<T>(report: (problem: string) => Error, pass: () => T): T {
  try {
    return pass();
  } catch (thrown) {
    if (thrown instanceof RangeError) throw report("the value is too large or too deep");
    throw thrown instanceof Invalid ? report(thrown.toString()) : thrown;
  }
}
