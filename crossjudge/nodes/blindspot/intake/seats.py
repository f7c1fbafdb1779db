"""Choosing the reviewer, the outsider and the matcher, and sizing the target's parts for them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from crossjudge.config.seats import DIRECT, not_ready
from crossjudge.config.setup import Setup
from crossjudge.nodes.blindspot.intake.reviewers import ReviewerOffer
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice
from crossjudge.state.seats import Seat
from crossjudge.text.families import infer_family
from crossjudge.text.secrets import mask
from crossjudge.text.splitting import most_tokens, part_room
from crossjudge.text.wording import listed

_CURATED = (*(model for _, model in DIRECT), "moonshot/kimi-k3")
_WHEN_TO_PICK = {
    "anthropic": "for skills and prompts, where the wording decides",
    "openai": "for logic and edge cases in code, when price matters less",
    "google": "for a large project, at a middling price",
    "deepseek": "for a cheap first look, or an audit that you repeat often",
    "mistral": "when the provider must be European, or the price lowest",
    "xai": "for another view, once the usual families have had their say",
    "moonshot": "for code that drives agents and tools",
}
_MOST_CURATED = 6
_MODEL_ID = re.compile(r"(?:[\w.-]+=)?[a-z][\w-]*(?:/\w[\w.:@+-]*){1,5}", re.ASCII)

# However large the context, one reply must hold all of a part's findings.
USUAL_PART_TOKENS = 60_000
_SCHEMA_TOKENS = 500
_IN_EVERY_AUDIT = ("system", "files", "part", "reply", "read_by_request")


class Chooser:
    """Chooses when nobody can be asked. The command line's subclass shows menus."""

    def __init__(self, yes: bool = False) -> None:
        self.yes = yes

    def reviewer(self, offer: ReviewerOffer) -> str:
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
class ExternalOffer:
    setup: Setup
    barred: Collection[str]
    # The target's size, roughly.
    tokens: int

    @cached_property
    def configured(self) -> list[Seat]:
        return _ready_first([seat for seat in self.setup.panel if seat.family not in self.barred])

    def curated(self) -> list[tuple[Seat, str]]:
        """Each with when to pick it."""
        taken = {seat.model for seat in self.configured}
        models = [m for m in _CURATED if m not in taken and infer_family(m) not in self.barred]
        seats = _ready_first([self.setup.seating.chosen(model) for model in models])
        return [(seat, _WHEN_TO_PICK[seat.family]) for seat in seats[:_MOST_CURATED]]

    def custom(self, model: str) -> Seat:
        """The error never repeats a malformed id, which could be a pasted key."""
        if len(model) > 200 or not _MODEL_ID.fullmatch(model) or mask(model).lines:
            cure = "Write PROVIDER/MODEL, or FAMILY=PROVIDER/MODEL if the name shows no family."
            raise UsageError("That is not a model id.", cure)
        return outsider(self.setup.seating.chosen(model), self.barred)


def outsider(seat: Seat, barred: Collection[str]) -> Seat:
    if not seat.is_reader:
        raise UsageError(f"Seat {seat.name} is a command.", "The external audit needs a model.")
    if seat.family in barred:
        raise UsageError(
            f"Seat {seat.name} cannot be the external seat: its family, {seat.family}, is the"
            " inside seat's or the author's.",
            f"Choose a model from outside {listed(sorted(barred))}.",
        )
    return seat


def external_seat(
    offer: ExternalOffer, inside: Seat, named: Seat | None, chooser: Chooser
) -> Seat | None:
    setup, barred = offer.setup, offer.barred
    if named:
        return outsider(named, barred)
    if (configured := setup.settings.config.blindspot.external) and not setup.flags.seats:
        seat = outsider(setup.seating.named(configured), [inside.family])
        if seat.family not in barred:
            return seat
        # The config cannot know who wrote this particular target.
        message = f"The configured external seat, {seat.name}, is of the author's family."
        setup.notices.append(Notice(code="external_passed_over", message=message))
    if setup.flags.seats and (flagged := [s for s in setup.panel if s.family not in barred]):
        return flagged[0]
    chosen = chooser.external(offer)
    return outsider(chosen, barred) if chosen else None


def matcher_seat(setup: Setup, inside: Seat, external: Seat) -> Seat:
    """With no third family, the outsider: it has no work of its own to go easy on."""
    if (configured := setup.settings.config.blindspot.matcher) and not setup.flags.seats:
        return setup.seat_for(configured)
    third = (seat for seat in setup.panel if seat.family not in (inside.family, external.family))
    return next((seat for seat in third if not not_ready(seat)), external)


def _ready_first(seats: Sequence[Seat]) -> list[Seat]:
    return sorted(seats, key=lambda seat: not_ready(seat) is not None)


def part_tokens(
    roles: Mapping[str, Seat],
    templates: Mapping[str, str],
    instructions: str,
    focus: str,
    most: int,
) -> int:
    shared = "".join(templates[name] for name in _IN_EVERY_AUDIT)
    rooms = (
        part_room([seat], most_tokens(shared + templates[role] + own) + _SCHEMA_TOKENS, "target")
        for role, own in (("inside", instructions), ("external", focus))
        if (seat := roles.get(role))
    )
    return min(most, *rooms)
