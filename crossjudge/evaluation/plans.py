"""Turning each case into the start of an ordinary review. Nothing here costs money or writes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from hashlib import sha256
from pathlib import Path

from crossjudge.api.resume import ON_RESUME
from crossjudge.config.options import RunOptions
from crossjudge.config.project import Project
from crossjudge.config.setup import Setup
from crossjudge.evaluation.models import Case
from crossjudge.evaluation.options import EvalOptions
from crossjudge.graphs.review import PROTOCOL
from crossjudge.nodes.review.case import Review
from crossjudge.nodes.review.intake import intake_for
from crossjudge.nodes.review.intake.changes import Change
from crossjudge.nodes.review.intake.estimates import check_size
from crossjudge.nodes.review.options import ReviewOptions
from crossjudge.providers.git import Revision
from crossjudge.providers.git.changes import resolve
from crossjudge.providers.git.repository import open_repository
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice
from crossjudge.state.runs import RunStart
from crossjudge.state.sources import Checkout, Source
from crossjudge.text.diffs import fits


@dataclass(frozen=True)
class Plan:
    case: Case
    start: RunStart
    review: Review
    unready: list[Notice]

    def key(self, repeat: int) -> str:
        """Stands for all that shapes the reviews' answers. Labels are no part of it, so they can
        be corrected for nothing, and neither is what `resume` may change."""
        start, checkout = self.start, self.review.input.checkout
        ignored = ("source", "checkout", "waivers", "fail_on")
        shaping = [
            repeat,
            start.protocol_version,
            start.templates,
            checkout and checkout.commit,
            {name: value for name, value in start.input.items() if name not in ignored},
            [seat.model_dump(mode="json", exclude=set(ON_RESUME)) for seat in start.seats],
        ]
        return sha256(json.dumps(shaping, sort_keys=True).encode()).hexdigest()[:20]

    def unread(self) -> Iterator[str]:
        """Why the panel would not see a known defect. Missing it would be no fault of theirs."""
        skipped = self.review.skipped
        if not self.review.parts:
            yield "Every file in its diff is binary or excluded."
        for defect in self.case.defects:
            if defect.places and all(place.path in skipped for place in defect.places):
                yield f"{defect.places[0].path}, which holds a known defect, is binary or excluded."


def plan(case: Case, options: EvalOptions) -> Plan:
    asked = ReviewOptions(**{each.name: getattr(options, each.name) for each in fields(RunOptions)})
    setup = Setup(PROTOCOL, asked)
    try:
        change = _change(case, setup.root)
    except UsageError as error:
        raise UsageError(f"Case {case.id}: {error.cause}", error.cure) from None
    if change.checkout:
        setup.project = _ProjectAt(change.checkout)
    intake = intake_for(setup, change, asked)
    review = Review(intake.start)
    try:
        if not options.force:
            check_size(review, intake.limits)
    except UsageError as error:
        raise UsageError(f"Case {case.id}: {error.cause}", "Pass --force, or drop it.") from None
    return Plan(case, intake.start, review, intake.unready)


def _change(case: Case, root: Path | None) -> Change:
    """The checkout is never matched to HEAD, which may hold the fix and its tests."""
    change = Change(case.diff.encode(), Source(kind="text", description="a labelled case"))
    if not change.files:
        raise UsageError("Its diff is empty.", "Give the change to review.")
    paths = {file.path for file in change.files}
    revision = None
    if case.commit:
        if not root:
            raise UsageError("It names a commit.", "Run this in the repository that has it.")
        commit = resolve(open_repository(root), case.commit)
        change.checkout = Checkout(root=str(root), commit=commit, apply_diff=False)
        revision = Revision(change.checkout, change.files)
        for file in change.files:
            edited = file.hunks and file.change != "deleted" and not file.submodule
            if edited and not fits(revision.read(file.path) or [], file, "new"):
                cause = f"{file.path} at {commit[:12]} is not what the diff leaves."
                raise UsageError(cause, "Name the commit that holds the change's result.")
    for place in (place for defect in case.defects for place in defect.places):
        if place.path not in paths and not (revision and revision.read(str(place.path))):
            cause = f"A defect is in {place.path}, which seats cannot see."
            raise UsageError(cause, "Write the path as the diff has it, without a/ or b/.")
    return change


class _ProjectAt(Project):
    """Today's config, with the conventions of the case's day: later ones may tell of its bug."""

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(Path(checkout.root), in_git=True)
        source = Source(kind="base", description="", base=checkout.commit)
        self._then = Project(self.folder, in_git=True, source=source)

    def read(self, path: Path, what: str, *, committed_only: bool = False) -> str | None:
        read = self._then.read if committed_only else super().read
        return read(path, what, committed_only=committed_only)
