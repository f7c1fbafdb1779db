"""A fix as a diff that gives nothing away: no comment, docstring or test of the fix's own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crossjudge.state.diffs import FileDiff, Hunk
from crossjudge.state.evaluation import Place

Code = Sequence[str | None]


class Cleaned(NamedTuple):
    text: str
    # Where its code changes.
    places: list[Place]
    changed_lines: int


def cleaned(file: FileDiff, old: Code, new: Code) -> Cleaned:
    """The new side stays as it is in the repository, so seats can read around it. The old side
    is shown nowhere else, and keeps only its code."""
    lines, places, changed, growth = [], [], 0, 0
    for hunk in file.hunks:
        if not (spans := list(_code_changes(hunk, old, new))):
            continue
        body = list(_body(hunk, old))
        count = sum(line[0] in " -" for line in body)
        start = hunk.new_start + (not hunk.new_count) - growth - (not count)
        lines += [f"@@ -{start},{count} +{hunk.new_start},{hunk.new_count} @@", *body]
        places += [Place(path=file.path, line=first, end_line=last) for first, last in spans]
        changed += sum(line[0] in "+-" for line in body)
        growth += hunk.new_count - count
    # A blob's id would lead to the fixed file.
    header = [line for line in file.header if not line.startswith("index ")]
    return Cleaned("\n".join([*header, *lines, ""]) if lines else "", places, changed)


def _body(hunk: Hunk, old: Code) -> Iterator[str]:
    number, dropped = hunk.old_start, False
    for line in hunk.lines:
        if line[0] == "-":
            code = old[number - 1]
            if not (dropped := code is None):
                yield f"-{code}"
        elif not (dropped and line[0] == "\\"):
            dropped = False
            yield line
        number += line[0] in " -"


def _code_changes(hunk: Hunk, old: Code, new: Code) -> Iterator[tuple[int, int]]:
    """The new side's first and last line for each run of changes that alters code."""
    before, after = hunk.old_start, hunk.new_start
    removed = added = 0
    for line in (*hunk.lines, " "):
        removed, added = removed + (line[0] == "-"), added + (line[0] == "+")
        if line[0] != " ":
            continue
        if _bare(old[before - 1 :][:removed]) != _bare(new[after - 1 :][:added]):
            # Code that is only missing lies between two lines.
            yield (after, after + added - 1) if added else (max(after - 1, 1), max(after, 1))
        before, after = before + removed + 1, after + added + 1
        removed = added = 0


def _bare(code: Code) -> list[str]:
    return [line.rstrip() for line in code if line and line.strip()]
