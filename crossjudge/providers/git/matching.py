"""Telling whether a supplied diff belongs to the commit that is checked out."""

from pathlib import Path

from crossjudge.providers.git.objects import Entry, list_tree, read_blobs
from crossjudge.providers.git.process import Git
from crossjudge.providers.git.repository import open_repository
from crossjudge.state.diffs import SUBMODULE_MODE, FileDiff
from crossjudge.state.sources import Checkout
from crossjudge.text.diffs import apply_hunks, fits, source_lines
from crossjudge.text.diffs.sides import Lineage, lineages


def matching_checkout(root: Path, files: list[FileDiff]) -> Checkout | None:
    """HEAD, if it is the diff's result or its starting point."""
    changed = lineages([file for file in files if not file.unread])
    repository = open_repository(root)
    if not changed or repository.head is None:
        return None
    tree = list_tree(repository.git, repository.head)
    paths = {*changed, *(lineage.origin for lineage in changed.values() if lineage.origin)}
    head = _contents(repository.git, {path: tree[path] for path in paths & tree.keys()})

    is_result = all(_ends_as(head.get(path), lineage) for path, lineage in changed.items())
    is_start = all(_starts_as(head, path, lineage) for path, lineage in changed.items())
    if is_result and is_start:
        is_result = _is_likelier_result(files, tree)
    elif not (is_result or is_start):
        return None
    return Checkout(root=str(repository.root), commit=repository.head, apply_diff=not is_result)


def _contents(git: Git, entries: dict[str, Entry]) -> dict[str, list[str]]:
    blobs = read_blobs(git, [item.blob for item in entries.values() if item.mode != SUBMODULE_MODE])
    return {
        path: [f"Subproject commit {entry.blob}"]
        if entry.mode == SUBMODULE_MODE
        else source_lines(blobs[entry.blob])
        for path, entry in entries.items()
    }


def _ends_as(lines: list[str] | None, lineage: Lineage) -> bool:
    if lines is None or not lineage.exists:
        return lines is None and not lineage.exists
    for step in reversed(lineage.steps):
        if step.binary:
            break
        if not fits(lines, step, "new"):
            return False
        lines = apply_hunks(lines, step, reverse=True)
        if step.change == "added":
            return not lines or step.submodule
    return True


def _starts_as(head: dict[str, list[str]], path: str, lineage: Lineage) -> bool:
    if lineage.origin is None:
        # A path that is only moved away is checked under its new name.
        return not lineage.steps or path not in head
    lines = head.get(lineage.origin)
    if lines is None:
        return False
    for step in lineage.steps:
        if step.binary:
            break
        if not fits(lines, step, "old"):
            return False
        lines = apply_hunks(lines, step)
    return True


def _is_likelier_result(files: list[FileDiff], tree: dict[str, Entry]) -> bool:
    """Both sides fit when lines come or go at a file's end; the longer one is no accident."""
    growth = sum((file.added or 0) - (file.removed or 0) for file in files)
    if growth:
        return growth > 0
    return all(tree[file.path].mode == file.new_mode for file in files if _changes_mode(file, tree))


def _changes_mode(file: FileDiff, tree: dict[str, Entry]) -> bool:
    return file.path in tree and file.old_mode != file.new_mode
