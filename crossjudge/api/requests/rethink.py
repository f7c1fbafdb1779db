"""Asking for a line of thinking to be examined."""

from crossjudge.api.rethinking import arethink
from crossjudge.config.submission import Desk, Submission
from crossjudge.state.report import Report
from crossjudge.state.rethink import Lane


class Input(Submission):
    text: str
    lane: Lane
    problem: str | None = None

    async def start(self, desk: Desk) -> Report:
        return await arethink(self.text, lane=self.lane, problem=self.problem, **desk.options)
