"""Where a change came from."""

from typing import Literal

from crossjudge.state.base import Frozen


class Checkout(Frozen):
    """How to read the reviewed revision again, whatever has happened to the working tree."""

    root: str
    # None in a repository that has no commit yet.
    commit: str | None
    # True if the reviewed revision is `commit` plus the diff, False if it is `commit` itself.
    apply_diff: bool


class Source(Frozen):
    kind: Literal["working_tree", "staged", "base", "file", "stdin", "text"]
    description: str
    base: str | None = None
    head: str | None = None
