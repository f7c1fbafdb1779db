"""Holding a finding against the source: the path, the line and the quote."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple
from unicodedata import normalize

from crossjudge.state.findings import Draft, Grounded, SourceLine

Lines = Mapping[int, str]
Side = Literal["new", "old"]

# Anything shorter must be a whole line: ")" or "x" stands in almost any file.
_SHORTEST_FRAGMENT = 6
_EXCERPT_RADIUS = 2
_EXCERPT_WIDTH = 200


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
