"""Syntax colours for a diff. Lines are read one by one, since a hunk can start inside a string."""

import time
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, String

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
