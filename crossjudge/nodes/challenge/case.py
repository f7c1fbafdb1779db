"""What follows from a challenge's first event: the target, its parts, and who does what."""

import posixpath
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from crossjudge.nodes.protocol import Step
from crossjudge.nodes.sources import Sources
from crossjudge.nodes.tools import RepositoryTools
from crossjudge.rules.diffs import parse_diff
from crossjudge.rules.grounding import resolve_path
from crossjudge.rules.splitting import split_diff
from crossjudge.rules.text import split_lines
from crossjudge.rules.texts import split_texts
from crossjudge.state.calls import ToolCall
from crossjudge.state.challenge import Attack, ChallengeInput, ChallengeState, Decline, Side
from crossjudge.state.diffs import FileDiff
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat

if TYPE_CHECKING:
    from crossjudge.providers.repository import Repository


class Parts(NamedTuple):
    texts: list[str]
    # Files with a line that is longer than a whole part.
    overlong: set[str]


@dataclass
class CountedTools(RepositoryTools):
    uses: int = 0

    async def use(self, step: Step, call: ToolCall, room: int) -> str:
        self.uses += 1
        return await super().use(step, call, room)


class Target:
    def __init__(self, start: RunStart) -> None:
        self.input = ChallengeInput.model_validate(start.input)
        seats = {seat.name: seat for seat in start.seats}
        self.roles = {role: seats[name] for role, name in start.roles.items()}

    @cached_property
    def changed(self) -> list[FileDiff]:
        return parse_diff(self.input.text) if self.input.change else []

    @cached_property
    def parts(self) -> Parts:
        given = self.input
        if not self.changed:
            texts = split_texts({given.target: given.text}, given.part_tokens)
            return Parts([part.text for part in texts.parts], texts.overlong)
        # Here the author's account of the change is part of what is challenged.
        message = "".join(f"{line}\n" for line in split_lines(given.text)[: self.changed[0].start])
        diff = split_diff(given.text, self.changed, given.part_tokens)
        return Parts([message + part.text for part in diff.parts], diff.overlong)

    @cached_property
    def sorties(self) -> dict[str, tuple[Side, int]]:
        """The branches of an attack, and of its refutation: a side and a part."""
        sides: list[Side] = ["attacker", "cross_check"] if self.is_cross_checked else ["attacker"]
        count = len(self.parts.texts)
        return {
            side if count == 1 else f"{side}/{part + 1}": (side, part)
            for side in sides
            for part in range(count)
        }

    @property
    def is_cross_checked(self) -> bool:
        seat = self.roles.get("cross_check")
        is_foreign = seat and seat.family != self.roles["attacker"].family
        return bool(seat and (is_foreign or self.input.single_family))

    @property
    def is_independent(self) -> bool:
        sides = {side for side, _ in self.sorties.values()}
        return all(self.refuter_of(side).family != self.roles[side].family for side in sides)

    def refuter_of(self, side: Side) -> Seat:
        """A seat of another family; if there is none, the other seat in a fresh call."""
        seats = [self.roles[r] for r in ("refuter", "attacker", "cross_check") if r in self.roles]
        own = self.roles[side]
        return min(seats, key=lambda seat: (seat.family == own.family, seat.name == own.name))

    def attacks(self, state: ChallengeState, side: Side | None = None) -> dict[str, Attack]:
        """Those that have ended, in an order that does not depend on who answered first."""
        branches = (name for name, (own, _) in self.sorties.items() if side in (None, own))
        return {name: state.attacks[name] for name in branches if name in state.attacks}

    def declined(self, state: ChallengeState) -> Decline | None:
        """Only the attacker may decline, and only the whole target."""
        declines = [each.declined for each in self.attacks(state, "attacker").values()]
        return declines[0] if len(declines) == len(self.parts.texts) and all(declines) else None

    @property
    def has_code(self) -> bool:
        return bool(self.input.checkout or self.input.files)

    @cached_property
    def repository(self) -> "Repository":
        """Only for an effect that is being performed."""
        from crossjudge.providers.repository import CapturedRepository, Repository

        given = self.input
        if given.checkout:
            return Repository(given.checkout, parse_diff(given.overlay), given.key_names)
        return CapturedRepository({file.path: file.text for file in given.files})

    def toolbox(self) -> CountedTools | None:
        limits = self.input.tools
        tools = CountedTools(lambda: self.repository, limits.turns, limits.bytes)
        return tools if self.has_code else None

    def sources(self, step: Step) -> Sources:
        changed: dict[str, list[FileDiff]] = {}
        for file in self.changed:
            changed.setdefault(file.path, []).append(file)
        repository = (lambda: self.repository) if self.has_code else None
        return Sources(step, repository, changed=changed, whole=self._documents)

    def path_meant(self, path: str) -> str:
        """Seats shorten the name of a document that they were shown, or leave it out."""
        known = {*self._documents, *(file.path for file in self.changed)}
        path = resolve_path(path or self.input.target, known)
        short = {posixpath.basename(name): name for name in self._documents}
        return path if path in known else short.get(path, path)

    @cached_property
    def _documents(self) -> dict[str, str]:
        lists = (self.input.symptoms, self.input.grammar)
        return {each.path: each.text for each in lists if each} | {
            self.input.target: self.input.text
        }
