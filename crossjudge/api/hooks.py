"""What a protocol may add to the operations that all protocols share."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from crossjudge.graphs.protocols import BUILT_IN
from crossjudge.state.document import Document
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice, Report
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat

if TYPE_CHECKING:
    from crossjudge.api.project import Project


class Hooks(Protocol):
    """A built-in protocol has these as `api/<name>/continuing.py`."""

    def project_of(self, start: RunStart, *, trusted: bool) -> "Project":
        """Where the run's config is read from now."""

    def forked(self, start: RunStart, stage: str, chosen: Sequence[Seat]) -> RunStart:
        """Gives the chosen seats the roles from `stage` on."""

    def post(self, start: RunStart, report: Report, document: Document) -> list[Notice]:
        """Sends the sealed report wherever the run asked for it to go."""


class _NoHooks:
    def project_of(self, start: RunStart, *, trusted: bool) -> "Project":
        from crossjudge.api.project import Project

        return Project(Path.cwd(), in_git=False)

    def forked(self, start: RunStart, stage: str, chosen: Sequence[Seat]) -> RunStart:
        if chosen:
            raise UsageError(f"A {start.protocol} run cannot change seats.", "Drop --seat.")
        return start

    def post(self, start: RunStart, report: Report, document: Document) -> list[Notice]:
        return []


def hooks_for(protocol: str) -> Hooks:
    if protocol in BUILT_IN:
        return cast(Hooks, import_module(f"crossjudge.api.{protocol}.continuing"))
    return _NoHooks()
