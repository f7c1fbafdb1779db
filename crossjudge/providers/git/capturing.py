"""Capturing the change under review."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from crossjudge.providers.git.bases import (
    default_branch,
    is_own_branch,
    merge_base,
    resolve,
    short_name,
)
from crossjudge.providers.git.patches import diff_trees
from crossjudge.providers.git.repository import open_repository
from crossjudge.providers.git.scratch import scratch_for
from crossjudge.providers.git.snapshot import stage_working_tree, undo_new_attributes, write_tree
from crossjudge.state.errors import UsageError
from crossjudge.state.sources import Checkout, Source
from crossjudge.text.encoding import well_formed


@dataclass(frozen=True)
class Capture:
    data: bytes
    source: Source
    checkout: Checkout
    # Files whose content is binary on both sides.
    binaries: frozenset[str]
    # What the diff leaves out. A final "/" marks a nested repository or an edited submodule.
    untracked: tuple[str, ...]


def capture(
    root: Path,
    *,
    base: str | None = None,
    staged: bool = False,
    head: str | None = None,
    untracked: bool = False,
) -> Capture:
    """The working tree, the index or `head`, against a merge base with `base`.

    Without `base`, the index is compared with HEAD and the others with the default branch, and
    the working tree includes its untracked files. `untracked` includes them with a `base` too.
    """
    if staged and head is not None:
        raise UsageError("Staged changes and a head commit cannot be combined.", "Choose one.")
    repository = open_repository(root)
    tip = repository.head if head is None else resolve(repository, head)
    ref = base
    if ref is None:
        ref = "HEAD" if staged or tip is None else default_branch(repository)
    start = tip if ref == "HEAD" and head is None else merge_base(repository, ref, tip)
    old = start or hashlib.new(repository.object_format, b"tree 0\0").hexdigest()

    left_out: tuple[str, ...] = ()
    with scratch_for(repository) as scratch:
        if head is not None and tip:
            patch = diff_trees(scratch, old, tip)
        else:
            scratch.copy_index()
            if not staged:
                left_out = stage_working_tree(scratch, with_untracked=untracked or base is None)
            patch = diff_trees(scratch, old, write_tree(scratch))
            if not staged and patch.touches_attributes and undo_new_attributes(scratch, old):
                patch = diff_trees(scratch, old, write_tree(scratch))

    if not patch.data and base is None and not staged and tip and is_own_branch(repository, ref):
        raise UsageError(
            f"Nothing differs from {short_name(ref)}, but that seems to be this very branch.",
            "Name the branch that the change starts from with --base, fetching it if need be.",
        )
    subject = "the staged changes" if staged else head or "the working tree"
    source = Source(
        kind="staged" if staged else "working_tree" if base is None and head is None else "base",
        description=well_formed(_description(subject, ref, start, is_plural=staged)),
        base=start,
        head=tip,
    )
    checkout = Checkout(
        root=str(repository.root), commit=start if head is None else tip, apply_diff=head is None
    )
    return Capture(patch.data, source, checkout, patch.binaries, left_out)


def _description(subject: str, ref: str, start: str | None, *, is_plural: bool) -> str:
    if start is None:
        return f"{subject} of a repository with no commit yet"
    if ref == "HEAD":
        return f"{subject} against HEAD ({start[:7]})"
    whose = "their" if is_plural else "its"
    return f"{subject} against {whose} merge base with {short_name(ref)} ({start[:7]})"
