"""What was read, by whom, and what was not."""

from collections.abc import Iterator

from crossjudge.nodes.blindspot.case import Blindspot
from crossjudge.rules.text import listed, split_lines
from crossjudge.state.blindspot import BlindspotState, FileCoverage
from crossjudge.state.report import Notice
from crossjudge.state.texts import Obstacle, Unread

_OBSTACLES: dict[Obstacle, tuple[str, str]] = {
    "unreadable": ("cannot be opened as a file", "Check its permissions, or --exclude it."),
    "too_large": ("over the size limit for one file", "If it is generated, --exclude it."),
    "overlong_line": (
        "a line is longer than a whole part",
        "If it is generated, --exclude it. Otherwise raise part_tokens.",
    ),
}


def coverage(case: Blindspot, state: BlindspotState) -> list[FileCoverage]:
    parts_of: dict[str, list[int]] = {path: [] for path in case.texts}
    for index, part in enumerate(case.parts):
        for path in part.lines:
            parts_of[path].append(index)

    def entry(path: str, text: str) -> FileCoverage:
        lines = len(split_lines(text))
        if path in case.split.overlong:
            return FileCoverage(path=path, status="partial", reason="overlong_line", lines=lines)
        read_by = tuple(
            seat.name
            for auditor, seat in case.auditors.items()
            if all(case.has_read(state, auditor, part) for part in parts_of[path])
        )
        if len(read_by) == len(case.auditors):
            return FileCoverage(path=path, status="reviewed", lines=lines, read_by=read_by)
        reason = "pending" if state.audits is None else "seat_failed"
        return FileCoverage(
            path=path, status="partial", reason=reason, lines=lines, read_by=read_by
        )

    entries = [entry(path, text) for path, text in case.texts.items()]
    entries += [FileCoverage(**dict(each), status="partial") for each in case.input.unread]
    entries += [FileCoverage(**dict(each), status="skipped") for each in case.input.skipped]
    return sorted(entries, key=lambda each: each.path)


def unread_files(case: Blindspot) -> Iterator[Notice]:
    """Those that no seat could be shown in full."""
    overlong = (Unread(path=path, reason="overlong_line") for path in sorted(case.split.overlong))
    unread = [*case.input.unread, *overlong]
    for obstacle, (why, cure) in _OBSTACLES.items():
        if paths := [each.path for each in unread if each.reason == obstacle]:
            message = f"Not read in full: {listed(paths)} ({why})."
            yield Notice(code="file_unread", message=message, cure=cure, degrades=True)
