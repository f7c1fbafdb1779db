"""Diffing, from their contents, the files whose patches a forge leaves out."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from crossjudge.providers.forges.errors import OversizeError
from crossjudge.providers.forges.forge import ChangedFile, Forge
from crossjudge.providers.forges.sections import PLAIN_MODE, quoted, unread_section
from crossjudge.providers.git import capture
from crossjudge.providers.git.objects import is_clean, is_regular
from crossjudge.providers.git.process import Git, GitMissingError
from crossjudge.state.sources import PullRequest

# Each costs two requests, and a workflow's token has 1,000 an hour.
_MOST_FILES = 400
_MOST_BYTES = 200_000_000


class _Version(NamedTuple):
    path: str
    mode: str
    data: bytes


def rebuilt(
    forge: Forge, pull: PullRequest, files: Sequence[ChangedFile]
) -> tuple[bytes, frozenset[str]]:
    """Their diff, and the true binaries among them. What cannot be fetched is marked unread."""
    fetched: dict[ChangedFile, tuple[_Version | None, _Version | None]] = {}
    size = 0
    for file in files[:_MOST_FILES]:
        if size <= _MOST_BYTES and (versions := _fetch(forge, pull, file)):
            fetched[file] = versions
            size += sum(len(version.data) for version in versions if version)
    data, binaries = b"", frozenset[str]()
    try:
        if fetched:
            data, binaries = _diff(list(fetched.values()))
    except GitMissingError:
        fetched.clear()
    return data + b"".join(unread_section(f) for f in files if f not in fetched), binaries


def _fetch(
    forge: Forge, pull: PullRequest, file: ChangedFile
) -> tuple[_Version | None, _Version | None] | None:
    versions: list[_Version | None] = []
    for commit, path, mode in (
        (pull.base, file.old_path, file.old_mode or PLAIN_MODE),
        (pull.head, file.new_path, file.new_mode or PLAIN_MODE),
    ):
        if path is None:
            versions.append(None)
            continue
        try:
            data = forge.file_at(commit, path) if is_clean(path) and is_regular(mode) else None
        except OversizeError:
            data = None
        if data is None:
            return None
        versions.append(_Version(path, mode, data))
    old, new = versions
    # Then what changed is something that we were not told, such as the mode.
    return None if old == new else (old, new)


def _diff(pairs: Sequence[tuple[_Version | None, _Version | None]]) -> tuple[bytes, frozenset[str]]:
    """Through two commits in a throwaway repository, so that it is what a clone would give."""
    stream = []
    for side, branch in enumerate((b"old", b"new")):
        stream.append(b"commit refs/heads/%s\ncommitter - <> 0 +0000\ndata 0\n" % branch)
        stream.append(b"from refs/heads/old\ndeleteall\n" if side else b"")
        for version in filter(None, (pair[side] for pair in pairs)):
            mode = b"100755" if version.mode == "100755" else b"100644"
            entry = b"M %s inline %s\ndata %d\n" % (mode, quoted(version.path), len(version.data))
            stream += [entry, version.data, b"\n"]
    with TemporaryDirectory(prefix="crossjudge-", ignore_cleanup_errors=True) as folder:
        git = Git(Path(folder), {"GIT_INDEX_FILE": None})
        git.output("init", "-q", "--template=")
        git.output("config", "core.ignoreCase", "false")
        git.output("fast-import", "--quiet", stdin=b"".join(stream))
        captured = capture(git.folder, base="refs/heads/old", head="refs/heads/new")
    return captured.data, captured.binaries
