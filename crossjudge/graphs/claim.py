"""The claim graph."""

from crossjudge.engine.protocol import Flow, Parts, Protocol
from crossjudge.nodes.claim.checks import TABLES
from crossjudge.nodes.claim.outcome import GATE, conclude
from crossjudge.nodes.claim.report import lay_out
from crossjudge.nodes.claim.rules import for_observing
from crossjudge.nodes.claim.steps import (
    GATHER,
    INQUIRE,
    PERMIT,
    PROPOSE,
    REASSESS,
    ROUTE,
    RUBRIC,
    RUN,
    Claim,
)
from crossjudge.nodes.claim.views import claim_templates
from crossjudge.state.claim import ClaimReport, ClaimState
from crossjudge.state.runs import Role


def _wire(graph: Flow) -> None:
    graph.start(ROUTE)
    graph.choose(ROUTE, lambda _, state: RUBRIC if state.mode else GATE, [RUBRIC, GATE])
    graph.fan_out(RUBRIC, INQUIRE, join=GATHER)
    graph.choose(
        GATHER, lambda _, state: PROPOSE if for_observing(state) else GATE, [PROPOSE, GATE]
    )
    graph.choose(
        PROPOSE, lambda _, state: GATE if state.proposal.failure else PERMIT, [PERMIT, GATE]
    )
    graph.fan_out(PERMIT, RUN, join=REASSESS, unless=lambda state: state.questions)
    graph.then(REASSESS, GATE)
    graph.end(GATE)


def _parts() -> Parts:
    from crossjudge.nodes.claim import intake
    from crossjudge.nodes.claim.options import ClaimOptions

    return Parts(
        options=ClaimOptions,
        intake=intake.take_in,
        hooks=intake.ClaimHooks,
        submission=intake.Input,
        demo=intake.DEMO,
    )


PROTOCOL = Protocol(
    name="claim",
    version=2,
    nodes=(ROUTE, RUBRIC, INQUIRE, GATHER, PROPOSE, PERMIT, RUN, REASSESS, GATE),
    wire=_wire,
    open=Claim,
    state=ClaimState,
    conclude=conclude,
    report=ClaimReport,
    lay_out=lay_out,
    templates=claim_templates,
    tables=TABLES,
    roles=(
        Role("rubric", "rubric"),
        Role("evidence", "evidence"),
        Role("route", "route", follows="rubric"),
        Role("observe", "observe", follows="rubric"),
    ),
    parts=_parts,
)
