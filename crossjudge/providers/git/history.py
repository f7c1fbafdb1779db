"""Reading past commits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from crossjudge.providers.git.bases import resolve
from crossjudge.providers.git.patches import diff_trees
from crossjudge.providers.git.process import records
from crossjudge.providers.git.repository import open_repository
from crossjudge.providers.git.scratch import Scratch, scratch_for
from crossjudge.state.diffs import FileDiff
from crossjudge.text.diffs import diff_text, parse_diff
from crossjudge.text.encoding import decode


class Commit(NamedTuple):
    id: str
    parents: list[str]
    subject: str


class History:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch

    def commits(self, ref: str, most: int) -> list[Commit]:
        """Newest first, from `ref` back."""
        repository = self._scratch.repository
        output = repository.git.output(
            *("log", "-z", "--format=%H%n%P%n%s", "--no-show-signature", "--encoding=UTF-8"),
            *(f"--max-count={most}", resolve(repository, ref), "--"),
        )
        fields = (decode(record).split("\n", 2) for record in records(output))
        return [Commit(id, parents.split(), subject) for id, parents, subject in fields]

    def diff(self, old: str, new: str) -> list[FileDiff]:
        return parse_diff(diff_text(diff_trees(self._scratch, old, new).data))


@contextmanager
def open_history(root: Path) -> Iterator[History]:
    with scratch_for(open_repository(root)) as scratch:
        yield History(scratch)
