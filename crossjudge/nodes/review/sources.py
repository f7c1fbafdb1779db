"""The reviewed code, as grounding and seats read it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from crossjudge.ledger.blobs import Raw
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Step
from crossjudge.nodes.review.case import Review
from crossjudge.nodes.tools import RepositoryTools, within
from crossjudge.rules.diffs import new_lines, old_lines
from crossjudge.rules.grounding import FileText
from crossjudge.rules.splitting import Part
from crossjudge.rules.text import split_lines
from crossjudge.state.errors import UsageError

_RADIUS = 20
_MOST_SURROUNDING_BYTES = 40_000


class Sources:
    """One step's reads for grounding. Without a repository, the diff's lines are the source."""

    def __init__(self, step: Step, review: Review) -> None:
        self._step, self._review = step, review
        self._files: dict[str, FileText | None] = {}

    async def file(self, path: str) -> FileText | None:
        if path not in self._files:
            self._files[path] = await self._load(path)
        return self._files[path]

    async def _load(self, path: str) -> FileText | None:
        sections = self._review.by_path.get(path, [])
        new: dict[int, str] = {}
        old: dict[int, str] = {}
        removed: set[int] = set()
        for section in sections:
            new |= new_lines(section)
            old |= old_lines(section)
            for hunk in section.hunks:
                before = (line for line in hunk.lines if not line.startswith(("+", "\\")))
                removed |= {n for n, line in enumerate(before, hunk.old_start) if line[:1] == "-"}
        text = None
        if self._review.input.checkout and not _shows_whole(self._review, path):
            text = await self._step.value("source", {"path": path}, lambda: self._read(path))
        if text is not None:
            # The diff's lines win: they are what the seats were shown.
            new = dict(enumerate(split_lines(text), 1)) | (new if len(sections) == 1 else {})
        return FileText(new, old, removed) if sections or text is not None else None

    def _read(self, path: str) -> Raw | None:
        with suppress(UsageError):
            if (text := self._review.repository.text(path)) is not None:
                return Raw(text)
        return None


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
            if not hunks or _shows_whole(self.review, path):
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


def _shows_whole(review: Review, path: str) -> bool:
    return [section.change for section in review.by_path.get(path, [])] in (["added"], ["deleted"])
