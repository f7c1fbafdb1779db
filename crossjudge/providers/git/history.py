"""Reading past commits, and who is credited with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from crossjudge.providers.git.changes import resolve
from crossjudge.providers.git.repository import Git, GitMissingError, open_repository, records
from crossjudge.providers.git.scratch import Scratch, diff_trees, scratch_for
from crossjudge.state.diffs import FileDiff
from crossjudge.text.diffs import diff_text, parse_diff

MOST_COMMITS = 5_000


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
        fields = (record.decode(errors="replace").split("\n", 2) for record in records(output))
        return [Commit(id, parents.split(), subject) for id, parents, subject in fields]

    def diff(self, old: str, new: str) -> list[FileDiff]:
        return parse_diff(diff_text(diff_trees(self._scratch, old, new).data))


@contextmanager
def open_history(root: Path) -> Iterator[History]:
    with scratch_for(open_repository(root)) as scratch:
        yield History(scratch)


def commits_touching(target: Path) -> list[tuple[str, str]]:
    """Newest first: each id, with its author's line and message. Outside git there are none."""
    folder, name = (target, ".") if target.is_dir() else (target.parent, target.name)
    try:
        output = Git(folder).run(
            *("log", "-z", "--format=%h%nAuthor: %an <%ae>%n%B", "--encoding=UTF-8"),
            *("--no-show-signature", f"--max-count={MOST_COMMITS}", "--", name),
        )
    except GitMissingError:
        return []
    # Half a history could name one author and hide another.
    found = [] if output.code else records(output.stdout)
    entries = (each.decode(errors="replace").partition("\n") for each in found)
    return [(id, message) for id, _, message in entries]
