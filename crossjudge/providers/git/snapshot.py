"""Turning the index or the working tree into a tree object, in the scratch directory."""

import os
from dataclasses import dataclass, field

from crossjudge.providers.git.objects import path_text
from crossjudge.providers.git.process import Git, as_input, records
from crossjudge.providers.git.scratch import Scratch
from crossjudge.state.errors import UsageError
from crossjudge.text.diffs.names import quote

_OWN_FOLDER = b".crossjudge/"
# The attributes that rewrite a file's content on its way into the index.
_REWRITING = ("filter", "ident", "working-tree-encoding")


@dataclass
class _Status:
    edited: list[bytes] = field(default_factory=list)
    removed: list[bytes] = field(default_factory=list)
    untracked: list[bytes] = field(default_factory=list)
    # Other repositories inside this one, whose files no diff of this one can hold.
    nested: list[bytes] = field(default_factory=list)


def stage_working_tree(scratch: Scratch, *, with_untracked: bool) -> tuple[str, ...]:
    """Brings the scratch index up to date, and returns the paths that it leaves out."""
    git = scratch.staging()
    status = _read_status(git)
    if status.removed:
        git.output(
            "update-index", "--force-remove", "-z", "--stdin", stdin=as_input(status.removed)
        )
    if added := status.edited + (status.untracked if with_untracked else []):
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        git.output("update-index", *options, stdin=as_input(added))
    left_out = status.nested + ([] if with_untracked else status.untracked)
    return tuple(sorted(map(path_text, left_out)))


def write_tree(scratch: Scratch) -> str:
    git = scratch.staging()
    result = git.run("write-tree", "--missing-ok")
    if not result.returncode:
        return result.stdout.decode().strip()
    if conflicts := records(git.output("ls-files", "--unmerged", "-z")):
        raise _conflict(conflicts[0].partition(b"\t")[2])
    raise git.failure("write-tree", result)


def _read_status(git: Git) -> _Status:
    options = ("--untracked-files=all", "--ignore-submodules=none", "--no-renames")
    status = _Status()
    for entry in records(git.output("status", "--porcelain=v2", "-z", *options)):
        if entry.startswith(b"u "):
            raise _conflict(entry.split(b" ", 10)[10])
        if entry.startswith(b"? ") and not entry.startswith(_OWN_FOLDER, 2):
            (status.nested if entry.endswith(b"/") else status.untracked).append(entry[2:])
        elif entry.startswith(b"1 "):
            _, states, submodule, *_, path = entry.split(b" ", 8)
            if submodule[2:] != b"..":
                status.nested.append(path + b"/")
            if not states.endswith(b"."):
                (status.removed if states.endswith(b"D") else status.edited).append(path)
    return status


def _conflict(path: bytes) -> UsageError:
    return UsageError(
        f"{path_text(path)} has unresolved conflicts.",
        "Resolve them and `git add` the file, or abort the merge.",
    )


def undo_new_attributes(scratch: Scratch, start: str) -> bool:
    """Stages as they are on disk the files that the change's own attributes would rewrite."""
    git, before = scratch.staging(), scratch.staging("before")
    before.output("read-tree", start)
    modes = {
        entry.partition(b"\t")[2]: entry[:6]
        for entry in records(git.output("ls-files", "--stage", "-z"))
        if entry.startswith(b"100")
    }
    rules = _rewriting_rules(git, list(modes)) - _rewriting_rules(before, list(modes), "--cached")
    root = scratch.repository.root
    paths = sorted(
        path
        for path in {path for path, _, _ in rules}
        if (file := root / os.fsdecode(path)).is_file() and not file.is_symlink()
    )
    if not paths:
        return False
    names = b"".join(quote(path) + b"\n" for path in paths)
    blobs = git.output("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split()
    entries = [b"%s %s\t%s" % (modes[p], blob, p) for p, blob in zip(paths, blobs, strict=True)]
    git.output("update-index", "-z", "--index-info", stdin=as_input(entries))
    return True


def _rewriting_rules(git: Git, paths: list[bytes], *options: str) -> set[tuple[bytes, ...]]:
    fields = records(
        git.output("check-attr", *options, "-z", "--stdin", *_REWRITING, stdin=as_input(paths))
    )
    rules = zip(fields[0::3], fields[1::3], fields[2::3], strict=True)
    return {rule for rule in rules if rule[2] not in (b"unspecified", b"unset")}
