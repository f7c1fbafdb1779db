"""A protocol, and finding one by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic

from crossjudge.nodes.protocol import Case, Conclusion, Evidence, Node, Role, State
from crossjudge.state.checks import Check
from crossjudge.state.document import Layout
from crossjudge.state.errors import UnsupportedRunError, UsageError, suggestion
from crossjudge.state.report import Report
from crossjudge.state.runs import RunStart

if TYPE_CHECKING:
    from crossjudge.graphs.wiring import Wiring

BUILT_IN = ("review", "claim", "rethink", "blindspot", "challenge", "audit", "walk")
_registered: dict[str, "Protocol[Any, Any]"] = {}


@dataclass(frozen=True)
class Protocol(Generic[Case, State]):
    name: str
    # Raise it whenever the same log would give other requests, states or reports.
    version: int
    # In the order in which they may run.
    nodes: Sequence[Node[Case, State]]
    wire: Callable[["Wiring"], None]
    open: Callable[[RunStart], Case]
    state: type[State]
    conclude: Callable[[Case, State], Conclusion]
    report: type[Report]
    lay_out: Callable[[Any], Layout]
    templates: Callable[[], dict[str, str]]
    checks: Sequence[Callable[[Evidence[Case, State]], Check]] = ()
    # In the order in which `--seat` fills them.
    roles: Sequence[Role] = ()

    @property
    def stages(self) -> list[str]:
        return list(dict.fromkeys(node.stage for node in self.nodes))

    def stages_through(self, stage: str | None) -> list[str]:
        """All of them, if `stage` is None."""
        if stage is None:
            return self.stages
        if stage not in self.stages:
            cure = f"Its stages are {', '.join(self.stages)}."
            raise UsageError(f"{self.name} has no stage '{stage}'.", cure)
        return self.stages[: self.stages.index(stage) + 1]


def register(protocol: Protocol[Any, Any]) -> None:
    """Lets the log's commands work on runs of a protocol that is defined elsewhere."""
    _registered[protocol.name] = protocol


def protocol_named(name: str) -> Protocol[Any, Any]:
    if name in BUILT_IN and name not in _registered:
        register(import_module(f"crossjudge.graphs.{name}").PROTOCOL)
    if name not in _registered:
        from importlib.metadata import entry_points

        for installed in entry_points(group="crossjudge.protocols", name=name):
            register(installed.load())
    if name not in _registered:
        cause = f"This version has no protocol '{name}'."
        raise UnsupportedRunError(cause, suggestion(name, [*BUILT_IN, *_registered]))
    return _registered[name]
