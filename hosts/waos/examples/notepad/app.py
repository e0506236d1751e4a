"""A one-line notepad. Tap the field to edit it, tap elsewhere for another colour, and save with cmd+s."""

import sys
from dataclasses import dataclass
from pathlib import Path

import font
from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import events, windows

Color = tuple[int, int, int]
Area = tuple[int, int, int, int]

WIDTH, HEIGHT, SCALE = 480, 140, 4
FIELD: Area = (20, 60, 440, 56)
PAPERS: list[Color] = [(79, 70, 229), (13, 148, 136), (225, 29, 72)]
WHITE: Color = (255, 255, 255)
INK: Color = (24, 28, 42)
NOTE = Path("/data/note.txt")


class Canvas:
    def __init__(self, color: Color) -> None:
        self.rgba = bytearray((*color, 255)) * (WIDTH * HEIGHT)

    def fill(self, area: Area, color: Color) -> None:
        left, top, width, height = area
        for row in range(top, top + height):
            start = 4 * (row * WIDTH + left)
            self.rgba[start : start + 4 * width] = bytes((*color, 255)) * width

    def write(self, text: str, left: int, top: int, color: Color) -> None:
        for column, row in font.pixels(text):
            self.fill((left + column * SCALE, top + row * SCALE, SCALE, SCALE), color)


@dataclass
class Notepad:
    window: int
    text: str
    paper: int = 0
    is_editing: bool = False
    is_cmd_held: bool = False

    def draw(self) -> None:
        canvas = Canvas(PAPERS[self.paper % len(PAPERS)])
        canvas.write("Notepad", FIELD[0], 22, WHITE)
        canvas.fill(FIELD, WHITE)
        # Upper case can be longer, so it comes before the cut.
        shown = self.text.upper()[-25:]
        canvas.write(shown, 36, 78, INK)
        if self.is_editing:
            canvas.fill((36 + len(shown) * font.ADVANCE * SCALE, 72, 2, 32), INK)
        windows.set_editing(self.window, self.is_editing)
        windows.present(self.window, WIDTH, HEIGHT, bytes(canvas.rgba))

    def tap(self, x: float, y: float) -> None:
        left, top, width, height = FIELD
        self.is_editing = left <= x < left + width and top <= y < top + height
        self.paper += not self.is_editing

    def press(self, key: events.Key) -> None:
        if key.name == "cmd":
            self.is_cmd_held = key.pressed
        elif key.pressed and self.is_cmd_held and key.name == "s":
            NOTE.write_text(self.text)
            print(f"saved {self.text!r}", flush=True)
        elif key.pressed and self.is_editing:
            self.text = self.text[:-1] if key.name == "backspace" else self.text + (key.character or "")

    def open(self, file: events.File) -> None:
        if isinstance(file.contents, Err):
            print(f"cannot open {file.name}: {file.contents.value}", file=sys.stderr, flush=True)
            return
        self.text = file.contents.value.decode(errors="replace").partition("\n")[0]
        print(f"opened {file.name}: {self.text!r}", flush=True)

    def handle(self, event: events.Event) -> None:
        match event:
            case events.Event_Pointer(pointer) if pointer.pressed:
                self.tap(pointer.x, pointer.y)
            case events.Event_Key(key):
                self.press(key)
            case events.Event_Text(typed):
                self.text += typed.text
            case events.Event_Scroll(scroll):
                self.paper += 1 if scroll.dy > 0 else -1
            case events.Event_File(file):
                self.open(file)


class Run(exports.Run):
    async def run(self) -> None:
        text = NOTE.read_text() if NOTE.exists() else ""
        notepad = Notepad(windows.open("Notepad", WIDTH, HEIGHT), text)
        notepad.draw()
        print(f"ready with {text!r}", flush=True)
        while event := events.next(None):
            notepad.handle(event)
            notepad.draw()
