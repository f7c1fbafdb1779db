"""Building a protocol's LangGraph. It keeps no store of its own: the log is the checkpoint."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from langsmith import tracing_context

from crossjudge.engine.execution import Execution
from crossjudge.engine.protocol import Node, Protocol
from crossjudge.state.base import Json

AnyNode = Node[Any, Any]


class _Branch(NamedTuple):
    name: str
    state: Any


class Wiring:
    """Without an execution the graph can only be drawn."""

    def __init__(self, protocol: Protocol[Any, Any], execution: Execution | None = None) -> None:
        self._execution = execution
        self._stages = protocol.stages_through(execution.settings.until if execution else None)
        self._builder: StateGraph[Any] = StateGraph(protocol.state)
        for node in protocol.nodes:
            if node.stage in self._stages:
                self._builder.add_node(node.name, self._runnable(node))  # type: ignore[call-overload]
        protocol.wire(self)
        self._graph = self._builder.compile()

    def start(self, node: AnyNode) -> None:
        self._builder.add_edge(START, node.name)

    def end(self, node: AnyNode) -> None:
        self.then(node, None)

    def then(self, source: AnyNode, target: AnyNode | None) -> None:
        if source.stage in self._stages:
            self._builder.add_edge(source.name, self._target(target))

    def choose(
        self,
        source: AnyNode,
        choice: Callable[[Any, Any], AnyNode | None],
        among: Sequence[AnyNode | None],
    ) -> None:
        """`choice` gets the case and the state. None ends the pass, as for a pause."""

        async def route(state: Any) -> str:
            assert self._execution
            return self._target(choice(self._execution.case, state))

        if source.stage in self._stages:
            targets = list(dict.fromkeys(map(self._target, among)))
            self._builder.add_conditional_edges(source.name, route, targets)

    def fan_out(
        self,
        source: AnyNode | None,
        each: AnyNode,
        *,
        join: AnyNode | None,
        unless: Callable[[Any], object] | None = None,
    ) -> None:
        """None is the graph's start or end. If `unless` holds, the pass ends, as for a pause."""
        if source and each.stage not in self._stages:
            self.end(source)
            return

        async def route(state: Any) -> Sequence[Send] | str:
            assert self._execution
            assert each.branches, f"{each.name} declares no branches"
            if unless and unless(state):
                return END
            names = each.branches(self._execution.case, state)
            # An empty list would end the graph without a word.
            return [Send(each.name, _Branch(name, state)) for name in names] or self._target(join)

        targets = {each.name, self._target(join), *([END] if unless else [])}
        self._builder.add_conditional_edges(
            source.name if source else START, route, sorted(targets)
        )
        self.then(each, join)

    def mermaid(self) -> str:
        return self._graph.get_graph().draw_mermaid(with_styles=False)

    async def run(self) -> None:
        assert self._execution
        # With LANGSMITH_TRACING set, the state would be uploaded.
        with tracing_context(enabled=False):
            await self._graph.ainvoke(self._execution.protocol.state())

    def _target(self, node: AnyNode | None) -> str:
        return node.name if node and node.stage in self._stages else END

    def _runnable(self, node: AnyNode) -> Callable[[Any], Awaitable[Json]]:
        async def run(given: Any) -> Json:
            assert self._execution
            branch, state = given if isinstance(given, _Branch) else ("", given)
            return await self._execution.run_node(node, branch, state)

        return run
