"""Reviewing a change."""

from crossjudge.api.start import launcher
from crossjudge.config.options import with_keyword_options
from crossjudge.config.sync import blocking
from crossjudge.nodes.review.case import Review
from crossjudge.nodes.review.intake import choose_reuse, take_in
from crossjudge.nodes.review.intake.estimates import check_size, estimate
from crossjudge.nodes.review.intake.panel import check_usable
from crossjudge.nodes.review.options import ReviewOptions
from crossjudge.state.listings import Estimate
from crossjudge.state.review import ReviewReport


async def _review(options: ReviewOptions) -> ReviewReport:
    """Reviews a change. A seat's fault gives an incomplete report; bad input raises UsageError."""
    from asyncio import to_thread

    intake = await to_thread(take_in, options)
    start, case = intake.start, Review(intake.start)
    if not options.force:
        check_size(case, intake.limits)
    if start.seats:
        check_usable(start.seats, intake.unready)
    with launcher(start, options, intake.folder) as (ledger, launch):
        if options.reuse:
            start = start.model_copy(update={"reuse": choose_reuse(ledger, case, options.reuse)})
        report = await launch(start, options.observer)
    assert isinstance(report, ReviewReport)
    return report


async def _estimate_review(options: ReviewOptions) -> Estimate:
    """What `review` would send and cost. It calls no model and writes nothing."""
    intake = take_in(options)
    return estimate(Review(intake.start), [*intake.unready, *intake.start.notices])


areview = with_keyword_options(ReviewOptions, _review)
review = blocking(areview)
estimate_review = blocking(with_keyword_options(ReviewOptions, _estimate_review))
