"""A full screen that answers to single keys."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

_NAMED = {
    "\x1b[A": "up",
    "\x1b[B": "down",
    "\x1b[C": "right",
    "\x1b[D": "left",
    "\x1b": "escape",
    "\r": "enter",
    "\n": "enter",
    "\x7f": "backspace",
    "\x08": "backspace",
    "\x15": "clear",
    "\x04": "end",
}
_WINDOWS = {"H": "up", "P": "down", "M": "right", "K": "left"}
_PASTE_BEGINS, _PASTE_ENDS = "\x1b[200~", "\x1b[201~"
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

    def draw(self, lines: Sequence[str], *, cursor: bool = False) -> None:
        if self.plain:
            _write("\n" + "\n".join(lines))
        else:
            body = "\x1b[K\n".join(lines)
            _write(f"\x1b[?25l\x1b[H{body}\x1b[J" + "\x1b[?25h" * cursor)

    def key(self) -> str:
        """One character, or a key's name. It is "end" once the terminal is gone."""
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
        if not screen.plain:
            _write(_ENTER)
        stack.callback(_write, "\n" if screen.plain else _LEAVE)
        yield screen


def _write(text: str) -> None:
    with suppress(OSError):
        print(text, end="", file=sys.stderr, flush=True)


def _posix_keys() -> Iterator[str]:
    from codecs import getincrementaldecoder

    decoder = getincrementaldecoder("utf-8")("replace")
    with suppress(OSError):
        while typed := os.read(sys.stdin.fileno(), 65536):
            yield from _SEQUENCE.findall(decoder.decode(typed))


def _windows_keys() -> Iterator[str]:
    console = import_module("msvcrt")
    while (key := console.getwch()) != "\x03":
        yield _WINDOWS.get(console.getwch(), "") if key in "\x00\xe0" else key
