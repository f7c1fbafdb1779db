"""What a caller can ask of a blindspot run, and the two choices that are a person's to make."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from crossjudge.config.options import RunOptions
from crossjudge.ledger.lookup import Location
from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Threshold
from crossjudge.state.seats import Seat

if TYPE_CHECKING:
    from crossjudge.nodes.blindspot.intake.reviewers import ReviewerOffer
    from crossjudge.nodes.blindspot.intake.seats import ExternalOffer


class Chooser:
    """Chooses when nobody can be asked. The command line's subclass shows menus."""

    def __init__(self, yes: bool = False) -> None:
        self.yes = yes

    def reviewer(self, offer: "ReviewerOffer") -> str:
        """The name of a candidate."""
        if self.yes and offer.suggestion:
            return offer.suggestion.reviewer.name
        otherwise = ", or take the suggestion with --yes" if offer.suggestion else ""
        cause = "\n".join(["No reviewer was chosen.", *offer.lines()])
        raise UsageError(cause, f"\nName one with --reviewer{otherwise}.")

    def external(self, offer: "ExternalOffer") -> Seat | None:
        """Never a model that the user has not configured: nobody agreed to send it the target."""
        return next(iter(offer.configured), None)


@dataclass(frozen=True)
class BlindspotOptions(RunOptions):
    target: Location
    _: KW_ONLY
    # A name, or the path of a SKILL.md or its folder.
    reviewer: Location | None = None
    author: str | None = None
    external: str | None = None
    yes: bool = False
    fail_on: Threshold | None = None
    exclude: Sequence[str] = ()
    # Where the report will go. An earlier one there would tell each auditor what the other said.
    output: Location | None = None
    chooser: Chooser | None = None
