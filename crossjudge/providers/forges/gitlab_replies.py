"""What we read of GitLab's replies."""

from crossjudge.providers.forges.replies import Commit, Partial


class User(Partial):
    id: int


class Project(Partial):
    id: int
    path_with_namespace: str
    forked_from_project: "Project | None" = None


class ListedMerge(Partial):
    iid: int
    source_branch: str
    # None once the fork is deleted.
    source_project_id: int | None
    target_project_id: int


class DiffRefs(Partial):
    base_sha: Commit | None = None
    start_sha: Commit | None = None
    head_sha: Commit | None = None


class Merge(Partial):
    web_url: str
    sha: str | None = None
    # These two are filled in a while after each push.
    diff_refs: DiffRefs | None = None
    changes_count: str | None = None


class Diff(Partial):
    old_path: str
    new_path: str
    new_file: bool
    deleted_file: bool
    a_mode: str | None = None
    b_mode: str | None = None
    diff: str | None = None
    collapsed: bool | None = None
    too_large: bool | None = None


class Note(Partial):
    id: int
    author: User | None = None
    body: str | None = None
    type: str | None = None
    system: bool = False


class Discussion(Partial):
    id: str
    notes: list[Note]
