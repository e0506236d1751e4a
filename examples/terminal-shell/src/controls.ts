// What the keys do.

import type { Visit } from "./visit.js";

const MODES = ["com.hyprune.fly", "com.hyprune.walk"];

export interface Control {
  key: string;
  label: string;
  /** It is unavailable unless the daemon offers this. */
  method: string;
  press(visit: Visit): void;
}

/** The one after `current`, going round. */
function following(choices: string[], current: string | undefined): string {
  return choices[(choices.indexOf(current ?? "") + 1) % choices.length] ?? "";
}

export function controlsFor(worlds: string[]): Control[] {
  return [
    { key: "o", label: "windows", method: "shell.overlay", press: (visit) => visit.openOverlay() },
    {
      key: "w",
      label: "next world",
      method: "world.load",
      press: (visit) => visit.loadWorld(following(worlds, visit.state?.world?.id)),
    },
    {
      key: "m",
      label: "walk or fly",
      method: "movement.set",
      press: (visit) => visit.setMovement(following(MODES, visit.state?.movement.modeId)),
    },
    { key: "c", label: "claim outputs", method: "shell.claim", press: (visit) => visit.claim() },
    { key: "d", label: "back to desktop", method: "runtime.exit", press: (visit) => visit.backToDesktop() },
  ];
}

export function press(controls: Control[], visit: Visit, key: string): void {
  const surface = visit.holdings.overlay && /^[1-9]$/.test(key) ? visit.state?.surfaces[Number(key) - 1] : undefined;
  if (surface) {
    visit.closeOverlay();
    visit.focus(surface.id, "keyboard");
    visit.focus(surface.id, "pointer");
  } else if (key === "escape") {
    visit.closeOverlay();
  } else {
    controls.find((control) => control.key === key)?.press(visit);
  }
}
