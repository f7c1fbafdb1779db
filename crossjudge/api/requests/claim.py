"""Asking for a claim to be checked."""

from typing import Literal

from crossjudge.api.claim.running import aclaim
from crossjudge.config.submission import Desk, Files, Submission, file_name
from crossjudge.graphs.claim import PROTOCOL
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.report import Report


class Input(Submission):
    text: str
    mode: Literal["quick", "full", "direct"] | None = None
    evidence: Files = {}
    observed: Files = {}
    lens: str | None = None

    async def start(self, desk: Desk) -> Report:
        ours = (n.removeprefix("lens/") for n in PROTOCOL.templates() if n.startswith("lens/"))
        lenses = [*ours, *desk.config.claim.lenses]
        # Any other name would be taken for a file.
        if self.lens is not None and self.lens not in lenses:
            raise UsageError(f"There is no lens '{self.lens}'.", suggestion(self.lens, lenses))
        return await aclaim(
            self.text,
            mode=self.mode,
            evidence_texts={file_name(name): text for name, text in self.evidence.items()},
            observed_texts={file_name(name): text for name, text in self.observed.items()},
            lens=self.lens,
            **desk.options,
        )
