"""Checking one claim, or each line of a file."""

import asyncio

from crossjudge.api.start import launcher, run_once
from crossjudge.config.options import with_keyword_options
from crossjudge.config.sync import blocking
from crossjudge.nodes.claim.intake import take_in
from crossjudge.nodes.claim.options import ClaimOptions
from crossjudge.state.claim import ClaimReport
from crossjudge.state.runs import RunStart


async def _claim(options: ClaimOptions) -> ClaimReport:
    """Checks whether a statement is sound enough to act on."""
    setup, (start,) = await asyncio.to_thread(take_in, options, each=False)
    return await run_once(setup, start, ClaimReport)


async def _claim_each(options: ClaimOptions) -> list[ClaimReport]:
    """Checks each line as a run of its own, side by side, under one budget."""
    setup, starts = await asyncio.to_thread(take_in, options, each=True)
    turns = asyncio.Semaphore(min(64, max(seat.concurrency for seat in starts[0].seats)))
    with launcher(starts[0], options, setup.project.folder) as (_, launch):

        async def check(start: RunStart) -> ClaimReport:
            async with turns:
                report = await launch(start, options.observer)
            assert isinstance(report, ClaimReport)
            return report

        if options.observer:
            options.observer.expect(len(starts))
        return await asyncio.gather(*map(check, starts))


aclaim = with_keyword_options(ClaimOptions, _claim)
claim = blocking(aclaim)
aclaim_each = with_keyword_options(ClaimOptions, _claim_each)
claim_each = blocking(aclaim_each)
