"""Blindspot's two menus. Without a terminal, or with `--yes`, neither asks anything."""

from collections.abc import Sequence
from typing import TypeVar

from crossjudge.cli.console import asked, say
from crossjudge.cli.progress import Progress
from crossjudge.config.seats import not_ready
from crossjudge.nodes.blindspot.intake.reviewers import ReviewerOffer, named
from crossjudge.nodes.blindspot.intake.seats import Chooser, ExternalOffer
from crossjudge.providers.seats import price_of
from crossjudge.state.errors import UsageError
from crossjudge.state.seats import Seat
from crossjudge.text.wording import listed

Item = TypeVar("Item")

_YES, _NO = ("y", "yes"), ("n", "no")


class Menus(Chooser):
    def __init__(self, yes: bool, progress: Progress) -> None:
        super().__init__(yes)
        self._progress = progress

    def reviewer(self, offer: ReviewerOffer) -> str:
        if self.yes or not (self._progress.can_ask and offer.candidates):
            name = super().reviewer(offer)
            say("\n".join(offer.lines()))
            return name
        with self._progress.asking():
            say("\n".join(offer.lines()))
            return _pick_reviewer(offer)

    def external(self, offer: ExternalOffer) -> Seat | None:
        if self.yes or not self._progress.can_ask:
            return super().external(offer)
        with self._progress.asking():
            return _pick_external(offer)


def _pick_reviewer(offer: ReviewerOffer) -> str:
    suggested = offer.suggestion.reviewer.name if offer.suggestion else None
    prompt = "Use it? [Y/n, or a number or name] " if suggested else "Which one? [number or name] "
    for _ in range(2):
        answer = _answer(prompt)
        if suggested and answer.lower() in ("", *_YES):
            return suggested
        if answer.lower() in _NO:
            break
        if reviewer := _numbered(answer, offer.candidates):
            return reviewer.name
        if len(matches := named(answer, offer.candidates)) == 1:
            return matches[0].name
        say("That does not name one of the reviewers above.")
    raise UsageError("No reviewer was chosen, so nothing ran.", "Name one with --reviewer.")


def _pick_external(offer: ExternalOffer) -> Seat | None:
    choices = [*((seat, "configured") for seat in offer.configured), *offer.curated()]
    seats = [seat for seat, _ in choices]
    say(f"\nThe audit is circular, so it needs a seat from outside {listed(sorted(offer.barred))}.")
    say(f"That seat will be sent the target, about {offer.tokens:,} tokens.")
    for number, (seat, when) in enumerate(choices, 1):
        name = f"{seat.name}: {seat.label}" if seat in offer.configured else seat.label
        say(f"{number:>4}  {name} ({seat.family}), {when}\n        {_price(seat)}")
        if why := not_ready(seat):
            say(f"        cannot work yet: {why.message}")
    say(f"{len(seats) + 1:>4}  a custom model id")
    say(f"{0:>4}  none: the run will be incomplete")
    first, unclear = next(iter(seats), None), 0
    while unclear < 2:
        answer = _answer("External seat? [1] ")
        if answer.lower() in ("0", "none"):
            return None
        if not answer:
            return first
        by_name = (seat for seat in seats if answer in (seat.name, seat.label))
        if chosen := _numbered(answer, seats) or next(by_name, None):
            return chosen
        if answer.lower() in (str(len(seats) + 1), "custom"):
            answer = _answer("Model id, as PROVIDER/MODEL: ")
        elif "/" not in answer:
            say(f"Answer with a number from 0 to {len(seats) + 1}.")
            unclear += 1
            continue
        try:
            custom = offer.custom(answer)
        except UsageError as error:
            say(str(error), masked=True)
            unclear += 1
            continue
        if _answer(f"{custom.label}: {_price(custom)}. Use it? [y/N] ").lower() in _YES:
            return custom
    say(f"Taking the first: {first.label if first else 'none'}.")
    return first


def _answer(prompt: str) -> str:
    if (answer := asked(prompt)) is None:
        say("")
        cure = "Choose with --reviewer and --external, or pass --yes."
        raise UsageError("The question was not answered, so nothing ran.", cure)
    return answer


def _numbered(answer: str, items: Sequence[Item]) -> Item | None:
    return {str(number): item for number, item in enumerate(items, 1)}.get(answer)


def _price(seat: Seat) -> str:
    if not (price := price_of(seat, seat.model or seat.label)):
        return "its price is unknown"
    return f"its price is ${price.input:f} in, ${price.output:f} out per million tokens"
