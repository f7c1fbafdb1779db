"""A full screen that answers to single keys. Importing it loads prompt-toolkit."""

import asyncio
import os
import re
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output
from rich.cells import cell_len, chop_cells

from crossjudge.config.sync import blocking

_NAMES = {
    Keys.Up: "up",
    Keys.Down: "down",
    Keys.Right: "right",
    Keys.Left: "left",
    Keys.PageUp: "page up",
    Keys.PageDown: "page down",
    Keys.Escape: "escape",
    Keys.Enter: "enter",
    Keys.ControlJ: "enter",
    Keys.Backspace: "backspace",
    Keys.ControlU: "clear",
    Keys.ControlD: "end",
    Keys.BracketedPaste: "paste",
}
_COLOUR, _RESET = re.compile(r"\x1b\[[\d;]*m"), "\x1b[0m"
# After this much silence, a lone Escape is the key and not the start of a sequence.
_QUIET_SECONDS = 0.1


class Screen:
    def __init__(self) -> None:
        self.plain = os.environ.get("TERM") == "dumb"
        # The text of the last "paste".
        self.pasted = ""
        self._input, self._output = create_input(sys.stdin), create_output(sys.stderr)
        self._presses: deque[KeyPress] = deque()

    @property
    def rows(self) -> int:
        return max(12, self._output.get_size().rows)

    @property
    def columns(self) -> int:
        return max(20, self._output.get_size().columns)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """The terminal is left as it was found, however the block ends."""
        output = self._output
        with self._input.raw_mode():
            try:
                if not self.plain:
                    output.enter_alternate_screen()
                    output.disable_autowrap()
                    output.enable_bracketed_paste()
                yield
            finally:
                if self.plain:
                    output.write("\n")
                else:
                    output.disable_bracketed_paste()
                    output.enable_autowrap()
                    output.show_cursor()
                    output.quit_alternate_screen()
                self._flush()

    def draw(self, lines: Sequence[str], *, cursor: bool = False) -> None:
        """The lines may hold colours, so outside text in them must be escaped already."""
        output = self._output
        if self.plain:
            output.write_raw("\n" + "\n".join(lines))
        else:
            output.hide_cursor()
            for row, line in enumerate(lines):
                output.cursor_goto(row + 1, 1)
                output.erase_end_of_line()
                output.write_raw(line)
            output.erase_down()
            if cursor:
                output.show_cursor()
        self._flush()

    def key(self) -> str:
        """A character or a key's name. "end" once the terminal is gone, "" for any other key."""
        if not self._presses:
            blocking(self._wait)()
        if not self._presses:
            return "end" if self._input.closed else "resized"
        press = self._presses.popleft()
        if press.key is Keys.ControlC:
            raise KeyboardInterrupt
        if press.key is Keys.BracketedPaste:
            self.pasted = press.data
        return _NAMES.get(press.key, "") if isinstance(press.key, Keys) else press.key

    async def _wait(self) -> None:
        """Until a key comes, the size changes or the terminal goes."""
        size, ready = self._output.get_size(), asyncio.Event()
        with self._input.attach(ready.set):
            while not (self._presses or self._input.closed) and size == self._output.get_size():
                try:
                    async with asyncio.timeout(_QUIET_SECONDS):
                        await ready.wait()
                except TimeoutError:
                    self._presses += self._input.flush_keys()
                else:
                    ready.clear()
                    self._presses += _known(self._input.read_keys())

    def _flush(self) -> None:
        with suppress(OSError):
            self._output.flush()


def folded(line: str, columns: int) -> list[str]:
    """The screen does not wrap, and the end of a line of code may be the part that matters."""
    plain = _COLOUR.sub("", line)
    if cell_len(plain) < columns:
        return [line]
    indent = " " * min(plain.find("│") + 2 if "│" in plain[:16] else 4, columns // 2)
    first = chop_cells(plain, columns - 1)[0]
    rest = chop_cells(plain[len(first) :], columns - 1 - len(indent))
    colour = found[0] if (found := _COLOUR.search(line)) and line.endswith(_RESET) else ""
    pieces = (first, *(indent + piece for piece in rest))
    return [colour + piece + _RESET * bool(colour) for piece in pieces]


def clipped(text: str, columns: int) -> str:
    return text if cell_len(text) <= columns else chop_cells(text, columns - 1)[0] + "…"


def _known(presses: list[KeyPress]) -> list[KeyPress]:
    """A sequence that prompt-toolkit lacks comes as single characters, which must not decide."""
    for at, (press, following) in enumerate(pairwise(presses)):
        if press.key is Keys.Escape and following.key in ("[", "O"):
            return presses[:at]
    return presses
