"""The lines of a diff on which a decoy can stand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from crossjudge.rules.secrets import MASK
from crossjudge.state.diffs import FileDiff, Hunk

_CODE = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|cs|c|cc|[ch]pp|h|rb|php|dart|lua)$"
)
_STRING = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\])*\1""")
_COMMENT = re.compile(r"""^\s*(?:\*|--).*|(?:#|//|/\*|["'`]).*""")
_FENCES = ('"""', "'''", "`")
_LONGEST = 160
_REACH = 25


@dataclass(frozen=True)
class Line:
    number: int
    marker: str
    text: str
    # In a file that is not code, or in a comment or string of several lines.
    is_prose: bool

    @cached_property
    def code(self) -> str:
        """Without comments, and with each string emptied."""
        if self.is_prose or len(self.text) > _LONGEST:
            return ""
        return _COMMENT.sub("", _STRING.sub("§", self.text)).rstrip()

    @property
    def indent(self) -> int:
        text = self.text.expandtabs(8)
        return len(text) - len(text.lstrip())

    @property
    def is_quotable(self) -> bool:
        fits = len(self.text) <= _LONGEST and MASK not in self.text
        return fits and bool(re.search(r"\w\w", self.text))


@dataclass(frozen=True)
class Spot:
    """A line, among those on its side of its hunk."""

    file: FileDiff
    lines: Sequence[Line]
    index: int

    @property
    def line(self) -> Line:
        return self.lines[self.index]

    @property
    def place(self) -> tuple[str, int]:
        return self.file.path, self.line.number

    @property
    def above(self) -> Sequence[Line]:
        """Nearest first."""
        return self.lines[max(0, self.index - _REACH) : self.index][::-1]

    @property
    def below(self) -> Sequence[Line]:
        return self.lines[self.index + 1 : self.index + 1 + _REACH]

    def in_diff(self, markers: str) -> Iterator[str]:
        """The file's lines that have one of these markers, in any hunk."""
        return (each[1:] for hunk in self.file.hunks for each in hunk.lines if each[:1] in markers)


def spots(
    shown: Mapping[str, Sequence[Hunk]], files: Mapping[str, Sequence[FileDiff]]
) -> Iterator[Spot]:
    for path, hunks in shown.items():
        # Where patches follow one another, what is false after one may be true after the next.
        if len(sections := files.get(path, ())) != 1 or sections[0].submodule:
            continue
        for hunk in hunks:
            for start, markers, own in ((hunk.new_start, "+ ", "+ "), (hunk.old_start, "- ", "-")):
                side = [each.rstrip() or " " for each in hunk.lines if each[:1] in markers]
                texts = [each[1:] for each in side]
                prose = _prose(texts) if _CODE.search(path) else range(len(side))
                lines = [Line(start + n, s[0], texts[n], n in prose) for n, s in enumerate(side)]
                for index, line in enumerate(lines):
                    if line.marker in own and line.is_quotable:
                        yield Spot(sections[0], lines, index)


def _prose(texts: Sequence[str]) -> set[int]:
    """The lines of long strings and block comments. A hunk may begin inside one."""
    found: set[int] = set()
    closer, unsure_from = None, 0
    for index, text in enumerate(texts):
        if closer:
            found.add(index)
            closer, unsure_from = None if closer in text else closer, index
        elif fence := next((each for each in _FENCES if text.count(each) % 2), None):
            found.add(index)
            before, _, after = text.strip().partition(fence)
            lead = before.rstrip("rfbuRF ") or (texts[index - 1] if index else "")
            closer = fence if lead.endswith((*"=(,:", "return")) or after[:1].isalnum() else None
            if not closer:
                found.update(range(unsure_from, index))
                # A fence alone on its line could as well open a string as close one.
                closer = None if before or after else fence
                unsure_from = index
        elif text.lstrip().startswith("/*") and "*/" not in text:
            closer = "*/"
        elif text.endswith("*/") and "/*" not in text:
            found.update(range(unsure_from, index + 1))
            unsure_from = index
    return found
