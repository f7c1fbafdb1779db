"""Asking for a claim to be checked."""

from typing import Literal

from crossjudge.api.claim.running import aclaim
from crossjudge.api.requests.base import Desk, Files, Submission
from crossjudge.graphs.claim import PROTOCOL
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.report import Report


class Input(Submission):
    text: str
    mode: Literal["quick", "full", "direct"] | None = None
    observed: Files = {}
    lens: str | None = None

    async def start(self, desk: Desk) -> Report:
        ours = (n.removeprefix("lens/") for n in PROTOCOL.templates() if n.startswith("lens/"))
        lenses = [*ours, *desk.config.claim.lenses]
        # Any other name would be taken for a file.
        if self.lens is not None and self.lens not in lenses:
            raise UsageError(f"There is no lens '{self.lens}'.", suggestion(self.lens, lenses))
        observed = desk.files(self.observed)
        return await aclaim(
            self.text, mode=self.mode, observed=observed, lens=self.lens, **desk.options
        )
