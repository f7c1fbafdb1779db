"""Grounding a quote in prose, where a sentence wraps and a reader cannot count lines."""

import re
from bisect import bisect_right
from itertools import accumulate

from crossjudge.state.findings import Draft, Grounded
from crossjudge.text.documents import whole_file
from crossjudge.text.quotes import ground

_SHORTEST_FRAGMENT = 4
# Spacing, emphasis and quotation marks: what a reader drops or adds in copying.
_DRESS = re.compile(r"[\s*_`\"'>\\\u2018\u2019\u201c\u201d]+")
_DASHES = re.compile("[\u2010-\u2014\u2212]")


class Prose:
    def __init__(self, text: str) -> None:
        self._file = whole_file(text)
        lines = [_bare(line) for line in self._file.new.values()]
        self._flow, self._ends = "".join(lines), list(accumulate(map(len, lines)))

    def ground(self, draft: Draft) -> Grounded:
        """Of several places that hold the quote, the nearest to the line given is taken."""
        if not (spans := self._spans(draft.quote or "")):
            return ground(draft, self._file)
        first, last = min(spans, key=lambda s: max(s[0] - draft.line, draft.line - s[1]))
        line = draft.line if first <= draft.line <= last else first
        placed = ground(draft.model_copy(update={"line": line, "quote": None}), self._file)
        moved = f"moved from line {draft.line} to the quote" if line != draft.line else None
        return placed.model_copy(update={"quote": draft.quote, "grounding": moved})

    def _spans(self, quote: str) -> list[tuple[int, int]]:
        wanted = _bare(quote).strip(".,;:…")
        if len(wanted) < _SHORTEST_FRAGMENT:
            return []
        return [
            (bisect_right(self._ends, m.start()) + 1, bisect_right(self._ends, m.end() - 1) + 1)
            for m in re.finditer(re.escape(wanted), self._flow)
        ]


def _bare(text: str) -> str:
    return _DASHES.sub("-", _DRESS.sub("", text)).casefold()
