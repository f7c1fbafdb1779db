"""The walk graph."""

from crossjudge.engine.protocol import Flow, Parts, Protocol
from crossjudge.nodes.walk.checks import TABLES
from crossjudge.nodes.walk.outcome import conclude, lay_out
from crossjudge.nodes.walk.steps import CONSULT, DECIDE, SUM_UP, walk_templates
from crossjudge.state.walk import WalkInput, WalkReport, WalkState


def _wire(graph: Flow) -> None:
    graph.start(DECIDE)
    graph.fan_out(DECIDE, CONSULT, join=SUM_UP)
    graph.end(SUM_UP)


def _parts() -> Parts:
    from crossjudge.nodes.walk.intake import WalkHooks

    return Parts(hooks=WalkHooks)


PROTOCOL = Protocol(
    name="walk",
    version=1,
    nodes=(DECIDE, CONSULT, SUM_UP),
    wire=_wire,
    open=lambda start: WalkInput.model_validate(start.input),
    state=WalkState,
    conclude=conclude,
    report=WalkReport,
    lay_out=lay_out,
    templates=walk_templates,
    tables=TABLES,
    parts=_parts,
)
