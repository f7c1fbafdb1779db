"""A pull request's change. Whatever the forge leaves out is an error or is marked unread."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossjudge.providers.forges.clones import has_commit
from crossjudge.providers.forges.errors import FETCH_COMMITS, ForgeError
from crossjudge.providers.forges.forge import ChangedFile, Forge, forge_of
from crossjudge.providers.forges.rebuilding import rebuilt
from crossjudge.providers.forges.sections import as_changed_file, listed_section, parsed_section
from crossjudge.providers.git import capture
from crossjudge.providers.git.objects import is_clean
from crossjudge.state.errors import UsageError
from crossjudge.state.sources import Checkout, PullRequest

_SECTION_START = re.compile(rb"(?<=\n)(?=diff --git )")

# Each file, with its section of the diff if the forge gave it whole.
_Sections = Sequence[tuple[ChangedFile, bytes | None]]


@dataclass(frozen=True)
class FetchedChange:
    data: bytes
    checkout: Checkout | None
    # Files whose content was seen to be binary. Any other that `data` calls binary is unread.
    binaries: frozenset[str]


def fetch_change(pull: PullRequest, root: Path | None) -> FetchedChange:
    """From the clone if it has both commits, and else from the forge."""
    checkout = None
    if root and has_commit(root, pull.head):
        if local := _from_clone(pull, root):
            return local
        checkout = Checkout(root=str(root), commit=pull.head, apply_diff=False)
    elif root and has_commit(root, pull.base):
        checkout = Checkout(root=str(root), commit=pull.base, apply_diff=True)
    with forge_of(pull) as forge:
        count = _file_count(forge, pull)
        try:
            sections = _from_whole_diff(forge, pull, count) or _from_list(forge, pull, count)
        finally:
            # The forge serves whichever head is newest, page by page.
            _file_count(forge, pull)
        rest, binaries = rebuilt(forge, pull, [file for file, text in sections if text is None])
    return FetchedChange(b"".join(text or b"" for _, text in sections) + rest, checkout, binaries)


def base_file(pull: PullRequest, path: str) -> bytes | None:
    """None if the base commit has no such file."""
    if not is_clean(path):
        return None
    with forge_of(pull) as forge:
        return forge.file_at(pull.base, path)


def _from_clone(pull: PullRequest, root: Path) -> FetchedChange | None:
    try:
        local = capture(root, base=pull.base, head=pull.head)
    except UsageError:
        # A shallow or partial clone may lack the base, the history or the contents.
        return None
    is_same = local.source.base == pull.base
    return FetchedChange(local.data, local.checkout, local.binaries) if is_same else None


def _file_count(forge: Forge, pull: PullRequest) -> int:
    """Also checks that the forge still shows the change that `pull` describes."""
    now, count = forge.snapshot(pull.number, known=pull)
    if (now.base, now.head) != (pull.base, pull.head):
        raise ForgeError(
            f"The pull request moved from {pull.base[:7]}..{pull.head[:7]} to"
            f" {now.base[:7]}..{now.head[:7]} while it was being read.",
            "Run again.",
        )
    if count is None:
        raise ForgeError("The forge cannot list all of the pull request's files.", FETCH_COMMITS)
    return count


def _from_whole_diff(forge: Forge, pull: PullRequest, count: int) -> _Sections | None:
    sections = []
    for text in filter(None, _SECTION_START.split(forge.whole_diff(pull) or b"")):
        if (file := parsed_section(text)) is None:
            return None
        whole = text if text.endswith(b"\n") else text + b"\n"
        sections.append((as_changed_file(file), None if file.binary or file.unread else whole))
    return sections if len({file.path for file, _ in sections}) == count else None


def _from_list(forge: Forge, pull: PullRequest, count: int) -> _Sections:
    files = list(dict.fromkeys(forge.listed_files(pull)))
    if len(files) < count:
        raise ForgeError(
            f"The forge lists only {len(files):,} of the pull request's {count:,} files.",
            FETCH_COMMITS,
        )
    return [(file, listed_section(file)) for file in forge.completed(pull, files)]
