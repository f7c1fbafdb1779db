"""What follows from a claim run's first event and its state: which sub-claim goes where."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from crossjudge.nodes.claim.rules import INTERNAL_DOMAINS, needs_a_check
from crossjudge.state.claim import ClaimInput, ClaimState, CommandRun, Mode, Scored
from crossjudge.state.runs import RunStart

if TYPE_CHECKING:
    from crossjudge.providers.evidence.local import Library


class Claim:
    def __init__(self, start: RunStart) -> None:
        self.input = ClaimInput.model_validate(start.input)
        self.roles = start.seats_by_role

    @cached_property
    def library(self) -> "Library":
        """Only for an effect that is being performed."""
        from crossjudge.providers.evidence.local import Library

        sources = self.input.sources
        folder = Path(sources.folder)
        return Library([folder / path for path in sources.paths], folder, sources.texts)

    @property
    def is_independent(self) -> bool:
        evidence = self.roles.get("evidence")
        return not evidence or evidence.family != self.roles["rubric"].family


def mode_of(state: ClaimState) -> Mode | None:
    return state.routing.mode if state.routing else None


def numbered(state: ClaimState) -> dict[str, Scored]:
    """The first rubric's sub-claims, by id."""
    sub_claims = state.rubric.sub_claims if state.rubric else ()
    return {f"c{number}": each for number, each in enumerate(sub_claims, 1)}


def is_direct(state: ClaimState, sub_claim: Scored) -> bool:
    mode = mode_of(state)
    return mode == "direct" or (mode == "mixed" and sub_claim.domain in INTERNAL_DOMAINS)


def for_evidence(state: ClaimState) -> dict[str, Scored]:
    due = numbered(state).items() if mode_of(state) in ("full", "mixed") else ()
    return {id: each for id, each in due if needs_a_check(each) and not is_direct(state, each)}


def for_observing(state: ClaimState) -> dict[str, Scored]:
    due = numbered(state).items()
    return {id: each for id, each in due if needs_a_check(each) and is_direct(state, each)}


def commands_of(state: ClaimState) -> list[CommandRun]:
    return sorted(state.commands.values(), key=lambda command: int(command.id))
