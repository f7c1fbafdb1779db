"""Running the user's panel over cases as ordinary reviews, and reading each as a trial.

The ledger is the only memory, so running again resumes.
"""

import asyncio
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from crossjudge.api.budgets import check_cost, cost_of
from crossjudge.api.resume import ON_RESUME
from crossjudge.api.runs import report_of
from crossjudge.config.ledgers import open_ledger
from crossjudge.config.options import RunOptions
from crossjudge.config.project import Project
from crossjudge.config.seats import check_priced
from crossjudge.config.setup import Setup
from crossjudge.engine.calls import Budget
from crossjudge.engine.seal import start_of
from crossjudge.evaluation.matchers import described_defect
from crossjudge.evaluation.models import Case, LeftOut, Sighting, Trial
from crossjudge.evaluation.options import EvalOptions
from crossjudge.graphs.review import PROTOCOL
from crossjudge.ledger.journal import Observer
from crossjudge.ledger.log import Attempt, RunLog
from crossjudge.ledger.lookup import Ledger
from crossjudge.ledger.usage import usage_of
from crossjudge.nodes.review.case import Review
from crossjudge.nodes.review.intake import intake_for
from crossjudge.nodes.review.intake.changes import Change
from crossjudge.nodes.review.intake.panel import check_size
from crossjudge.nodes.review.options import ReviewOptions
from crossjudge.providers.git.changes import resolve
from crossjudge.providers.git.repository import open_repository
from crossjudge.providers.git.revision import Revision
from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Finding
from crossjudge.state.report import Notice, Report
from crossjudge.state.runs import PassStart, RunStart
from crossjudge.state.sources import Checkout, Source
from crossjudge.text.diffs import fits
from crossjudge.text.similarity import described
from crossjudge.text.wording import plural

# The reviews' warnings that bear on how far the scores can be trusted.
_PASSED_ON = ("scripted", "single_family", "fallback")
_IN_DOUBT = Notice(
    code="call_in_doubt",
    message="Calls that were in flight at a stop may be paid twice. The costs count them once.",
)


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


class Results(NamedTuple):
    trials: list[Trial]
    left_out: list[LeftOut]
    warnings: list[Notice]


def plan_of(case: Case, options: EvalOptions) -> Plan:
    """The start of the case's review. It costs nothing, and writes nothing."""
    asked = ReviewOptions(**{each.name: getattr(options, each.name) for each in fields(RunOptions)})
    setup = Setup(PROTOCOL, asked)
    try:
        change = _change(case, setup.root)
    except UsageError as error:
        raise UsageError(f"Case {case.id}: {error.cause}", error.cure) from None
    if change.checkout:
        setup.project = _ProjectAt(change.checkout)
    start, unready = intake_for(setup, change, asked)
    review = Review(start)
    try:
        if not options.force:
            check_size(review, setup.settings.config.review)
    except UsageError as error:
        raise UsageError(f"Case {case.id}: {error.cause}", "Pass --force, or drop it.") from None
    return Plan(case, start, review, unready)


async def run_panel(cases: Sequence[Case], options: EvalOptions) -> Results:
    results, plans = Results([], [], []), []
    for each in (plan_of(case, options) for case in cases):
        if reason := next(each.unread(), None):
            results.left_out.append(LeftOut(id=each.case.id, reason=reason))
        else:
            plans.append(each)
    if plans:
        _check_whole(plans[0])
        with open_ledger(options.ledger, create=True, start=options.folder) as ledger:
            observer = options.observer or Observer()
            runs = await _review_all(ledger, plans, options.repeat, options.jobs, observer)
            for each in plans:
                keys = map(each.key, range(1, options.repeat + 1))
                results.trials.extend(_trials(ledger, each, [runs[key] for key in keys], results))
    return results


class _ProjectAt(Project):
    """Today's config, with the conventions of the case's day: later ones may tell of its bug."""

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(Path(checkout.root), in_git=True)
        source = Source(kind="base", description="", base=checkout.commit)
        self._then = Project(self.folder, in_git=True, source=source)

    def read(self, path: Path, what: str, *, committed_only: bool = False) -> str | None:
        read = self._then.read if committed_only else super().read
        return read(path, what, committed_only=committed_only)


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


def _check_whole(first: Plan) -> None:
    """A review would go on degraded. Here every case would be paid for, and none scored."""
    review = first.review
    if first.unready:
        raise UsageError("A seat cannot work.", "".join(f"\n  {each}" for each in first.unready))
    if not all(map(review.judges_of, review.input.finders)):
        cause = "No other family would judge this panel's findings."
        raise UsageError(cause, "Add a seat of another family, or pass --single-family.")
    check_priced(first.start.seats, first.start.budget)


async def _review_all(
    ledger: Ledger, plans: Sequence[Plan], repeats: int, jobs: int, observer: Observer
) -> dict[str, str]:
    """The run for each key. Cases go in order, so a budget that ends early leaves whole ones."""
    # It loads LangGraph, which a dry run does not need.
    from crossjudge.graphs.runner import resume_run, start_run

    starts = {
        (key := plan.key(repeat)): _titled(plan, key)
        for plan in plans
        for repeat in range(1, repeats + 1)
    }
    runs = _earlier_runs(ledger, starts)
    paid: list[Attempt] = []
    cost = sum((cost_of(ledger.store, starts[key]) for key in starts.keys() - runs), Decimal())
    for key, run in runs.items():
        log = ledger.log(run)
        paid += log.attempts("model")
        if log.seal and not _gaps(report_of(log)):
            del starts[key]
        else:
            cost += cost_of(ledger.store, start_of(log), starts[key], log)
    if done := len(runs.keys() - starts.keys()):
        message = f"{plural(done, 'finished review')} will be read from the ledger, at no cost."
        cure = "To measure afresh, name another --ledger."
        observer.notice(Notice(code="already_reviewed", message=message, cure=cure))
    budget, waiting = Budget(plans[0].start.budget, paid), iter(starts.items())
    check_cost(cost, budget)
    observer.expect(len(starts))

    async def work() -> None:
        for key, start in waiting:
            if key in runs:
                again = PassStart(**{name: getattr(start, name) for name in PassStart.model_fields})
                await resume_run(ledger.store, runs[key], again, observer, budget)
            else:
                runs[key] = (await start_run(ledger.store, start, observer, budget)).run

    workers = [asyncio.create_task(work()) for _ in range(jobs)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)
    return runs


def _titled(plan: Plan, key: str) -> RunStart:
    name = "".join(letter for letter in plan.case.id if letter.isprintable())
    return plan.start.model_copy(update={"title": f"eval {key} {name[:60]}"})


def _earlier_runs(ledger: Ledger, starts: Mapping[str, RunStart]) -> dict[str, str]:
    """An imported run's answers are someone else's word."""
    runs: dict[str, str] = {}
    for ends in ledger.store.runs():
        match str(ends.start and ends.start.title).split(" ")[:2]:
            case ["eval", key] if key in starts and not ledger.is_imported(ends.first.run):
                runs.setdefault(key, ends.first.run)
    return runs


def _trials(ledger: Ledger, plan: Plan, runs: Sequence[str], results: Results) -> Iterator[Trial]:
    """All of a case's repeats or none, so that the repeats cover the same cases."""
    logs = [ledger.log(run) for run in runs]
    reports = [report_of(log) for log in logs]
    if failed := [report for report in reports if _gaps(report)]:
        reason = " ".join(map(str, _gaps(failed[0])[:2]))
        results.left_out.append(LeftOut(id=plan.case.id, run=failed[0].run, reason=reason))
        return
    for repeat, (log, report) in enumerate(zip(logs, reports, strict=True), 1):
        results.warnings.extend(each for each in report.warnings if each.code in _PASSED_ON)
        if any(each.code == _IN_DOUBT.code for each in report.warnings):
            results.warnings.append(_IN_DOUBT)
        yield _trial_of(plan, repeat, log, report)


def _trial_of(plan: Plan, repeat: int, log: RunLog, report: Report) -> Trial:
    reviewers = _reviewers_of(plan.review)
    calls = list(log.attempts("model"))
    finding = [call for call in calls if call.asked.stage == "r1"]
    judging = [call for call in calls if call.asked.stage != "r1"]
    sightings, costs = {}, {}
    for name in dict.fromkeys(reviewers.values()):
        own = [each for each in report.findings if reviewers.get(each.origin) == name]
        sightings[name] = tuple(_sightings(plan, own))
        costs[name] = usage_of(call for call in finding if reviewers[call.seat] == name).cost_usd
    return Trial(
        id=plan.case.id,
        defects=plan.case.defects,
        repeat=repeat,
        run=report.run,
        reviewers=dict(sightings),
        cost_usd=costs,
        examined=True,
        examination_cost_usd=usage_of(judging).cost_usd,
    )


def _sightings(plan: Plan, findings: Sequence[Finding]) -> Iterator[Sighting]:
    """What two of a family's finders both saw is one finding, as the report shows it."""
    shown: set[str] = set()
    for finding in sorted(findings, key=lambda each: each.status != "confirmed"):
        if shown.isdisjoint(finding.same_as):
            shown.add(finding.id)
            group = [finding, *(each for each in findings if each.id in finding.same_as)]
            defects = (described_defect(f, plan.case.defects, plan.review.files) for f in group)
            yield Sighting(
                text=described(finding)[:10_000],
                matches=tuple(str(defect.id) for defect in defects if defect)[:1],
                path=finding.path,
                line=finding.line,
                status=finding.status,
            )


def _gaps(report: Report) -> list[Notice]:
    """A judge that abstains has answered, and its finding simply is not confirmed."""
    found = [each for each in report.warnings if each.degrades]
    if not report.complete and not found:
        return [Notice(code="unfinished", message="The review did not reach its end.")]
    return [each for each in found if each.code != "undecided"]


def _reviewers_of(review: Review) -> dict[str, str]:
    """For each finder's seat, its family. In a panel of one family, each seat stands alone."""
    seats = [review.seats[finder.seat] for finder in review.input.finders]
    return {seat.name: seat.name if review.input.single_family else seat.family for seat in seats}
