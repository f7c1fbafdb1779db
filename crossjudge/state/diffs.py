"""A parsed diff. Plain dataclasses, since a large change makes thousands of them."""

from dataclasses import dataclass
from typing import Literal

Change = Literal["added", "deleted", "modified", "renamed", "copied"]
Side = Literal["old", "new"]

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


@dataclass(frozen=True, slots=True)
class Hunk:
    old_start: int
    old_count: int
    new_start: int
    new_count: int
    # Each starts with its marker: a space, "+", "-" or a backslash.
    lines: tuple[str, ...]
    # The whole "@@" line.
    header: str


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    # Set only on a rename or a copy.
    old_path: str | None = None
    change: Change = "modified"
    header: tuple[str, ...] = ()
    hunks: tuple[Hunk, ...] = ()
    binary: bool = False
    submodule: bool = False
    old_mode: str | None = None
    new_mode: str | None = None
    # None for a binary file.
    added: int | None = 0
    removed: int | None = 0
    # The file's section is split_lines(text)[start:end].
    start: int = 0
    end: int = 0
    # The diff says that the contents changed, and does not hold them.
    unread: bool = False
