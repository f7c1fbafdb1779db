"""What `fork` does with a walk."""

from collections.abc import Sequence

from crossjudge.config.hooks import Hooks
from crossjudge.state.errors import UsageError
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat


class WalkHooks(Hooks):
    def forked(self, start: RunStart, stage: str, chosen: Sequence[Seat]) -> RunStart:
        again = f"crossjudge walk {start.input['run']} --seat SEAT"
        raise UsageError("A walk cannot be forked.", f"For other second opinions: {again}")
