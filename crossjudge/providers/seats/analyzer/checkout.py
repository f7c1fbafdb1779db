"""Writing the reviewed revision to a folder, with the analyzer's own files as they were."""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from crossjudge.providers.git.objects import is_clean, list_tree, read_blobs
from crossjudge.providers.git.repository import Git
from crossjudge.state.diffs import LINK_MODE, SUBMODULE_MODE, FileDiff
from crossjudge.state.errors import UsageError
from crossjudge.state.sources import Checkout
from crossjudge.text.diffs import apply_hunks, source_lines
from crossjudge.text.diffs.sides import lineages
from crossjudge.text.secrets import is_secret_path

_PLAIN_MODE = "100644"
_FILES_PER_READ = 500


@dataclass(frozen=True)
class Change:
    checkout: Checkout
    files: Sequence[FileDiff]
    # The commit that the change starts from, if it is known.
    base: str | None


class Copy(NamedTuple):
    paths: set[str]
    # Paths that the change touches, and that stand as they were before it.
    held_back: set[str]


class _File(NamedTuple):
    mode: str
    # None if the contents start out empty.
    blob: str | None
    steps: tuple[FileDiff, ...] = ()
    reverse: bool = False


_Tree = dict[str, _File]


def write_copy(change: Change, folder: Path, is_own: Callable[[str], bool]) -> Copy:
    """`folder` is empty and resolved. Raises UsageError or OSError."""
    git = Git(Path(change.checkout.root))
    before, after = _trees(git, change)
    touched = set(lineages(list(change.files)))
    held_back = _held_back(git, before, touched, is_own)
    restored = {path: before[path] for path in held_back if path in before}
    in_the_way = {parent for path in restored for parent in _parents(path)}
    held_back |= {p for p in touched if p in in_the_way or restored.keys() & set(_parents(p))}
    tree = {path: file for path, file in after.items() if path not in held_back} | restored
    tree = {
        path: file
        for path, file in tree.items()
        if file.mode != SUBMODULE_MODE and _is_safe(path)
        # An analyzer may quote any file, and the diff has already shown those that it touches.
        if path in touched or not is_secret_path(path)
    }
    links = {}
    for path, data in _contents(git, tree):
        if tree[path].mode == LINK_MODE:
            links[path] = os.fsdecode(data)
        else:
            _write(folder / path, data, is_program=tree[path].mode == "100755")
    # Links come last, so that nothing is written through one.
    _make_links(folder, links)
    return Copy(set(tree), held_back)


def _trees(git: Git, change: Change) -> tuple[_Tree, _Tree]:
    """The files before the change, and after it."""
    committed = _listed(git, change.checkout.commit)
    histories = lineages(list(change.files))
    other = {path: file for path, file in committed.items() if path not in histories}
    if change.checkout.apply_diff:
        for path, history in histories.items():
            start = committed.get(history.origin or "", _File(_PLAIN_MODE, None))
            if history.exists and _holds_contents(history.steps):
                other[path] = _File(history.mode or start.mode, start.blob, history.steps)
        return committed, other
    if change.base and change.base != change.checkout.commit:
        # A shallow clone may lack it, and then the diff is undone instead.
        with suppress(UsageError):
            return _listed(git, change.base), committed
    for path, history in histories.items():
        end = committed.get(path, _File(_PLAIN_MODE, None))
        if history.origin and _holds_contents(history.steps):
            mode = history.steps[0].old_mode or end.mode
            other[history.origin] = _File(mode, end.blob, history.steps[::-1], reverse=True)
    return other, committed


def _listed(git: Git, commit: str | None) -> _Tree:
    entries = list_tree(git, commit) if commit else {}
    return {path: _File(entry.mode, entry.blob) for path, entry in entries.items()}


def _holds_contents(steps: Sequence[FileDiff]) -> bool:
    return not any(step.binary or step.unread or step.submodule for step in steps)


def _held_back(
    git: Git, before: _Tree, touched: set[str], is_own: Callable[[str], bool]
) -> set[str]:
    """The analyzer's own files, and whatever those that are links lead to."""
    links = {path: file for path, file in before.items() if file.mode == LINK_MODE}
    targets = {
        path: posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(data)))
        for path, data in _contents(git, links)
    }
    reached: set[str] = set()

    def is_held(path: str) -> bool:
        return is_own(path) or bool(reached & {path, *_parents(path)})

    while more := {target for link, target in targets.items() if is_held(link)} - reached:
        reached |= more
    return set(filter(is_held, touched))


def _contents(git: Git, tree: _Tree) -> Iterator[tuple[str, bytes]]:
    paths = sorted(tree)
    for start in range(0, len(paths), _FILES_PER_READ):
        batch = [(path, tree[path]) for path in paths[start : start + _FILES_PER_READ]]
        blobs = read_blobs(git, [file.blob for _, file in batch if file.blob])
        for path, file in batch:
            data = blobs[file.blob] if file.blob else b""
            for step in file.steps:
                data = _patched(data, step, file.reverse)
            yield path, data


def _patched(data: bytes, step: FileDiff, reverse: bool) -> bytes:
    if step.change == ("deleted" if reverse else "added"):
        data = b""
    if not step.hunks:
        return data
    lines = apply_hunks(source_lines(data), step, reverse)
    # Analyzers report a missing final line feed, so it must be as the change leaves it.
    unended = {line[:1] for line, note in pairwise(step.hunks[-1].lines) if note[:1] == "\\"}
    is_open = bool(unended - {"+" if reverse else "-"})
    if not unended:
        is_open = data.rstrip(b"\0")[-1:] not in (b"", b"\n")
    return ("\n".join(lines) + ("" if is_open or not lines else "\n")).encode(errors="replace")


def _write(file: Path, data: bytes, *, is_program: bool) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    # Where letter case is ignored, a second spelling must not replace the first.
    with file.open("xb") as stream:
        stream.write(data)
    if is_program:
        file.chmod(0o755)


def _make_links(folder: Path, links: dict[str, str]) -> None:
    made = []
    for path, target in links.items():
        link = folder / path
        if target and "\0" not in target and os.path.realpath(link.parent) == str(link.parent):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
            made.append(link)
    # Whether one leads out can depend on the others, so look again after each removal.
    while outward := {k for k in made if not Path(os.path.realpath(k)).is_relative_to(folder)}:
        for link in outward:
            link.unlink()
        made = [link for link in made if link not in outward]


def _is_safe(path: str) -> bool:
    """A diff file may name any path, and a `.git` folder would run programs through git."""
    spelt = path.replace("\\", "/").lower()
    has_drive = os.name == "nt" and ":" in path
    return is_clean(spelt) and ".git" not in spelt.split("/") and not has_drive


def _parents(path: str) -> list[str]:
    return [path[:index] for index, letter in enumerate(path) if letter == "/"]
