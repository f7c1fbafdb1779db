"""A protocol's graph as plain values: which step follows which."""

import typing
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

START, END = "__start__", "__end__"

# A node's name, and its branch. The branch is empty for a node that runs once.
NextStep = tuple[str, str]


class FlowNode(typing.Protocol):
    """The parts of a `Node` that decide where a run goes."""

    @property
    def name(self) -> str: ...
    @property
    def stage(self) -> str: ...
    @property
    def branches(self) -> Callable[[Any, Any], Sequence[str]] | None: ...


class Route(NamedTuple):
    source: str
    targets: Sequence[str]
    # Gets the case and the state. None if the one target always follows.
    choice: Callable[[Any, Any], Sequence[NextStep]] | None = None

    def steps(self, case: Any, state: Any) -> list[NextStep]:
        chosen = self.choice(case, state) if self.choice else [(self.targets[0], "")]
        return [step for step in chosen if step[0] != END]


class Flow:
    """A protocol's `wire` fills it in. A node outside `stages` counts as the end."""

    def __init__(self, stages: Sequence[str]) -> None:
        self.stages = stages
        self.routes: list[Route] = []

    def start(self, node: FlowNode) -> None:
        self.routes.append(Route(START, [node.name]))

    def end(self, node: FlowNode) -> None:
        self.then(node, None)

    def then(self, source: FlowNode, target: FlowNode | None) -> None:
        if source.stage in self.stages:
            self.routes.append(Route(source.name, [self._name(target)]))

    def choose(
        self,
        source: FlowNode,
        choice: Callable[[Any, Any], FlowNode | None],
        among: Sequence[FlowNode | None],
    ) -> None:
        """`choice` gets the case and the state. None ends the pass, as for a pause."""

        def chosen(case: Any, state: Any) -> list[NextStep]:
            return [(self._name(choice(case, state)), "")]

        if source.stage in self.stages:
            targets = list(dict.fromkeys(map(self._name, among)))
            self.routes.append(Route(source.name, targets, chosen))

    def fan_out(
        self,
        source: FlowNode | None,
        each: FlowNode,
        *,
        join: FlowNode | None,
        unless: Callable[[Any], object] | None = None,
    ) -> None:
        """None is the graph's start or end. If `unless` holds, the pass ends, as for a pause."""
        if source and each.stage not in self.stages:
            self.end(source)
            return

        def chosen(case: Any, state: Any) -> list[NextStep]:
            assert each.branches, f"{each.name} declares no branches"
            if unless and unless(state):
                return []
            branches = [(each.name, name) for name in each.branches(case, state)]
            return branches or [(self._name(join), "")]

        targets = {each.name, self._name(join), *([END] if unless else [])}
        self.routes.append(Route(source.name if source else START, sorted(targets), chosen))
        self.then(each, join)

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [(route.source, target) for route in self.routes for target in route.targets]

    def next_steps(self, after: Sequence[str], case: Any, state: Any) -> list[NextStep]:
        """What runs at once after these nodes, or after START. It is empty at the end."""
        routes = [route for route in self.routes if route.source in after]
        return list(dict.fromkeys(step for route in routes for step in route.steps(case, state)))

    def _name(self, node: FlowNode | None) -> str:
        return node.name if node and node.stage in self.stages else END
