"""Cases from a repository's own history: a fix, reversed, is a change with a known defect."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from crossjudge.providers.git import Revision
from crossjudge.providers.git.history import Commit, History, open_history
from crossjudge.rules.evaluation.reversing import Cleaned, Code, cleaned
from crossjudge.rules.evaluation.sources import code_only, is_fix, is_source
from crossjudge.state.errors import UsageError
from crossjudge.state.evaluation import Case, Defect
from crossjudge.state.sources import Checkout

MOST_COMMITS = 20_000
# A larger fix is seldom one defect, and almost any finding would land on it.
MOST_FILES = 3
MOST_LINES = 40
MOST_PLACES = 5
# Comments included. Past this a fix is passed over unlexed, since lexing is the slow part.
_MOST_RAW_LINES = 200


class _UnsuitableError(UsageError):
    def __init__(self, commit: Commit, reason: str) -> None:
        super().__init__(f"Commit {commit.id[:12]} makes no case: {reason}.", "Leave it out.")


def newest_fixes(root: Path, count: int, *, controls: bool) -> list[Case]:
    with open_history(root) as history:
        found = islice(_Fixes(root, history, controls, small=True).newest(), count)
        cases = [case for pair in found for case in pair]
    if not cases:
        raise UsageError(
            "No commit here both says that it is a fix and makes a small change to source code.",
            "Name fixes with --commit, or fetch more history if this clone is shallow.",
        )
    return cases


def named_fixes(root: Path, refs: Sequence[str], *, controls: bool) -> list[Case]:
    with open_history(root) as history:
        fixes = _Fixes(root, history, controls, small=False)
        commits = {commit.id: commit for ref in refs for commit in history.commits(ref, 1)}
        return [case for commit in commits.values() for case in fixes.cases(commit)]


class _Fixes:
    def __init__(self, root: Path, history: History, controls: bool, *, small: bool) -> None:
        self._root, self._history, self._controls, self._small = root, history, controls, small
        # A control, and often the next fix, reads the same files.
        self._code = lru_cache(maxsize=32)(self._read_code)

    def newest(self) -> Iterator[list[Case]]:
        """A fix that was made on two branches counts once."""
        seen = set()
        for commit in self._history.commits("HEAD", MOST_COMMITS):
            if len(commit.parents) == 1 and is_fix(commit.subject):
                with suppress(_UnsuitableError):
                    cases = self.cases(commit)
                    lines = cases[0].diff.split("\n")
                    if (change := tuple(x for x in lines if x[:1] in "+-")) not in seen:
                        seen.add(change)
                        yield cases

    def cases(self, fix: Commit) -> list[Case]:
        """Seats read the fix's parent, which has none of its tests, notes or changelog."""
        if not fix.parents:
            raise _UnsuitableError(fix, "it has no parent in this clone")
        parent = fix.parents[0]
        files = self._files(fix, fix.id, parent)
        if not (places := [place for file in files for place in file.places]):
            raise _UnsuitableError(fix, "it changes no code outside tests and documents")
        lines = sum(file.changed_lines for file in files)
        if self._small and (lines > MOST_LINES or len(places) > MOST_PLACES):
            raise _UnsuitableError(fix, "it is too large")
        defect = Defect(**dict(places[0]), id="d1", text=fix.subject, also=tuple(places[1:]))
        cases = [Case(id=fix.id[:12], defects=(defect,), diff=_joined(files), commit=parent)]
        if self._controls:
            diff = _joined(self._files(fix, parent, fix.id))
            cases.append(Case(id=f"{fix.id[:12]}-fixed", defects=(), diff=diff, commit=fix.id))
        return cases

    def _files(self, fix: Commit, old: str, new: str) -> list[Cleaned]:
        files = [file for file in self._history.diff(old, new) if is_source(file.path)]
        lines = sum((file.added or 0) + (file.removed or 0) for file in files)
        if self._small and (len(files) > MOST_FILES or lines > _MOST_RAW_LINES):
            raise _UnsuitableError(fix, "it is too large")
        results = []
        for file in files:
            if file.change != "modified":
                raise _UnsuitableError(fix, f"it does more to {file.path} than edit its text")
            before, after = (self._code(commit, file.path) for commit in (old, new))
            if before is None or after is None:
                raise _UnsuitableError(fix, f"{file.path} cannot be read as source code")
            results.append(cleaned(file, before, after))
        return results

    def _read_code(self, commit: str, path: str) -> Code | None:
        checkout = Checkout(root=str(self._root), commit=commit, apply_diff=False)
        lines = Revision(checkout, []).read(path)
        return None if lines is None else code_only(path, lines)


def _joined(files: Sequence[Cleaned]) -> str:
    return "".join(file.text for file in files)
