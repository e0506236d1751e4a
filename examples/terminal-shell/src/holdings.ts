// This connection's lease and overlay, and whether the state still bears them out.

import type { State } from "hyprune-client";

export class Holdings {
  /** `since` is the revision that holds it. Earlier state says nothing of it. */
  lease: { id: string; outputs: string[]; since: number } | undefined;
  /** Set only while the overlay is mapped. */
  overlay: { outputId: string; isExclusive: boolean; since: number } | undefined;

  /** Forgets what the state has lost. It says whether that was the lease. */
  reconcile(state: State, revision: number | bigint): boolean {
    const { lease, overlay } = this;
    if (!lease || revision < lease.since) return false;
    const held = state.shell.leases.find(({ id }) => id === lease.id);
    if (!held) {
      this.forget();
      return true;
    }
    lease.outputs = held.outputs;
    if (overlay && revision >= overlay.since) {
      const shown = held.overlays.find(({ outputId }) => outputId === overlay.outputId);
      if (!shown?.visible || (overlay.isExclusive && !shown.exclusiveInput)) this.overlay = undefined;
    }
    return false;
  }

  forget(): void {
    this.lease = undefined;
    this.overlay = undefined;
  }
}

export function freeOutputs({ runtime, shell }: State): string[] {
  return runtime.outputs.filter((output) => !shell.leases.some(({ outputs }) => outputs.includes(output)));
}
