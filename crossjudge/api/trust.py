"""`trust`: recording that the user allows what a repository's config does."""

from contextlib import suppress
from pathlib import Path

from crossjudge.config.project import Project
from crossjudge.config.settings import repository_risks
from crossjudge.config.trust import Risks, record
from crossjudge.providers.git.changes import default_base
from crossjudge.state.errors import UsageError
from crossjudge.state.sources import Source


def trust(folder: Path, *, with_base: bool) -> dict[str, Risks]:
    """What it trusted, by the version of the config that holds it."""
    found = {"the working copy": repository_risks(Project(folder, in_git=with_base))}
    # A base that is unknown, or whose config is broken, is for `review` to report.
    with suppress(UsageError):
        if with_base and (base := default_base(folder)):
            source = Source(kind="base", description="", base=base)
            project = Project(folder, in_git=True, source=source)
            if (risks := repository_risks(project, committed_only=True)) not in found.values():
                found[f"the base revision, {base[:7]}"] = risks
    trusted = {version: risks for version, risks in found.items() if risks.lines}
    for risks in trusted.values():
        record(folder, risks.hash)
    return trusted
