"""What a working tree holds that its index does not, and which of that a diff may hold."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from crossjudge.providers.git.objects import path_text
from crossjudge.providers.git.repository import Git, as_input, open_repository, records
from crossjudge.providers.git.scratch import Scratch, conflict, scratch_for
from crossjudge.state.errors import UsageError
from crossjudge.text.secrets import is_secret_path

_OWN_FOLDER = b".crossjudge/"
# The paths that stand for all of a folder.
_ALL = [b""]
_LARGEST_OUTPUT = 200_000_000

_RUN = rb"[0-9a-f]{12}"
_HEAD = rb"[0-9a-f]{64}"
_JSON = (
    rb'\{\s+"schema": \d+,\s+"run": "%s",\s+"protocol": .*\n\}\s*' % _RUN,
    rb'\{\s+"\$schema": "[^"]+",[^{]+\{\s+"tool": \{\s+"driver": \{\s+"name": "crossjudge",'
    rb".*\n\}\s*",
    rb'\{"run":"%s","seq":0,[^\n]*\n(?:\{"(?:run|blob|payload\w*)":[^\n]*\}\s*)*+' % _RUN,
)
# How each of our reports and exports starts and ends. No name that holds code is among them.
_OWN_OUTPUT = {
    **dict.fromkeys((".json", ".jsonl", ".sarif"), b"|".join(_JSON)),
    ".md": rb"(?:## |> \*\*)[A-Z]{4}.*\n- Run %s\s+- Head %s\s*" % (_RUN, _HEAD),
    ".txt": rb"\W*[A-Z]{4}.*\WRun %s\W+Head\s+%s\s*" % (_RUN, _HEAD),
    ".html": rb"<!doctype html>.*<li>Run %s</li><li>Head %s</li></ul></div></main>\s+</body>"
    rb"\s+</html>\s*" % (_RUN, _HEAD),
}


@dataclass
class Status:
    staged: list[bytes] = field(default_factory=list)
    # Untracked files too, but for those below.
    edited: list[bytes] = field(default_factory=list)
    removed: list[bytes] = field(default_factory=list)
    # Untracked, and named as files of credentials are.
    secret: list[bytes] = field(default_factory=list)
    # Untracked reports and exports of ours. They would tell a seat what the others said.
    own: list[bytes] = field(default_factory=list)
    # Work in other repositories inside this one, which no diff of this one can hold. A final "/"
    # stands for all of a folder.
    nested: list[bytes] = field(default_factory=list)


def read_status(scratch: Scratch) -> Status:
    """Against the scratch index, which must be a copy of the repository's."""
    git, root = scratch.staging(), scratch.repository.root
    entries = [
        entry.split(b"\t", 1) for entry in records(git.output("ls-files", "-z", "-v", "--stage"))
    ]
    _clear_flags(git, entries)
    options = ("--untracked-files=all", "--ignore-submodules=dirty", "--no-renames")
    status = Status()
    for entry in records(git.output("status", "--porcelain=v2", "-z", *options)):
        if entry.startswith(b"u "):
            raise conflict(entry.split(b" ", 10)[10])
        if entry.startswith(b"? ") and not entry.startswith(_OWN_FOLDER, 2):
            _sort_untracked(status, root, entry[2:])
        elif entry.startswith(b"1 "):
            _, states, *_, path = entry.split(b" ", 8)
            if not states.startswith(b"."):
                status.staged.append(path)
            if not states.endswith(b"."):
                (status.removed if states.endswith(b"D") else status.edited).append(path)
    for about, path in entries:
        if about.startswith(b"160000", 2):
            status.nested += [b"%s/%s" % (path, each) for each in _work_in(_at(root, path))]
    return status


def stage(scratch: Scratch, status: Status) -> None:
    """Brings the scratch index up to date with the working tree."""
    git = scratch.staging()
    _update_index(git, status.removed, "--force-remove")
    _update_index(git, status.edited, "--add", "--remove", "--replace")


def _clear_flags(git: Git, entries: list[list[bytes]]) -> None:
    """Git does not look at a file so flagged. One that a sparse checkout lacks is not deleted."""
    assumed = [path for about, path in entries if about[:1].islower()]
    skipped = [path for about, path in entries if about[:1] in b"Ss"]
    present = [path for path in skipped if os.path.lexists(_at(git.folder, path))]
    _update_index(git, assumed, "--no-assume-unchanged")
    _update_index(git, present, "--no-skip-worktree")


def _update_index(git: Git, paths: list[bytes], *options: str) -> None:
    if paths:
        git.output("update-index", *options, "-z", "--stdin", stdin=as_input(paths))


def _sort_untracked(status: Status, root: Path, path: bytes) -> None:
    if path.endswith(b"/"):
        status.nested.append(path)
    elif is_secret_path(path_text(path)):
        status.secret.append(path)
    else:
        (status.own if _is_own_output(_at(root, path)) else status.edited).append(path)


def _is_own_output(file: Path) -> bool:
    with suppress(OSError):
        # A ledger's own file is binary, and its locks are empty.
        if file.parent.name.endswith("-locks") and not file.lstat().st_size:
            return True
        if (shape := _OWN_OUTPUT.get(file.suffix)) and not file.is_symlink() and file.is_file():
            is_small = file.stat().st_size <= _LARGEST_OUTPUT
            return is_small and bool(re.fullmatch(shape, file.read_bytes(), re.DOTALL))
    return False


def _work_in(submodule: Path) -> list[bytes]:
    """Git's own account of a submodule obeys that one's settings and flags, which can hide work."""
    if submodule.is_symlink() or not submodule.is_dir() or not any(submodule.iterdir()):
        return []
    try:
        repository = open_repository(submodule, own_index=True)
        if not repository.root.samefile(submodule):
            # It is not initialised, and git sees no file that is put there.
            return _ALL
        with scratch_for(repository) as scratch:
            scratch.copy_index()
            status = read_status(scratch)
    except UsageError:
        # Such as a conflict there, which is no reason to refuse what is staged here.
        return _ALL
    paths = {*status.staged, *status.edited, *status.removed, *status.nested}
    return [path.rstrip(b"/") + b"/" * _at(submodule, path).is_dir() for path in sorted(paths)]


def _at(root: Path, path: bytes) -> Path:
    return root / os.fsdecode(path)
