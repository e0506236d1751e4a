// `main.js [WORLD…]`: a Hyprune shell for the terminal.

import { controlsFor, press } from "./controls.js";
import { type Launch, readLaunch } from "./launch.js";
import { describe } from "./screen.js";
import { Shell } from "./shell.js";
import { Terminal } from "./terminal.js";

/** Version 0.1 cannot list worlds. These are the fake daemon's. */
const DEMO_WORLDS = ["net.demo.loft", "net.demo.nebula"];

function launchOrExit(): Launch {
  try {
    return readLaunch();
  } catch (error) {
    console.error(`error: ${(error as Error).message}`);
    process.exit(2);
  }
}

const worlds = process.argv.slice(2);
const controls = controlsFor(worlds.length > 0 ? worlds : DEMO_WORLDS);
const shell: Shell = new Shell(launchOrExit(), () => terminal.show(describe(shell, controls)));
const terminal = new Terminal((key) => {
  if (key === "q" || key === "ctrl+c") process.exit();
  if (shell.visit) press(controls, shell.visit, key);
  shell.redraw();
});
shell.redraw();
await shell.run();
