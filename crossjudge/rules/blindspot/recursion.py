"""Telling that a reviewer is blindspot, or would start it."""

import re
import unicodedata
from collections.abc import Iterable

_JOINED = r"blind[_-]?spot(?![a-z])"
_SPACED = r"blind[\s_-]{0,3}spot(?![a-z])"
_QUOTES = r"[`\"'*\[]{0,3}"
_PLUGIN = r"(?:[\w-]{1,64}:)?"
_VERB = r"\b(?:run|invok|call|us|launch|execut|start|trigger|load|delegat)(?:n?ing|e|es|s)?"
# "Look for blind spots" is a reviewer's daily work, so the word alone proves nothing.
_INVOCATIONS = re.compile(
    "|".join(
        (
            rf"(?:crossjudge|run\.py)[\s\\\"'`,._:]{{1,40}}a?{_SPACED}",
            rf"crossjudge import [\w ,]{{0,200}}{_JOINED}",
            rf"[/$@`]{_PLUGIN}{_JOINED}",
            rf"{_VERB}\s+(?:to\s+)?(?:the\s+)?{_QUOTES}{_PLUGIN}{_JOINED}",
            rf"{_SPACED}(?:-\w+)?{_QUOTES}\s+(?:skill|command|protocol|tool|reviewer)\b",
            rf"skill{_QUOTES}[\s(:=]{{1,5}}{_QUOTES}{_PLUGIN}{_JOINED}",
        )
    )
)
# Cyrillic and Greek letters, and digits, that pass for those of the word.
_LOOKALIKES = str.maketrans("\u0456\u03b9\u0455\u0440\u03c1\u043e\u03bf\u05010", "iisppoodo")


def is_blindspot(names: Iterable[str]) -> bool:
    return any("blindspot" in re.sub(r"[\W_]+", "", _plain(name)) for name in names)


def invocation(text: str) -> str | None:
    """The words by which the text starts blindspot."""
    plain = _plain(text)
    found = _INVOCATIONS.search(plain) if "spot" in plain else None
    return " ".join(found[0].split()) if found else None


def invokes(text: str, name: str) -> bool:
    """Whether the text starts the skill of that name."""
    word = re.escape(_plain(name.rpartition(":")[2])) + r"(?![\w-])"
    ways = (
        rf"(?<![\w/])/{_PLUGIN}{word}",
        rf"/{word}/skill\.md",
        rf"skill\({_QUOTES}{_PLUGIN}{word}",
        rf"(?<![\w-]){word}{_QUOTES}\s+skill\b",
    )
    return bool(re.search("|".join(ways), _plain(text)))


def _plain(text: str) -> str:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in letters if unicodedata.category(c) not in ("Cf", "Mn"))
        text = re.sub("[\u2010-\u2015]", "-", text)
    return text.casefold().translate(_LOOKALIKES)
