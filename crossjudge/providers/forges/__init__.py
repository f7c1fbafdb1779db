"""GitHub and GitLab: finding a pull request, fetching its change and commenting on it."""

from crossjudge.providers.forges.changes import FetchedChange, base_file, fetch_change
from crossjudge.providers.forges.forge import PostError
from crossjudge.providers.forges.lookup import current_pull_request, named_pull_request

__all__ = [
    "FetchedChange",
    "PostError",
    "base_file",
    "current_pull_request",
    "fetch_change",
    "named_pull_request",
]
