"""Running the user's panel over cases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crossjudge.api.evaluation.options import EvalOptions
from crossjudge.api.evaluation.planning import Plan, plan
from crossjudge.api.evaluation.reviewing import review_all
from crossjudge.api.evaluation.trials import gaps, trial_of
from crossjudge.api.ledgers import Ledger, open_ledger
from crossjudge.api.seating import check_priced
from crossjudge.graphs.observer import Observer
from crossjudge.graphs.records import sealed_report
from crossjudge.state.errors import UsageError
from crossjudge.state.evaluation import Case, LeftOut, Trial
from crossjudge.state.report import Notice

# The reviews' warnings that bear on how far the scores can be trusted.
_PASSED_ON = ("scripted", "single_family", "fallback")
_IN_DOUBT = Notice(
    code="call_in_doubt",
    message="Calls that were in flight at a stop may be paid twice. The costs count them once.",
)


class Results(NamedTuple):
    trials: list[Trial]
    left_out: list[LeftOut]
    warnings: list[Notice]


async def run_panel(cases: Sequence[Case], options: EvalOptions) -> Results:
    results, plans = Results([], [], []), []
    for each in (plan(case, options) for case in cases):
        if reason := next(each.unread(), None):
            results.left_out.append(LeftOut(id=each.case.id, reason=reason))
        else:
            plans.append(each)
    if plans:
        _check_whole(plans[0])
        with open_ledger(options.ledger, create=True, start=options.folder) as ledger:
            observer = options.observer or Observer()
            runs = await review_all(ledger, plans, options.repeat, options.jobs, observer)
            for each in plans:
                keys = map(each.key, range(1, options.repeat + 1))
                results.trials.extend(_trials(ledger, each, [runs[key] for key in keys], results))
    return results


def _check_whole(first: Plan) -> None:
    """A review would go on degraded. Here every case would be paid for, and none scored."""
    review = first.review
    if first.unready:
        raise UsageError("A seat cannot work.", "".join(f"\n  {each}" for each in first.unready))
    if not all(map(review.judges_of, review.input.finders)):
        cause = "No other family would judge this panel's findings."
        raise UsageError(cause, "Add a seat of another family, or pass --single-family.")
    check_priced(first.start.seats, first.start.budget)


def _trials(ledger: Ledger, plan: Plan, runs: Sequence[str], results: Results) -> Iterator[Trial]:
    """All of a case's repeats or none, so that the repeats cover the same cases."""
    logs = [ledger.log(run) for run in runs]
    reports = [sealed_report(log) for log in logs]
    if failed := [report for report in reports if gaps(report)]:
        reason = " ".join(map(str, gaps(failed[0])[:2]))
        results.left_out.append(LeftOut(id=plan.case.id, run=failed[0].run, reason=reason))
        return
    for repeat, (log, report) in enumerate(zip(logs, reports, strict=True), 1):
        results.warnings.extend(each for each in report.warnings if each.code in _PASSED_ON)
        if any(each.code == _IN_DOUBT.code for each in report.warnings):
            results.warnings.append(_IN_DOUBT)
        yield trial_of(plan, repeat, log, report)
