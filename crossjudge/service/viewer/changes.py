"""The diff that a run was about, exactly as its seats saw it."""

from collections.abc import Iterator

from crossjudge.graphs.records import start_of
from crossjudge.ledger.log import RunLog
from crossjudge.rules.diffs import parse_diff
from crossjudge.service.viewer.colouring import Colouring, Pieces
from crossjudge.state.base import Json
from crossjudge.state.diffs import FileDiff

MAX_DIFF_CHARACTERS = 2_000_000
# The marker, the line's number on the old and the new side, and its text.
Row = tuple[str, int | None, int | None, Pieces]


def change_of(log: RunLog) -> Json:
    given = start_of(log).input
    # A challenge's text is a diff if it has a change.
    diff = given.get("diff") or (given.get("change") and given.get("text")) or ""
    if len(diff) > MAX_DIFF_CHARACTERS:
        return {"files": [], "too_large": True}
    colouring = Colouring()
    return {"files": [_file(file, colouring) for file in parse_diff(diff)], "too_large": False}


def _file(file: FileDiff, colouring: Colouring) -> Json:
    facts = ("path", "old_path", "change", "added", "removed")
    return {**{name: getattr(file, name) for name in facts}, "rows": list(_rows(file, colouring))}


def _rows(file: FileDiff, colouring: Colouring) -> Iterator[Row]:
    for hunk in file.hunks:
        yield "@", None, None, [("", hunk.header)]
        old, new = hunk.old_start, hunk.new_start
        for line in hunk.lines:
            in_old, in_new = line[0] in " -", line[0] in " +"
            text = colouring.pieces(file.path, line[1:].removesuffix("\r"))
            yield line[0], old if in_old else None, new if in_new else None, text
            old, new = old + in_old, new + in_new
