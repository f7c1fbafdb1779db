"""A subject that is a set of whole text files."""

from typing import Literal

from crossjudge.state.base import Frozen

# Left out by rule: no reader is meant to see these.
Exemption = Literal["ignored", "excluded", "dependencies", "secret", "link", "link_out", "binary"]
# Meant to be read, and not read.
Obstacle = Literal["unreadable", "too_large", "overlong_line", "seat_failed"]


class TextFile(Frozen):
    path: str
    text: str


class Skipped(Frozen):
    """A folder's path ends in a slash."""

    path: str
    reason: Exemption


class Unread(Frozen):
    path: str
    reason: Obstacle
