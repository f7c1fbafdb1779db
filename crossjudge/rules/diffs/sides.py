"""A file before and after its hunks."""

from crossjudge.rules.secrets import MASK
from crossjudge.state.diffs import FileDiff, Hunk, Side


def old_lines(file: FileDiff) -> dict[int, str]:
    return _numbered(file, "old")


def new_lines(file: FileDiff) -> dict[int, str]:
    return _numbered(file, "new")


def apply_hunks(before: list[str], file: FileDiff, reverse: bool = False) -> list[str]:
    """Goes by line numbers and compares nothing, since the diff may have been masked."""
    source: Side = "new" if reverse else "old"
    target: Side = "old" if reverse else "new"
    after: list[str] = []
    kept = 0
    for hunk in sorted(file.hunks, key=lambda hunk: _span(hunk, source)):
        start, end = _span(hunk, source)
        after += before[kept:start]
        after += _texts(hunk, target)
        kept = end
    return after + before[kept:]


def fits(lines: list[str], file: FileDiff, side: Side) -> bool:
    """Whether that side's lines stand where the hunks say."""
    for hunk in file.hunks:
        start, end = _span(hunk, side)
        if end > len(lines) or not all(map(_same, lines[start:end], _texts(hunk, side))):
            return False
    return True


def _same(line: str, shown: str) -> bool:
    line, shown = (text.removeprefix("\ufeff").removesuffix("\r") for text in (line, shown))
    if MASK in shown:
        pieces = shown.split(MASK)
        return line.startswith(pieces[0]) and line.endswith(pieces[-1])
    return line == shown


def _numbered(file: FileDiff, side: Side) -> dict[int, str]:
    return {
        number: text
        for hunk in file.hunks
        for number, text in enumerate(_texts(hunk, side), _span(hunk, side)[0] + 1)
    }


def _texts(hunk: Hunk, side: Side) -> list[str]:
    markers = (" ", "-" if side == "old" else "+")
    return [line[1:] for line in hunk.lines if line.startswith(markers)]


def _span(hunk: Hunk, side: Side) -> tuple[int, int]:
    """Zero-based and half-open. An empty side names the line before it."""
    start, count = (
        (hunk.old_start, hunk.old_count) if side == "old" else (hunk.new_start, hunk.new_count)
    )
    first = max(start - 1, 0) if count else start
    return first, first + count
