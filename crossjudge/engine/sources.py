"""The recorded reads behind grounding."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from crossjudge.engine.protocol import Step
from crossjudge.ledger.blobs import Raw
from crossjudge.state.diffs import FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.state.findings import Draft, Grounded
from crossjudge.text.diffs import new_lines, old_lines
from crossjudge.text.encoding import split_lines
from crossjudge.text.quotes import FileText, ground, resolve_path

if TYPE_CHECKING:
    from crossjudge.providers.repository import Repository


class Sources:
    """One step's reads. Without a repository, the subject's own lines are the source."""

    def __init__(
        self,
        step: Step,
        open: "Callable[[], Repository] | None",
        *,
        changed: Mapping[str, Sequence[FileDiff]] | None = None,
        whole: Mapping[str, str] | None = None,
    ) -> None:
        """The subject is the diff's sections by path, or whole texts by path."""
        self._step, self._open = step, open
        self._changed, self._whole = changed or {}, whole or {}
        self._files: dict[str, FileText | None] = {}

    async def grounded(self, draft: Draft) -> Grounded:
        path = resolve_path(draft.path, self._whole or self._changed)
        return ground(draft.model_copy(update={"path": path}), await self.file(path))

    async def file(self, path: str) -> FileText | None:
        if path not in self._files:
            self._files[path] = await self._load(path)
        return self._files[path]

    async def _load(self, path: str) -> FileText | None:
        sections = self._changed.get(path, [])
        new: dict[int, str] = {}
        old: dict[int, str] = {}
        removed: set[int] = set()
        for section in sections:
            new |= new_lines(section)
            old |= old_lines(section)
            for hunk in section.hunks:
                before = (line for line in hunk.lines if not line.startswith(("+", "\\")))
                removed |= {n for n, line in enumerate(before, hunk.old_start) if line[:1] == "-"}
        text = self._whole.get(path)
        if text is None and self._open and not shows_whole(sections):
            text = await self._step.value("source", {"path": path}, lambda: self._read(path))
        if text is not None:
            # The diff's lines win: they are what the seats were shown.
            new = dict(enumerate(split_lines(text), 1)) | (new if len(sections) == 1 else {})
        return FileText(new, old, removed) if sections or text is not None else None

    def _read(self, path: str) -> Raw | None:
        with suppress(UsageError):
            if self._open and (text := self._open().text(path)) is not None:
                return Raw(text)
        return None


def shows_whole(sections: Sequence[FileDiff]) -> bool:
    return [section.change for section in sections] in (["added"], ["deleted"])
