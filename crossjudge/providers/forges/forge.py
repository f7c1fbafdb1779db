"""What GitHub and GitLab have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from crossjudge.providers.forges.servers import Server, server_of
from crossjudge.state.sources import PullRequest

if TYPE_CHECKING:
    from crossjudge.providers.forges.client import Client


@dataclass(frozen=True)
class ChangedFile:
    # None on the side where the file does not exist.
    old_path: str | None
    new_path: str | None
    # The hunks alone. None if the forge left them out.
    patch: str | None = None
    # None where the forge does not say.
    old_mode: str | None = None
    new_mode: str | None = None
    # The numbers of added and removed lines that the patch must have.
    counts: tuple[int, int] | None = None
    is_content_same: bool = False

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


class Snapshot(NamedTuple):
    """A pull request as it is now."""

    pull: PullRequest
    # None if the forge cannot count them all.
    file_count: int | None


class Anchor(NamedTuple):
    """A line of the diff. An unchanged one has both numbers."""

    old_path: str
    new_path: str
    old_line: int | None
    new_line: int | None


class NewComment(NamedTuple):
    anchor: Anchor
    body: str


class Comment(NamedTuple):
    """One that is on the forge."""

    body: str
    url: str
    api_path: str
    is_inline: bool


class Forge(ABC):
    """One project on one server."""

    # Whether a summary and many comments can be created in one request.
    has_reviews: ClassVar[bool]
    # Whether a file can be commented on only if the forge's own list shows its patch.
    comments_need_patch: ClassVar[bool]
    client: "Client"

    def __init__(self, server: Server, project: str) -> None:
        self.server = server
        self.project = project

    def close(self) -> None:
        self.client.close()

    @abstractmethod
    def snapshot(
        self, number: int, root: Path | None = None, known: PullRequest | None = None
    ) -> Snapshot:
        """A clone at `root`, or what is `known` already, may save looking up the merge base."""

    @abstractmethod
    def open_from(self, branch: str, projects: Sequence[str]) -> list[int]:
        """The open pull requests from that branch in any of those projects."""

    @abstractmethod
    def parent(self) -> str | None:
        """The project that this one is a fork of."""

    def whole_diff(self, pull: PullRequest) -> bytes | None:
        """None if the forge will not give it in one piece."""
        return None

    @abstractmethod
    def listed_files(self, pull: PullRequest) -> list[ChangedFile]:
        """As far as the forge's list goes."""

    def completed(self, pull: PullRequest, files: list[ChangedFile]) -> list[ChangedFile]:
        """The listed files with what the list leaves out, and any that it misses."""
        return files

    @abstractmethod
    def file_at(self, commit: str, path: str) -> bytes | None:
        """None if the commit has no such file."""

    @abstractmethod
    def own_comments(self, pull: PullRequest) -> list[Comment]:
        """Those that the token's account wrote, oldest first, without replies."""

    @abstractmethod
    def create_summary(
        self, pull: PullRequest, body: str, comments: Sequence[NewComment] = ()
    ) -> Comment:
        """Takes comments only if the forge `has_reviews`. May raise MisplacedError."""

    @abstractmethod
    def create_comments(self, pull: PullRequest, comments: Sequence[NewComment]) -> None:
        """Takes several only if the forge `has_reviews`. May raise MisplacedError."""

    @abstractmethod
    def edit(self, comment: Comment, body: str) -> None: ...


@contextmanager
def connect(server: Server, project: str) -> Iterator[Forge]:
    # These import httpx, which a run without a forge should not pay for.
    from crossjudge.providers.forges.github import GitHub
    from crossjudge.providers.forges.gitlab import GitLab

    forge: Forge = GitHub(server, project) if server.kind == "github" else GitLab(server, project)
    with closing(forge):
        yield forge


@contextmanager
def forge_of(pull: PullRequest) -> Iterator[Forge]:
    with connect(server_of(pull), pull.project) as forge:
        yield forge
