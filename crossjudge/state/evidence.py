"""What a judge can consult: search results, pages, and the output of commands."""

from typing import Literal

from crossjudge.state.base import Frozen
from crossjudge.state.errors import CrossjudgeError
from crossjudge.state.seats import Seconds


class EvidenceError(CrossjudgeError):
    """A source could not be searched or read. It never means that nothing was found."""


class SearchSettings(Frozen):
    """The `[claim.search]` table."""

    provider: Literal["searxng", "tavily", "brave"]
    api_base: str | None = None
    api_key_env: str | None = None
    # For one search, with its retries.
    timeout: Seconds = 30


class Hit(Frozen):
    location: str
    title: str
    snippet: str


class Page(Frozen):
    location: str
    text: str
    # Differs from `location` after a redirect.
    final_location: str


class Observed(Frozen):
    """What a command printed."""

    # None, with a `problem`, unless the program ran to its own end.
    code: int | None
    output: str
    problem: str | None = None
