"""What a review did not check. A run is complete only on evidence that each piece was done."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crossjudge.nodes.notices import NEVER_ASKED, failed_seats, one_family
from crossjudge.nodes.review.case import Review
from crossjudge.rules.text import listed, plural
from crossjudge.state.calls import Failure
from crossjudge.state.diffs import FileDiff
from crossjudge.state.report import Notice
from crossjudge.state.review import Coverage, Finder, JudgeSummary, ReviewState

_TOO_LONG = "a line is longer than a seat can read"
_NO_CONTENT = "the diff leaves out its contents, and it may be source"


def coverage(review: Review, state: ReviewState) -> list[Coverage]:
    readers = _readers(review)
    unread_by = [
        {review.family(finder) for finder in readers}
        - {review.family(finder) for finder in readers if _has_read(review, state, finder, part)}
        for part in range(len(review.parts))
    ]

    def entry(file: FileDiff) -> Coverage:
        parts = review.parts_of.get(file.path, [])
        families = sorted({family for part in parts for family in unread_by[part]})
        reason = _unreadable(review, file)
        reason = reason or (f"not read by {listed(families)}" if families else None)
        status = "partial" if reason else "reviewed"
        if file.path in review.skipped:
            status, reason = "skipped", review.skipped[file.path]
        elif file.submodule and not reason:
            reason = "a submodule: its commits were shown, but its contents were not read"
        searches = [state.discoveries.get(review.branch(f.name, n)) for f in readers for n in parts]
        return Coverage.model_validate(
            {"path": file.path, "added": file.added, "removed": file.removed}
            | {"status": status, "reason": reason}
            | {"reused": bool(searches) and all(each and each.reused for each in searches)}
        )

    return [entry(file) for file in review.files]


def subject_read(review: Review, state: ReviewState) -> bool:
    """Whether one seat, at least, read all that there was to read."""
    if any(_unreadable(review, file) for file in review.files):
        return False
    return not review.parts or any(
        all(_has_read(review, state, finder, part) for part in range(len(review.parts)))
        for finder in _readers(review)
    )


def gaps(review: Review, state: ReviewState, judges: Sequence[JudgeSummary]) -> Iterator[Notice]:
    """Stages that a paused run has not reached are not reported as having failed."""
    yield from _unread_files(review)
    yield from _unchecked_finders(review)
    if state.ids is not None:
        failures = [
            (
                finder.seat,
                found.failure if (found := state.discoveries.get(branch)) else NEVER_ASKED,
            )
            for branch, (finder, _) in review.searches.items()
        ]
        yield from failed_seats("r1", failures)
    if state.tallies is not None:
        yield from _unruled(review, state, "r2", review.input.judges)
    if state.statuses is not None:
        strict = [judge.seat for judge in judges if judge.needs_strict_pass]
        yield from _unruled(review, state, "escalate", strict)


def _unread_files(review: Review) -> Iterator[Notice]:
    cures = {
        _TOO_LONG: "Exclude the file if it is generated, or use seats with a larger context.",
        _NO_CONTENT: "Review it from the repository, make the diff with --text, or exclude it.",
    }
    for reason, cure in cures.items():
        if paths := [file.path for file in review.files if _unreadable(review, file) == reason]:
            message = f"Not read in full: {listed(paths)} ({reason})."
            yield Notice(code="file_unread", message=message, cure=cure, degrades=True)


def _unchecked_finders(review: Review) -> Iterator[Notice]:
    finders = review.input.finders if review.parts else ()
    if alone := list(dict.fromkeys(f.seat for f in finders if not review.judges_of(f))):
        yield one_family(listed(alone))


def _unruled(
    review: Review, state: ReviewState, stage: str, judges: Sequence[str]
) -> Iterator[Notice]:
    failures: list[tuple[str, Failure | None]] = []
    missing: dict[str, Counter[str]] = {}
    for branch, (judge, part) in review.hearings.items():
        ruling = (state.rulings if stage == "r2" else state.strict_rulings).get(branch)
        due = set(review.docket(state, judge, part)) if judge in judges else set()
        if stage != "r2":
            due &= set(state.rulings[branch].verdicts if branch in state.rulings else ())
        lacking = Counter(
            finding=len(due - set(ruling.verdicts if ruling else ())),
            decoy=sum(not each.verdict for each in ruling.decoys.values()) if ruling else 0,
        )
        if not lacking.total():
            continue
        if failure := ruling.failure if ruling else NEVER_ASKED:
            failures.append((judge, failure))
        else:
            missing[judge] = missing.get(judge, Counter()) + lacking
    yield from failed_seats(stage, failures)
    for judge, counts in missing.items():
        what = " and ".join(plural(count, noun) for noun, count in counts.items())
        yield Notice(
            code="verdict_missing",
            message=f"Seat {judge} gave no usable verdict on {what} in {stage},"
            " though it was asked again.",
            cure="Resume the run to ask once more, or fork it from r2 with another judge.",
            seat=judge,
            degrades=True,
        )


def _unreadable(review: Review, file: FileDiff) -> str | None:
    if file.path in review.skipped:
        return None
    if file.binary or file.unread:
        return _NO_CONTENT
    return _TOO_LONG if file.path in review.split.overlong else None


def _readers(review: Review) -> list[Finder]:
    return [finder for finder in review.input.finders if review.seats[finder.seat].is_reader]


def _has_read(review: Review, state: ReviewState, finder: Finder, part: int) -> bool:
    discovery = state.discoveries.get(review.branch(finder.name, part))
    return discovery is not None and discovery.failure is None
