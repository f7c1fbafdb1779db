"""Finding a repository and its parts."""

import os
from dataclasses import dataclass
from pathlib import Path

from crossjudge.providers.git.process import Git, GitMissingError
from crossjudge.state.errors import UsageError

_OUTSIDE = (b"not a git repository (or any", b"must be run in a work tree")


@dataclass(frozen=True)
class Repository:
    root: Path
    objects: Path
    index: Path
    object_format: str
    is_shallow: bool
    # None before the first commit.
    head: str | None

    @property
    def git(self) -> Git:
        return Git(self.root)


def find_root(start: Path) -> Path | None:
    """None outside a work tree, or without git. A repository that git refuses is an error."""
    start = start.absolute()
    git = Git(next(folder for folder in (start, *start.parents) if folder.is_dir()))
    try:
        result = git.run("rev-parse", "--show-toplevel")
    except GitMissingError:
        return None
    if not result.returncode:
        return Path(os.fsdecode(result.stdout.removesuffix(b"\n")))
    if any(sign in result.stderr for sign in _OUTSIDE):
        return None
    raise git.failure("rev-parse", result)


def open_repository(root: Path) -> Repository:
    git = Git(root)
    result = git.run(
        *("rev-parse", "--show-toplevel", "--git-path", "objects", "--git-path", "index"),
        *("--show-object-format", "--is-shallow-repository", "--verify", "-q", "HEAD"),
    )
    if result.returncode not in (0, 1):
        raise git.failure("rev-parse", result)
    answers = os.fsdecode(result.stdout).split("\n")[:-1]
    if len(answers) != 6 - result.returncode or answers[3] not in ("sha1", "sha256"):
        raise UsageError(
            f"git's description of the repository at {str(root)!r} cannot be read.",
            "Use git 2.32 or later, and a path with no line break in it.",
        )
    top, objects, index, object_format, shallow, *head = answers
    return Repository(
        root=Path(top),
        objects=root.absolute() / objects,
        index=root.absolute() / index,
        object_format=object_format,
        is_shallow=shallow == "true",
        head=head[0] if head else None,
    )


def head_commit(root: Path) -> str | None:
    return open_repository(root).head


def differs_from(root: Path, commit: str) -> bool:
    """Whether the checkout has edits, or is neither at the commit nor at a CI merge of it."""
    git = Git(root)
    head_and_merged = git.run("rev-parse", "HEAD", "HEAD^2").stdout.decode().split()
    edits = git.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return commit not in head_and_merged or bool(edits.stdout)


def is_tracked(root: Path, path: Path) -> bool:
    """Whether the index or HEAD holds the path, or anything under it."""
    path = root / path
    # The path as written may pass through a tracked link, or reach the root through another.
    spellings = (Path(os.path.normpath(path)), path.parent.resolve() / path.name)
    inside = {
        # Many file systems ignore letter case, so a tracked file may answer to another spelling.
        f":(literal,icase){spelling.relative_to(top).as_posix()}"
        for spelling in spellings
        for top in (root, root.resolve())
        if spelling.is_relative_to(top)
    }
    if not inside:
        return False
    git = Git(root, {"GIT_LITERAL_PATHSPECS": None})
    result = git.run("ls-files", "-z", "--with-tree=HEAD", "--", *inside)
    if result.returncode:
        # There may be no commit yet; any other fault shows again here.
        return bool(git.output("ls-files", "-z", "--", *inside))
    return bool(result.stdout)
