"""Holding a quote, and the path and line that come with it, against its source."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple
from unicodedata import normalize

from crossjudge.state.findings import Draft, Grounded, SourceLine

Lines = Mapping[int, str]
Side = Literal["new", "old"]

# Anything shorter must be a whole line: ")" or "x" stands in almost any file.
_SHORTEST_FRAGMENT = 6
_EXCERPT_RADIUS = 2
_EXCERPT_WIDTH = 200

_SHORTEST_PHRASE = 8
# Quotation marks, Markdown's emphasis and table rules, and characters that take no room.
_IGNORED = re.compile(
    "[\"'`*|\u00ab\u00bb\u2018-\u201f\u2039\u203a\u00ad\u200b-\u200d\u2060\ufeff]"
)
_DASHES = re.compile("[\u2010-\u2015\u2212]")
# A hyphen between letters may be only the end of a printed line.
_HYPHEN = re.compile(r"(?<=[a-z])-\s*(?=[a-z])")
_ELLIPSIS_AT_EDGE = re.compile(r"^\s*(?:\.{3}|\[\.{3}\])|(?:\.{3}|\[\.{3}\])\s*$")


class FileText(NamedTuple):
    """What is known of one file: all of it, or only the lines that the diff shows."""

    new: Lines
    old: Lines
    removed: Collection[int]


def resolve_path(path: str, known: Collection[str]) -> str:
    """Undoes the prefixes that models copy from a diff's headers."""
    if path in known:
        return path
    path = path.strip().removeprefix("./")
    spellings = [path, path.removeprefix("a/"), path.removeprefix("b/"), path.lstrip("/")]
    spellings += [normalize(form, path) for form in ("NFC", "NFD")]
    return next((spelling for spelling in spellings if spelling in known), path)


def ground(draft: Draft, file: FileText | None) -> Grounded:
    """`file` is None if the path does not exist."""
    if file is None:
        return _ungrounded(draft, "no such file", {})
    if not draft.quote:
        if draft.line in file.new:
            return _placed(draft, draft.line, "new", file.new)
        if draft.line in file.removed:
            return _placed(draft, draft.line, "old", file.old)
        return _ungrounded(draft, "no such line", file.new)
    removals = [s for s in find_quote(draft.quote, file.old) if any(n in file.removed for n in s)]
    sides: list[tuple[Side, Lines, list[range]]] = [
        ("new", file.new, find_quote(draft.quote, file.new)),
        ("old", file.old, removals),
    ]
    for side, lines, spans in sides:
        if any(draft.line in span for span in spans):
            return _placed(draft, draft.line, side, lines)
    for side, lines, spans in sides:
        if len(spans) == 1:
            return _placed(draft, spans[0].start, side, lines)
        if spans:
            return _ungrounded(draft, f"the quote stands at {len(spans)} other lines", file.new)
    return _ungrounded(draft, "the quote is not in the file", file.new)


def is_quoted_from(quote: str | None, file: FileText) -> bool:
    return bool(quote and (find_quote(quote, file.new) or find_quote(quote, file.old)))


def find_quote(quote: str, lines: Lines) -> list[range]:
    """Where the quote stands. Spacing, backticks and a diff's markers do not matter."""
    source = [(number, text) for number in sorted(lines) if (text := _squeezed(lines[number]))]
    written = [text for line in quote.split("\n") if (text := _squeezed(line))]
    unfenced = [text for line in written if not line.startswith("```") if (text := line.strip("`"))]
    unmarked = [text for line in unfenced if (text := line[1:] if line[0] in "+-" else line)]
    for wanted in (written, unfenced, unmarked):
        if spans := _spans(wanted, source):
            return spans
    return []


def _spans(wanted: list[str], source: list[tuple[int, str]]) -> list[range]:
    if not wanted:
        return []
    fragment = sum(map(len, wanted)) >= _SHORTEST_FRAGMENT
    return [
        range(source[start][0], source[start + len(wanted) - 1][0] + 1)
        for start in range(len(source) - len(wanted) + 1)
        if all(
            piece in source[start + offset][1] if fragment else piece == source[start + offset][1]
            for offset, piece in enumerate(wanted)
        )
    ]


def _placed(draft: Draft, line: int, side: Side, lines: Lines) -> Grounded:
    code = _squeezed(lines[line])
    # Waiving one `except: pass` must not waive its twins in the same file.
    twins_above = sum(number < line and _squeezed(text) == code for number, text in lines.items())
    return Grounded(
        **draft.model_copy(update={"line": line}).model_dump(),
        grounded=True,
        grounding=f"moved from line {draft.line} to the quote" if line != draft.line else None,
        side=side,
        excerpt=_excerpt(lines, line),
        fingerprint=_fingerprint(draft.path, side, code, str(twins_above)),
    )


def _ungrounded(draft: Draft, why: str, lines: Lines) -> Grounded:
    return Grounded(
        **draft.model_dump(),
        grounded=False,
        grounding=why,
        excerpt=_excerpt(lines, draft.line) if draft.line in lines else (),
        fingerprint=_fingerprint(draft.path, "ungrounded", _squeezed(draft.quote or draft.title)),
    )


def _excerpt(lines: Lines, line: int) -> tuple[SourceLine, ...]:
    near = range(line - _EXCERPT_RADIUS, line + _EXCERPT_RADIUS + 1)
    return tuple(SourceLine(number=n, text=_clipped(lines[n])) for n in near if n in lines)


def _clipped(text: str) -> str:
    text = text.removesuffix("\r")
    return text if len(text) <= _EXCERPT_WIDTH else text[:_EXCERPT_WIDTH] + "…"


def _fingerprint(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


def _squeezed(text: str) -> str:
    return "".join(text.split())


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
