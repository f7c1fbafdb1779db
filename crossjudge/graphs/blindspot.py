"""The blindspot graph. Both auditors read at once, and neither hears of the other."""

from crossjudge.engine.protocol import Flow, Parts, Protocol
from crossjudge.nodes.blindspot.case import Blindspot
from crossjudge.nodes.blindspot.checks import TABLES
from crossjudge.nodes.blindspot.outcome import conclude
from crossjudge.nodes.blindspot.report import lay_out
from crossjudge.nodes.blindspot.steps import AUDIT, CIRCULARITY, COLLECT, CONVERGE, MATCH, SELECT
from crossjudge.nodes.blindspot.views import blindspot_templates
from crossjudge.state.blindspot import BlindspotReport, BlindspotState
from crossjudge.state.runs import Role


def _wire(graph: Flow) -> None:
    graph.start(SELECT)
    graph.then(SELECT, CIRCULARITY)
    graph.fan_out(CIRCULARITY, AUDIT, join=COLLECT)
    graph.fan_out(COLLECT, MATCH, join=CONVERGE)
    graph.end(CONVERGE)


def _parts() -> Parts:
    from crossjudge.nodes.blindspot import intake
    from crossjudge.nodes.blindspot.options import BlindspotOptions

    return Parts(
        options=BlindspotOptions,
        intake=intake.take_in,
        hooks=intake.BlindspotHooks,
        submission=intake.Input,
        demo=intake.DEMO,
    )


PROTOCOL = Protocol(
    name="blindspot",
    version=2,
    nodes=(SELECT, CIRCULARITY, AUDIT, COLLECT, MATCH, CONVERGE),
    wire=_wire,
    open=Blindspot,
    state=BlindspotState,
    conclude=conclude,
    report=BlindspotReport,
    lay_out=lay_out,
    templates=blindspot_templates,
    tables=TABLES,
    roles=(Role("inside", "audit"), Role("external", "audit"), Role("matcher", "converge")),
    parts=_parts,
)
