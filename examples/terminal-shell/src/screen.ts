// What the user sees, as lines of text.

import type { State } from "hyprune-client";
import type { Control } from "./controls.js";
import type { Shell } from "./shell.js";
import type { Visit } from "./visit.js";

export function describe({ visit, trouble, notices }: Shell, controls: Control[]): string[] {
  const keys = controls.map(
    ({ key, label, method }) => `  ${key}  ${label}${visit?.offers(method) ? "" : " (unavailable)"}`,
  );
  const sections = [
    visit?.isWelcomed ? status(visit) : [`Disconnected: ${trouble}`],
    visit?.state && visit.holdings.overlay ? switcher(visit.state) : [],
    [...keys, "  q  quit"],
    notices,
  ];
  const lines = sections.flatMap((section) => (section.length > 0 ? ["", ...section] : []));
  // Titles and notices are other programs' text, and must not steer the terminal.
  return ["Hyprune", ...lines].map((line) => line.replace(/\p{Cc}/gu, " "));
}

function status({ state, holdings, pointerAt }: Visit): string[] {
  if (!state) return ["Connected. The state is unavailable."];
  const { runtime, world, movement, surfaces } = state;
  const elsewhere = runtime.active ? "the world" : "the desktop";
  const keyboard = holdings.overlay?.isExclusive ? "this shell" : surfaces.find(({ focused }) => focused)?.title;
  return [
    `World:    ${world?.id ?? "none"}${runtime.active ? "" : " (not showing)"}`,
    `Movement: ${movement.modeId} at ${movement.position.map((metres) => metres.toFixed(1)).join(", ")}`,
    `Keyboard: ${keyboard ?? elsewhere}`,
    `Pointer:  ${surfaces.find(({ id }) => id === pointerAt)?.title ?? elsewhere}`,
    `Outputs:  ${holdings.lease?.outputs.join(", ") ?? "none"}`,
  ];
}

function switcher({ surfaces }: State): string[] {
  const choices = surfaces.slice(0, 9).map(({ title }, index) => `  ${index + 1}  ${title}`);
  return ["Windows (a digit chooses, Escape closes)", ...choices];
}
