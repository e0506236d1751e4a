// The keyboard and the screen. Either may be a pipe or a file instead.

import { emitKeypressEvents, type Key } from "node:readline";

const { stdin, stdout } = process;
const ENTER = "\x1b[?1049h\x1b[?25l";
const LEAVE = "\x1b[?25h\x1b[?1049l";

export class Terminal {
  #shown = "";

  constructor(onKey: (key: string) => void) {
    if (stdout.isTTY) {
      stdout.write(ENTER);
      process.on("exit", () => stdout.write(LEAVE));
    }
    if (stdin.isTTY) stdin.setRawMode(true);
    emitKeypressEvents(stdin);
    stdin.on("keypress", (_, { name = "", ctrl }: Key) => onKey(ctrl ? `ctrl+${name}` : name));
    // Without this, a signal would leave the terminal on the other screen.
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());
  }

  /** A terminal is drawn over. Anything else gets each new screen after the last. */
  show(lines: string[]): void {
    const fitted = (): string[] => lines.slice(0, stdout.rows || undefined).map((line) => `${line}\x1b[K`);
    const screen = stdout.isTTY ? `\x1b[H${fitted().join("\n")}\x1b[J` : `${lines.join("\n")}\n\n`;
    if (screen !== this.#shown) stdout.write(screen);
    this.#shown = screen;
  }
}
