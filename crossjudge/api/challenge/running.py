"""Challenging a target."""

from crossjudge.api.challenge.intake import take_in
from crossjudge.api.challenge.options import ChallengeOptions
from crossjudge.api.launching import run_once, taking
from crossjudge.api.sync import blocking
from crossjudge.state.challenge import ChallengeReport


async def _challenge(options: ChallengeOptions) -> ChallengeReport:
    """Red-teams a plan, a design or a change, and has another family test each challenge."""
    from asyncio import to_thread

    setup, start = await to_thread(take_in, options)
    return await run_once(setup, start, ChallengeReport)


achallenge = taking(ChallengeOptions, _challenge)
challenge = blocking(achallenge)
