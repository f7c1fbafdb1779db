"""Challenging a target."""

from crossjudge.api.start import run_once
from crossjudge.config.options import with_keyword_options
from crossjudge.config.sync import blocking
from crossjudge.nodes.challenge.intake import take_in
from crossjudge.nodes.challenge.options import ChallengeOptions
from crossjudge.state.challenge import ChallengeReport


async def _challenge(options: ChallengeOptions) -> ChallengeReport:
    """Red-teams a plan, a design or a change, and has another family test each challenge."""
    from asyncio import to_thread

    setup, start = await to_thread(take_in, options)
    return await run_once(setup, start, ChallengeReport)


achallenge = with_keyword_options(ChallengeOptions, _challenge)
challenge = blocking(achallenge)
