"""Finding a quote in prose, whatever became of its spacing, quotation marks and line breaks."""

import re
import unicodedata
from functools import lru_cache

_SHORTEST_PHRASE = 8
# Quotation marks, Markdown's emphasis and table rules, and characters that take no room.
_IGNORED = re.compile(
    "[\"'`*|\u00ab\u00bb\u2018-\u201f\u2039\u203a\u00ad\u200b-\u200d\u2060\ufeff]"
)
_DASHES = re.compile("[\u2010-\u2015\u2212]")
# A hyphen between letters may be only the end of a printed line.
_HYPHEN = re.compile(r"(?<=[a-z])-\s*(?=[a-z])")
_ELLIPSIS_AT_EDGE = re.compile(r"^\s*(?:\.{3}|\[\.{3}\])|(?:\.{3}|\[\.{3}\])\s*$")


def is_quoted_in(quote: str, source: str) -> bool:
    """Never across an ellipsis, nor into part of a word or number: 100 is not in 1,000."""
    wanted = "".join(_ELLIPSIS_AT_EDGE.sub("", _plain(quote)).split()).rstrip(".,;:")
    text, squeezed, offsets = _prepared(source)
    if len(wanted) < _SHORTEST_PHRASE and not re.search(r"\d", wanted):
        return bool(wanted) and wanted in ("".join(line.split()) for line in text.split("\n"))
    start = squeezed.find(wanted)
    while start >= 0:
        first, last = offsets[start], offsets[start + len(wanted) - 1]
        is_whole = not _runs_on(text, first - 1, -1) and not _runs_on(text, last + 1, 1)
        if is_whole and _numbers(text[first : last + 1]) == _numbers(_plain(quote)):
            return True
        start = squeezed.find(wanted, start + 1)
    return False


def _numbers(text: str) -> list[str]:
    """Spacing matters between digits, unless it groups thousands: 1 and 2 do not make 12."""
    return re.findall(r"\d+", re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", text))


def _runs_on(text: str, beyond: int, step: int) -> bool:
    """Whether the word or number at the quote's edge goes on at `beyond`."""

    def at(index: int) -> str:
        return text[index] if 0 <= index < len(text) else " "

    edge, next_one = at(beyond - step), at(beyond)
    if edge.isdigit() and next_one in ".," and at(beyond + step).isdigit():
        return True
    if edge.isdigit() and step < 0 and next_one == "-" and not at(beyond - 1).isalnum():
        return True
    return all(each.isascii() and each.isalnum() for each in (edge, next_one))


@lru_cache(maxsize=16)
def _prepared(source: str) -> tuple[str, str, list[int]]:
    text = _plain(source)
    offsets = [index for index, character in enumerate(text) if not character.isspace()]
    return text, "".join(text.split()), offsets


def _plain(text: str) -> str:
    text = _DASHES.sub("-", unicodedata.normalize("NFKC", text).casefold())
    return _HYPHEN.sub("", _IGNORED.sub(lambda mark: " " if mark[0] == "|" else "", text))
