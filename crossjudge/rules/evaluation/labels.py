"""Telling which known defect a finding describes."""

from collections.abc import Sequence

from crossjudge.rules.matching import SAME_AS_LABEL, described, likeness, wording
from crossjudge.state.diffs import FileDiff
from crossjudge.state.evaluation import Defect, Place
from crossjudge.state.findings import Grounded

NEAR_LINES = 2


def described_defect(
    finding: Grounded, defects: Sequence[Defect], files: Sequence[FileDiff]
) -> Defect | None:
    """At most one, so that no finding earns two defects by standing between them."""
    file = next((file for file in files if file.path == finding.path), None)
    line = new_line(file, finding.line) if file and finding.side == "old" else finding.line
    said, fits = wording(described(finding)), []
    for index, defect in enumerate(defects):
        here = [place for place in defect.places if place.path == finding.path]
        if defect.places and not here:
            continue
        alike = likeness(said, wording(defect.text or ""))
        away = min((_distance(place, line) for place in here), default=NEAR_LINES + 1)
        reads_alike = alike >= SAME_AS_LABEL
        if away <= NEAR_LINES or reads_alike:
            fits.append((away > NEAR_LINES, not reads_alike, away, -alike, index))
    return defects[min(fits)[-1]] if fits else None


def new_line(file: FileDiff, old: int) -> int:
    """Where a line that the change removes would stand in the new file."""
    for hunk in file.hunks:
        before, after = hunk.old_start, hunk.new_start
        for line in hunk.lines:
            if before == old and line[0] in " -":
                return after
            before, after = before + (line[0] in " -"), after + (line[0] in " +")
    return old


def _distance(place: Place, line: int) -> int:
    if place.line is None:
        return NEAR_LINES + 1
    return max(place.line - line, line - (place.end_line or place.line), 0)
