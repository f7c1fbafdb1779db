"""Sources of evidence. Importing this is cheap: each library loads on first use."""

from crossjudge.providers.evidence.fetching import fetch_page
from crossjudge.providers.evidence.library import Library
from crossjudge.providers.evidence.searching import search_not_ready, search_web

__all__ = ["Library", "fetch_page", "search_not_ready", "search_web"]
