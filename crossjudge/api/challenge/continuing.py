"""The challenge's part in `resume` and `fork`."""

from collections.abc import Sequence
from pathlib import Path

from crossjudge.api.challenge.intake import check_whole, fitted
from crossjudge.api.hooks import Hooks
from crossjudge.api.project import Project
from crossjudge.graphs.challenge import PROTOCOL
from crossjudge.nodes.challenge.case import Target
from crossjudge.providers.git import find_root
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat


class _ChallengeHooks(Hooks):
    def project_of(self, start: RunStart, *, trusted: bool) -> Project:
        here, target = super().project_of(start, trusted=trusted), Target(start)
        checkout = target.input.checkout
        is_there = checkout and Path(checkout.root).is_dir()
        root = find_root(Path(checkout.root) if checkout and is_there else here.folder)
        change, files = target.input.change, target.changed
        return Project(root or here.folder, in_git=bool(root), source=change, files=files)

    def reaches(self, start: RunStart) -> str | None:
        given = Target(start).input
        if given.commands:
            return "run the commands that it names"
        if given.checkout and Path(given.checkout.root) != find_root(Path.cwd()):
            return f"read {given.checkout.root}"
        return None

    def forked(self, start: RunStart, stage: str, chosen: Sequence[Seat]) -> RunStart:
        """From the top, a second seat both refutes and cross-checks, as in a new run."""
        if stage not in PROTOCOL.stages_through("attack"):
            return super().forked(start, stage, chosen)
        if len(chosen) == 2 and "cross_check" in start.roles:
            chosen = [*chosen, chosen[1]]
        start = super().forked(start, stage, chosen)
        given = fitted(Target(start).input, start.seats, start.templates)
        start = start.model_copy(update={"input": given.model_dump(mode="json")})
        check_whole(start)
        return start


HOOKS = _ChallengeHooks()
