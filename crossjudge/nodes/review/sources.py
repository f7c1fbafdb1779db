"""The reviewed code, as grounding and seats read it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from crossjudge.ledger.blobs import Raw
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Step
from crossjudge.nodes.review.case import Review
from crossjudge.nodes.sources import Sources, shows_whole
from crossjudge.nodes.tools import RepositoryTools, within
from crossjudge.rules.splitting import Part
from crossjudge.rules.text import split_lines
from crossjudge.state.errors import UsageError

_RADIUS = 20
_MOST_SURROUNDING_BYTES = 40_000


def sources_of(step: Step, review: Review) -> Sources:
    repository = (lambda: review.repository) if review.input.checkout else None
    return Sources(step, repository, changed=review.by_path)


def toolbox(review: Review, part: int) -> RepositoryTools | None:
    if not review.input.checkout:
        return None
    limits = review.input.tools
    return _PartTools(lambda: review.repository, limits.turns, limits.bytes, review, part)


@dataclass
class _PartTools(RepositoryTools):
    review: Review
    part: int

    async def unasked(self, step: Step, prompt: Prompt, room: int) -> Prompt:
        room = min(room, _MOST_SURROUNDING_BYTES)
        part = self.review.parts[self.part]

        def read() -> Raw:
            with suppress(UsageError):
                return Raw(within(self._around_hunks(part), room))
            return Raw()

        if not (text := await step.value("surroundings", {"room": room}, read)):
            return prompt
        view = prompt.view.model_copy(update={"surroundings": text})
        return replace(prompt, view=view, task=("surroundings", *prompt.task))

    def _around_hunks(self, part: Part) -> list[str]:
        from crossjudge.providers.repository import numbered

        shown: list[str] = []
        for path, hunks in part.hunks.items():
            if not hunks or shows_whole(self.review.by_path.get(path, [])):
                continue
            lines = split_lines(self.open().text(path) or "")
            near = {
                number
                for hunk in hunks
                for number in range(
                    max(1, hunk.new_start - _RADIUS),
                    min(len(lines) + 1, hunk.new_start + hunk.new_count + _RADIUS),
                )
            }
            if near:
                shown += [f"{path}:", *numbered(lines, sorted(near))]
        return shown
