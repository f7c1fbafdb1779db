"""Following a live run."""

from collections.abc import Sequence

from crossjudge.ledger.events import Event
from crossjudge.state.report import Notice, Question


class Observer:
    """Follows a live run. Subclass it; by default it does nothing."""

    def notice(self, notice: Notice) -> None:
        """Something that the report will not say, such as how posting went."""

    def expect(self, runs: int) -> None:
        """Several runs are about to start together."""

    def event(self, event: Event) -> None:
        """An event was committed."""

    def digest(self, stage: str, lines: Sequence[str]) -> None:
        """A stage's results, in brief."""

    def approve(self, question: Question) -> bool | None:
        """A person's answer. With None the run pauses, and `resume` asks again."""
        return None
