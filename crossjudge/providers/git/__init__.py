"""Reading a git repository. Nothing here writes to one, or reaches a remote."""

from crossjudge.providers.git.changes import Capture, capture
from crossjudge.providers.git.objects import committed_versions, read_committed
from crossjudge.providers.git.repository import differs_from, find_root, head_commit, is_tracked
from crossjudge.providers.git.revision import Revision, matching_checkout

__all__ = [
    "Capture",
    "Revision",
    "capture",
    "committed_versions",
    "differs_from",
    "find_root",
    "head_commit",
    "is_tracked",
    "matching_checkout",
    "read_committed",
]
