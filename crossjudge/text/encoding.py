"""Turning bytes, as people save them, into text."""

import math
import re
from typing import NamedTuple

from crossjudge.state.errors import UsageError

UTF8 = "UTF-8"
UNMARKED = "UTF-16 or UTF-32 with no byte order mark"
SAVE_AS_UTF8 = "Save it as UTF-8."
# In these, ASCII stands for itself, so a line of bytes is a line of text.
BYTEWISE = {"utf_8": UTF8, "cp1252": "Windows-1252", "latin_1": "Latin-1"}

_WIDE = {"utf_16": "UTF-16", "utf_32": "UTF-32"}
_SPACED_BY_NULS = re.compile(r"(?:[\t\n\r -~]\0{1,3}){2,}")
_SAMPLE = 8000
_SURROGATE = re.compile("[\ud800-\udfff]")


class Decoded(NamedTuple):
    text: str
    # As a report names it.
    encoding: str
    has_mark: bool

    @property
    def is_wide(self) -> bool:
        return self.encoding in _WIDE.values()

    @property
    def normalized(self) -> str:
        """With each line ending as a line feed."""
        return self.text.replace("\r\n", "\n").replace("\r", "\n")

    def document(self, name: object) -> str:
        """For a file whose line endings carry no meaning, such as a config or a report."""
        if lacks_mark(self.text):
            raise UsageError(f"{name} is {UNMARKED}, or is cut short.", SAVE_AS_UTF8)
        return self.normalized


def decode(data: bytes, *, bytewise: bool = False) -> Decoded:
    """Never fails, and keeps the ASCII of any other encoding, such as Shift-JIS, readable."""
    from charset_normalizer import from_bytes

    names = BYTEWISE if bytewise else BYTEWISE | _WIDE
    # With no sample to score and no `coding:` line to trust, the first that fits wins. Either
    # would take some valid UTF-8 for Windows-1252.
    match = from_bytes(
        data,
        cp_isolation=list(names),
        threshold=math.inf,
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    assert match is not None, "Latin-1 fits any bytes"
    return Decoded(str(match), names[match.encoding], match.bom)


def lacks_mark(text: str) -> bool:
    """Whether much of a decoded text has NULs between its letters, as unmarked UTF-16 has."""
    sample = text[:_SAMPLE]
    return "\0" in sample and 3 * sum(map(len, _SPACED_BY_NULS.findall(sample))) > len(sample)


def split_lines(text: str) -> list[str]:
    """Lines as git counts them: only a line feed ends one."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
