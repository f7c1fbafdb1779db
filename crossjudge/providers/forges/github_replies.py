"""What we read of GitHub's replies."""

from crossjudge.providers.forges.replies import Commit, Partial


class User(Partial):
    login: str


class Viewer(Partial):
    viewer: User


class ViewerReply(Partial):
    data: Viewer


class Repository(Partial):
    full_name: str
    parent: "Repository | None" = None


class Tip(Partial):
    sha: Commit


class Branch(Tip):
    ref: str


class ListedPull(Partial):
    number: int
    head: Branch


class Pull(Partial):
    html_url: str
    head: Tip
    base: Tip
    changed_files: int


class Comparison(Partial):
    merge_base_commit: Tip


class File(Partial):
    filename: str
    status: str
    additions: int
    deletions: int
    patch: str | None = None
    previous_filename: str | None = None


class TreeEntry(Partial):
    path: str
    mode: str
    type: str
    sha: str


class Tree(Partial):
    tree: list[TreeEntry]
    truncated: bool


class Blob(Partial):
    sha: str
    size: int | None = None
    encoding: str = ""
    content: str = ""


class Content(Blob):
    type: str


class Authored(Partial):
    """A review, or a comment in one."""

    id: int
    html_url: str
    body: str | None = None
    # None once the account is deleted.
    user: User | None = None
    state: str | None = None
    in_reply_to_id: int | None = None
