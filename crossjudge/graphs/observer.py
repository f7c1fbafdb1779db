"""Following a live run."""

from collections.abc import Sequence

from crossjudge.ledger.events import Event
from crossjudge.state.report import Notice


class Observer:
    """Follows a live run. Subclass it; by default it does nothing."""

    def notice(self, notice: Notice) -> None:
        """Something that the report will not say, such as how posting went."""

    def event(self, event: Event) -> None:
        """An event was committed."""

    def digest(self, stage: str, lines: Sequence[str]) -> None:
        """A stage's results, in brief."""
