"""The rethink graph."""

from crossjudge.engine.protocol import Flow, Parts, Protocol
from crossjudge.nodes.rethink.checks import TABLES
from crossjudge.nodes.rethink.outcome import conclude, lay_out
from crossjudge.nodes.rethink.steps import EXAMINE, SOLVE, rethink_templates
from crossjudge.state.rethink import RethinkInput, RethinkReport, RethinkState
from crossjudge.state.runs import Role


def _wire(graph: Flow) -> None:
    graph.start(SOLVE)
    graph.choose(SOLVE, lambda _, state: None if state.failure else EXAMINE, [EXAMINE, None])
    graph.end(EXAMINE)


def _parts() -> Parts:
    from crossjudge.nodes.rethink import intake
    from crossjudge.nodes.rethink.options import RethinkOptions

    return Parts(options=RethinkOptions, intake=intake.take_in, submission=intake.Input)


PROTOCOL = Protocol(
    name="rethink",
    version=1,
    nodes=(SOLVE, EXAMINE),
    wire=_wire,
    open=lambda start: RethinkInput.model_validate(start.input),
    state=RethinkState,
    conclude=conclude,
    report=RethinkReport,
    lay_out=lay_out,
    templates=rethink_templates,
    tables=TABLES,
    roles=(Role("examiner", "examine"), Role("solver", "solve")),
    parts=_parts,
)
