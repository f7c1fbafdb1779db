"""Reading hunks, and holding them to their own counts."""

import re
from dataclasses import replace

from crossjudge.state.diffs import FileDiff, Hunk
from crossjudge.state.errors import UsageError

_MAKE_AGAIN = "Make the diff again with `git diff` or `diff -u`, and pass it unedited."

_RANGE = r"([0-9]{1,12})(?:,([0-9]{1,12}))?"
_HEADER = re.compile(rf"@@ -{_RANGE} \+{_RANGE} @@")
_RULER = re.compile(r"---$|-{8}")


class Cursor:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.at = 0

    @property
    def done(self) -> bool:
        return self.at >= len(self.lines)

    def peek(self, ahead: int = 0) -> str:
        """A line read as a header, where a CR means nothing. Empty past the end."""
        index = self.at + ahead
        return self.lines[index].rstrip("\r") if index < len(self.lines) else ""

    def take(self) -> str:
        line = self.peek()
        self.at += 1
        return line

    def since(self, start: int) -> tuple[str, ...]:
        return tuple(self.lines[start : self.at])

    def at_labels(self, ahead: int = 0) -> bool:
        return self.peek(ahead).startswith("--- ") and self.peek(ahead + 1).startswith("+++ ")

    def error(self, problem: str, cure: str = _MAKE_AGAIN, *, at: int | None = None) -> UsageError:
        line = (self.at if at is None else at) + 1
        return UsageError(f"Line {line:,} of the diff {problem}.", cure)


def with_hunks(file: FileDiff, cursor: Cursor) -> FileDiff:
    """Completes a file whose header has just been read."""
    header = cursor.since(file.start)
    hunks: list[Hunk] = []
    while cursor.peek().startswith("@@ "):
        start = cursor.at
        hunk = _read_hunk(cursor)
        if hunks and _swallowed_header(hunks[-1], hunk):
            raise cursor.error("starts a new file inside a hunk that is cut short", at=start - 2)
        hunks.append(hunk)
    _refuse_stray_changes(cursor)
    markers = "".join([line[0] for hunk in hunks for line in hunk.lines])
    return replace(
        file,
        header=header,
        hunks=tuple(hunks),
        added=markers.count("+"),
        removed=markers.count("-"),
        end=cursor.at,
    )


def _read_hunk(cursor: Cursor) -> Hunk:
    start = cursor.at
    header = cursor.lines[start]
    ranges = _HEADER.match(header)
    if not ranges:
        raise cursor.error("is not a valid hunk header")
    old_start, old_count, new_start, new_count = (int(number or 1) for number in ranges.groups())

    lines, at, old, new = cursor.lines, start + 1, old_count, new_count
    body = []
    while (old > 0 or new > 0) and at < len(lines):
        line = lines[at]
        marker = line[:1]
        if marker == "+":
            new -= 1
        elif marker == "-":
            old -= 1
        elif marker == " ":
            old, new = old - 1, new - 1
        elif line in ("", "\r"):
            # Editors and mail strip the space from a blank line of context.
            line = " " + line
            old, new = old - 1, new - 1
        elif marker != "\\":
            break
        body.append(line)
        at += 1
    if old or new:
        raise cursor.error(
            f"starts a hunk that is cut short or miscounted: it announces {old_count:,} old and "
            f"{new_count:,} new lines, and has {old_count - old:,} and {new_count - new:,}"
        )
    if at < len(lines) and lines[at].startswith("\\ "):
        body.append(lines[at])
        at += 1
    cursor.at = at
    return Hunk(old_start, old_count, new_start, new_count, tuple(body), header)


def _swallowed_header(hunk: Hunk, following: Hunk) -> bool:
    """A hunk that lacks one line on each side takes the next "---" and "+++" for its own."""
    ends_in_labels = [line[:4] for line in hunk.lines[-2:]] == ["--- ", "+++ "]
    return ends_in_labels and following.old_start < hunk.old_start + hunk.old_count - 1


def _refuse_stray_changes(cursor: Cursor) -> None:
    """Git skips changed lines past a hunk's count, which would leave them unreviewed."""
    ahead = 0
    while cursor.at + ahead < len(cursor.lines) and cursor.peek(ahead)[:1] in ("", " ", "\\"):
        ahead += 1
    line = cursor.peek(ahead)
    if not line.startswith(("+", "-")) or cursor.at_labels(ahead):
        return
    is_divider = line in ("-- ", "--") or (ahead > 0 and _RULER.match(line))
    if is_divider and not cursor.peek(ahead + 1).startswith(("+", "-")):
        return
    raise cursor.error("is a changed line that no hunk counts", at=cursor.at + ahead)
