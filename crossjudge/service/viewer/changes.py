"""The diff that a run was about, exactly as its seats saw it, with syntax colours.

Lines are coloured one by one, since a hunk can start inside a string.
"""

import time
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from crossjudge.engine.seal import start_of
from crossjudge.ledger.log import RunLog
from crossjudge.state.base import Json
from crossjudge.state.diffs import FileDiff
from crossjudge.text.diffs import parse_diff

# Each piece of a line, after its class in the stylesheet or "".
Pieces = list[tuple[str, str]]

_CLASSES = (
    (Comment, "remark"),
    (String, "string"),
    (Number, "literal"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "defined"),
    (Name.Class, "defined"),
)
# Past either limit, text stays plain.
_LONGEST_LINE, _MOST_SECONDS = 300, 0.5

MAX_DIFF_CHARACTERS = 2_000_000
# The marker, the line's number on the old and the new side, and its text.
Row = tuple[str, int | None, int | None, Pieces]


class Colouring:
    def __init__(self) -> None:
        self._deadline = time.thread_time() + _MOST_SECONDS
        self._lexers: dict[str, Lexer | None] = {}

    def pieces(self, path: str, text: str) -> Pieces:
        affordable = len(text) <= _LONGEST_LINE and time.thread_time() < self._deadline
        if not (lexer := affordable and self._lexer(path)):
            return [("", text)]
        pieces: Pieces = []
        tokens: Iterable[tuple[int, Any, str]] = lexer.get_tokens_unprocessed(f"{text}\n")
        for _, token, piece in tokens:
            kind = next((name for family, name in _CLASSES if token in family), "")
            before = pieces.pop()[1] if pieces and pieces[-1][0] == kind else ""
            pieces.append((kind, before + piece))
        # Some lexers drop or change characters, and the page must show what the seats saw.
        if "".join(piece for _, piece in pieces) != f"{text}\n":
            return [("", text)]
        return [(kind, piece.removesuffix("\n")) for kind, piece in pieces]

    def _lexer(self, path: str) -> Lexer | None:
        if path not in self._lexers:
            found = find_lexer_class_for_filename(PurePosixPath(path).name)
            self._lexers[path] = found() if found else None
        return self._lexers[path]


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
