"""Blindspot's part in `fork`."""

from collections.abc import Sequence

from crossjudge.config.hooks import Hooks
from crossjudge.nodes.blindspot.case import Blindspot
from crossjudge.nodes.blindspot.intake.seats import outsider, part_tokens
from crossjudge.nodes.blindspot.rules.circularity import barred_families
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat


class _BlindspotHooks(Hooks):
    def forked(self, start: RunStart, stage: str, chosen: Sequence[Seat]) -> RunStart:
        if stage == "converge":
            return super().forked(start, stage, chosen)
        roles = start.roles
        if len(chosen) > 1 and "external" not in roles:
            # A run that had no outsider can be given one.
            roles = roles | dict.fromkeys(("external", "matcher"), roles["inside"])
        if len(chosen) == 2 and roles["matcher"] == roles["external"]:
            chosen = [*chosen, chosen[1]]
        start = super().forked(start.model_copy(update={"roles": roles}), stage, chosen)
        case = Blindspot(start)
        given = case.input
        if external := case.auditors.get("external"):
            outsider(external, barred_families(given.ties, case.roles["inside"].family))
        fitting = part_tokens(
            case.roles, start.templates, given.instructions, given.focus, given.part_tokens
        )
        return start.model_copy(update={"input": start.input | {"part_tokens": fitting}})


HOOKS = _BlindspotHooks()
