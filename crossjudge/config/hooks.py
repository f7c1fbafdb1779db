"""The few places where `resume`, `fork` and publishing depend on the protocol."""

from collections.abc import Sequence
from pathlib import Path

from crossjudge.config.project import Project
from crossjudge.config.seats import contradictions, seated
from crossjudge.graphs.registry import protocol_named
from crossjudge.providers.git import find_root
from crossjudge.state.document import Document
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice, Report
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat


class Hooks:
    """These suit a protocol with plain roles. One that needs more has a subclass."""

    def project_of(self, start: RunStart, *, trusted: bool) -> Project:
        """Where the run's config is read from now. An imported run is not `trusted`."""
        if not trusted and (reach := self.reaches(start)):
            cure = "It can be shown, replayed and verified. To go further, start a run of your own."
            raise UsageError(f"This run was imported, and going on would {reach}.", cure)
        root = find_root(Path.cwd())
        return Project(root or Path.cwd(), in_git=bool(root))

    def reaches(self, start: RunStart) -> str | None:
        """What its steps would do on this machine besides asking seats, such as "read files"."""
        return None

    def forked(self, start: RunStart, stage: str, chosen: Sequence[Seat]) -> RunStart:
        """The chosen seats take, in order, the roles that act from `stage` on."""
        protocol = protocol_named(start.protocol)
        kept = protocol.stages_through(stage)[:-1]
        ahead = [r for r in protocol.roles if r.stage not in kept and r.name in start.roles]
        vacant = [role.name for role in ahead if role.follows not in {r.name for r in ahead}]
        if len(chosen) > len(vacant) or not all(seat.is_reader for seat in chosen):
            cause = f"From {stage} on, the roles for a model are: {', '.join(vacant) or 'none'}."
            raise UsageError(cause, "Give at most one --seat for each.")
        seats = {seat.name: seat for seat in start.seats}
        new = {role: seated(s, seats).name for role, s in zip(vacant, chosen, strict=False)}
        roles = start.roles | new | {r.name: new[r.follows] for r in ahead if r.follows in new}
        sitting = tuple(seat for name, seat in seats.items() if name in roles.values())
        notices = (*(each for each in start.notices if not each.seat), *contradictions(sitting))
        return start.model_copy(update={"roles": roles, "seats": sitting, "notices": notices})

    def post(self, start: RunStart, report: Report, document: Document) -> list[Notice]:
        """Sends the sealed report wherever the run asked for it to go."""
        return []


def hooks_for(protocol: str) -> Hooks:
    """Each is imported by name, so a file that moves is an error and never a dropped guard."""
    hooks: Hooks
    match protocol:
        case "review":
            from crossjudge.nodes.review.intake.hooks import HOOKS as hooks
        case "claim":
            from crossjudge.nodes.claim.intake import HOOKS as hooks
        case "blindspot":
            from crossjudge.nodes.blindspot.intake.hooks import HOOKS as hooks
        case "challenge":
            from crossjudge.nodes.challenge.intake import HOOKS as hooks
        case "walk":
            from crossjudge.nodes.walk.intake import HOOKS as hooks
        case _:
            hooks = Hooks()
    return hooks
