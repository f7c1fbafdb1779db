"""A full screen that answers to single keys."""

import os
import re
import select
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from rich.cells import cell_len, chop_cells

_NAMED = {
    "\x1b[A": "up",
    "\x1b[B": "down",
    "\x1b[C": "right",
    "\x1b[D": "left",
    "\x1b[5~": "page up",
    "\x1b[6~": "page down",
    "\x1b": "escape",
    "\r": "enter",
    "\n": "enter",
    "\x7f": "backspace",
    "\x08": "backspace",
    "\x15": "clear",
    "\x04": "end",
}
_WINDOWS = {"H": "up", "P": "down", "M": "right", "K": "left", "I": "page up", "Q": "page down"}
_COLOUR, _RESET = re.compile(r"\x1b\[[\d;]*m"), "\x1b[0m"
_PASTE_BEGINS, _PASTE_ENDS = "\x1b[200~", "\x1b[201~"
_RESIZE_SECONDS = 0.2
_SEQUENCE = re.compile(r"\x1b[\[O][ -?]*[@-~]|.", re.DOTALL)
# The alternate screen, no line wrapping, and pasted text marked as such.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?7l\x1b[?2004h", "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"


def has_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


class Screen:
    def __init__(self) -> None:
        self.plain = os.environ.get("TERM") == "dumb"
        # Whether the last key was part of pasted text.
        self.pasting = False
        self._keys = _windows_keys() if sys.platform == "win32" else _posix_keys()

    @property
    def rows(self) -> int:
        return max(12, os.get_terminal_size(sys.stderr.fileno()).lines or 24)

    @property
    def columns(self) -> int:
        return max(20, os.get_terminal_size(sys.stderr.fileno()).columns or 100)

    def draw(self, lines: Sequence[str], *, cursor: bool = False) -> None:
        if self.plain:
            _write("\n" + "\n".join(lines))
        else:
            body = "\x1b[K\n".join(lines)
            _write(f"\x1b[?25l\x1b[H{body}\x1b[J" + "\x1b[?25h" * cursor)

    def key(self) -> str:
        """One character, a key's name, "resized", or "end" once the terminal is gone."""
        for key in self._keys:
            if key not in (_PASTE_BEGINS, _PASTE_ENDS):
                return _NAMED.get(key.replace("\x1bO", "\x1b["), key)
            self.pasting = key == _PASTE_BEGINS
        self.pasting = False
        return "end"


@contextmanager
def full_screen() -> Iterator[Screen]:
    screen = Screen()
    with ExitStack() as stack:
        if sys.platform != "win32":
            import termios
            import tty

            saved = termios.tcgetattr(sys.stdin)
            stack.enter_context(suppress(termios.error))
            stack.callback(termios.tcsetattr, sys.stdin, termios.TCSANOW, saved)
            tty.setcbreak(sys.stdin, termios.TCSANOW)
            # Ctrl-Z would leave the shell on this screen, without its cursor.
            mode = termios.tcgetattr(sys.stdin)
            mode[tty.CC][termios.VSUSP] = os.fpathconf(sys.stdin.fileno(), "PC_VDISABLE")
            termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
        if not screen.plain:
            _write(_ENTER)
        stack.callback(_write, "\n" if screen.plain else _LEAVE)
        yield screen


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


def _write(text: str) -> None:
    with suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)


def _posix_keys() -> Iterator[str]:
    from codecs import getincrementaldecoder

    decoder = getincrementaldecoder("utf-8")("replace")
    with suppress(OSError):
        size = os.get_terminal_size(sys.stderr.fileno())
        while True:
            if select.select([sys.stdin], [], [], _RESIZE_SECONDS)[0]:
                if not (typed := os.read(sys.stdin.fileno(), 65536)):
                    return
                yield from _SEQUENCE.findall(decoder.decode(typed))
            elif size != (size := os.get_terminal_size(sys.stderr.fileno())):
                yield "resized"


def _windows_keys() -> Iterator[str]:
    console = import_module("msvcrt")
    while (key := console.getwch()) != "\x03":
        yield _WINDOWS.get(console.getwch(), "") if key in "\x00\xe0" else key
