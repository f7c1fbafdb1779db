"""Reviewing a change."""

from collections.abc import Callable, Coroutine
from inspect import signature
from typing import Any, ParamSpec, TypeVar

from crossjudge.api.ledgers import open_ledger
from crossjudge.api.publishing import publish
from crossjudge.api.review.estimates import check_size, estimate
from crossjudge.api.review.intake import take_in
from crossjudge.api.review.options import ReviewOptions
from crossjudge.api.review.panel import check_usable
from crossjudge.api.review.reusing import choose_donor
from crossjudge.api.seating import check_priced
from crossjudge.api.sync import blocking
from crossjudge.graphs.observer import Observer
from crossjudge.nodes.review.case import Review
from crossjudge.state.listings import Estimate
from crossjudge.state.review import ReviewReport

P = ParamSpec("P")
T = TypeVar("T")


def _taking(
    options: Callable[P, ReviewOptions], act: Callable[[ReviewOptions], Coroutine[Any, Any, T]]
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Gives `act` the options as keyword arguments, so that they are listed in one place."""

    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await act(options(*args, **kwargs))

    call.__name__, call.__doc__ = act.__name__.lstrip("_"), act.__doc__
    call.__dict__["__signature__"] = signature(options).replace(
        return_annotation=signature(act).return_annotation
    )
    return call


async def _review(options: ReviewOptions) -> ReviewReport:
    """Reviews a change. A seat's fault gives an incomplete report; bad input raises UsageError."""
    from asyncio import to_thread

    intake = await to_thread(take_in, options)
    start, observer = intake.start, options.observer or Observer()
    case = Review(start)
    if not options.force:
        check_size(case, intake.limits)
    if start.seats:
        check_usable(start.seats, intake.unready)
    check_priced(start.seats, start.budget)
    with open_ledger(options.ledger, create=True, start=intake.folder) as ledger:
        if options.reuse:
            start = start.model_copy(update={"reuse": choose_donor(ledger, case, options.reuse)})
        for notice in intake.unready:
            observer.notice(notice)
        from crossjudge.graphs.runner import start_run

        report = await start_run(ledger.store, start, observer)
        await publish(ledger, report, start, observer)
    assert isinstance(report, ReviewReport)
    return report


async def _estimate_review(options: ReviewOptions) -> Estimate:
    """What `review` would send and cost. It calls no model and writes nothing."""
    intake = take_in(options)
    return estimate(Review(intake.start), [*intake.unready, *intake.start.notices])


areview = _taking(ReviewOptions, _review)
review = blocking(areview)
estimate_review = blocking(_taking(ReviewOptions, _estimate_review))
