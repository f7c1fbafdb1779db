"""The walk graph."""

from typing import TYPE_CHECKING

from crossjudge.engine.protocol import Protocol
from crossjudge.nodes.walk.outcome import conclude, independent
from crossjudge.nodes.walk.report import lay_out
from crossjudge.nodes.walk.steps import CONSULT, DECIDE, SUM_UP, walk_templates
from crossjudge.state.walk import WalkInput, WalkReport, WalkState

if TYPE_CHECKING:
    from crossjudge.graphs.wiring import Wiring


def _wire(graph: "Wiring") -> None:
    graph.start(DECIDE)
    graph.fan_out(DECIDE, CONSULT, join=SUM_UP)
    graph.end(SUM_UP)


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
    checks=(independent,),
)
