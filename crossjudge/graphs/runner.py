"""Starting and resuming a run. Both execute the graph from the top.

LangGraph keeps no store of its own here: the log is the checkpoint.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

from langgraph.graph import END, StateGraph
from langgraph.types import Send
from langsmith import tracing_context

from crossjudge.engine.calls import Budget
from crossjudge.engine.execution import Execution, pass_data, run_data
from crossjudge.engine.protocol import Node, Protocol, Route
from crossjudge.engine.seal import (
    seal_for,
    sealed_report,
    settings_of,
    start_of,
)
from crossjudge.graphs.registry import executable_protocol, protocol_named
from crossjudge.ledger.journal import Journal, Observer
from crossjudge.ledger.log import RunLog, check_chain
from crossjudge.ledger.recorder import ReuseSource
from crossjudge.ledger.store import RequestKey, RunBusyError, Store
from crossjudge.ledger.usage import spent
from crossjudge.state.base import Json
from crossjudge.state.report import Report
from crossjudge.state.runs import PassStart, RunStart
from crossjudge.version import source_digest


class _Branch(NamedTuple):
    name: str
    state: Any


async def start_run(
    store: Store, start: RunStart, observer: Observer, budget: Budget | None = None
) -> Report:
    """Runs that are started together may share one `budget`."""
    async with _new_run(store, start, observer) as journal:
        return await _execute(store, journal, observer, budget or Budget(start.budget, Decimal()))


async def resume_run(
    store: Store, run: str, settings: PassStart, observer: Observer, budget: Budget | None = None
) -> Report:
    with store.writer(run):
        journal = Journal(store, run, observer.event)
        await journal.append("pass_started", "", pass_data(settings))
        budget = budget or _budget_left(journal.log, settings)
        return await _execute(store, journal, observer, budget)


async def record_run(
    store: Store, start: RunStart, key: RequestKey | None, run: str | None = None
) -> RunLog:
    """The first event alone. `continued` goes on from it."""
    async with _new_run(store, start, Observer(), key, run) as journal:
        return journal.log


async def record_pass(store: Store, log: RunLog, settings: PassStart) -> None:
    """`settings` were worked out from `log`, so the run must not have moved since."""
    with store.writer(log.run):
        journal = Journal(store, log.run, Observer().event)
        if journal.log.events != log.events:
            raise RunBusyError(log.run)
        await journal.append("pass_started", "", pass_data(settings))


class Continuation:
    """A run that is held, with the settings of its last pass."""

    def __init__(self, store: Store, journal: Journal) -> None:
        check_chain(journal.log)
        self._protocol = executable_protocol(journal.log)
        self.start = start_of(journal.log)
        self.settings = settings_of(journal.log, self.start)
        self._store, self._journal = store, journal

    async def finish(self, observer: Observer, stop: asyncio.Event | None) -> Report:
        journal, log = self._journal, self._journal.log
        if log.seal:
            return sealed_report(self._protocol, log)
        # A pass that other code queued would otherwise pass for that code's work.
        if len(log.last_pass) > 1 or self.settings.source_digest != source_digest():
            await journal.append("pass_started", "", pass_data(self.settings))
        budget = _budget_left(log, self.settings)
        return await _execute(self._store, journal, observer, budget, stop)


@contextmanager
def continued(store: Store, run: str, observer: Observer) -> Iterator[Continuation]:
    with store.writer(run):
        yield Continuation(store, Journal(store, run, observer.event))


def mermaid(protocol: Protocol[Any, Any]) -> str:
    return _graph(protocol, None).compile().get_graph().draw_mermaid(with_styles=False)


@asynccontextmanager
async def _new_run(
    store: Store,
    start: RunStart,
    observer: Observer,
    key: RequestKey | None = None,
    run: str | None = None,
) -> AsyncIterator[Journal]:
    run = run or secrets.token_hex(6)
    with store.writer(run):
        journal = Journal(store, run, observer.event)
        data = run_data(start, protocol_named(start.protocol))
        await journal.append("run_started", "", data, key=key)
        yield journal


def _budget_left(log: RunLog, settings: PassStart) -> Budget:
    return Budget(settings.budget, spent(log.attempts("model")))


async def _execute(
    store: Store,
    journal: Journal,
    observer: Observer,
    budget: Budget,
    stop: asyncio.Event | None = None,
) -> Report:
    from crossjudge.engine.calls import SeatCaller

    protocol, reuse = executable_protocol(journal.log), _reuse_source(store, journal.log)
    execution = Execution(protocol, journal.log, journal, reuse, observer, SeatCaller(budget, stop))
    await _run_graph(execution)
    await journal.append("sealed", "", seal_for(execution.report()))
    return sealed_report(protocol, journal.log)


def _reuse_source(store: Store, log: RunLog) -> ReuseSource | None:
    """If the earlier run has been pruned, what was not yet copied is simply asked again."""
    if not (reuse := start_of(log).reuse):
        return None
    source = RunLog.load(store, reuse.run)
    for event in source.events:
        if event.hash == reuse.head:
            source = RunLog(source.events[: event.seq + 1], source.fetch)
            check_chain(source)
            return ReuseSource(source, reuse.stages if reuse.kind == "fork" else None)
    return None


async def _run_graph(execution: Execution) -> None:
    graph = _graph(execution.protocol, execution).compile()
    # With LANGSMITH_TRACING set, the state would be uploaded.
    with tracing_context(enabled=False):
        await graph.ainvoke(execution.protocol.state())


def _graph(protocol: Protocol[Any, Any], execution: Execution | None) -> StateGraph[Any]:
    """Without an execution it can only be drawn."""
    flow = protocol.flow(execution.settings.until if execution else None)
    graph: StateGraph[Any] = StateGraph(protocol.state)
    for node in protocol.nodes:
        if node.stage in flow.stages:
            graph.add_node(node.name, _runnable(node, execution))
    for route in flow.routes:
        if route.choice:
            graph.add_conditional_edges(route.source, _router(route, execution), [*route.targets])
        else:
            graph.add_edge(route.source, route.targets[0])
    return graph


def _runnable(node: Node[Any, Any], execution: Execution | None) -> Callable[..., Awaitable[Json]]:
    async def run(given: Any) -> Json:
        assert execution
        branch, state = given if isinstance(given, _Branch) else ("", given)
        return await execution.run_node(node, branch, state)

    return run


def _router(route: Route, execution: Execution | None) -> Callable[..., Awaitable[Any]]:
    async def choose(state: Any) -> list[Send | str]:
        assert execution
        steps = route.steps(execution.case, state)
        return [Send(name, _Branch(each, state)) if each else name for name, each in steps] or [END]

    return choose
