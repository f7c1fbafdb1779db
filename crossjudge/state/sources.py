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


class PullRequest(Frozen):
    """A pull or merge request, at the commit that was reviewed."""

    forge: Literal["github", "gitlab"]
    api_url: str
    # "owner/name", or a GitLab project's whole path.
    project: str
    number: int
    url: str
    head: str
    # The merge base, where the diff starts.
    base: str
    # The tip of the target branch.
    target: str


class Source(Frozen):
    kind: Literal["working_tree", "staged", "base", "pull_request", "file", "stdin", "text"]
    description: str
    base: str | None = None
    head: str | None = None
    pull_request: PullRequest | None = None
