"""How a graph is executed, and what a pass records of the code that made it."""

import asyncio
from typing import Annotated

from crossjudge import events, verify
from crossjudge.api import extending as x
from crossjudge.config.ledgers import open_ledger
from crossjudge.engine.seal import start_of
from crossjudge.graphs import registry
from crossjudge.graphs.runner import finish_run, record_run
from crossjudge.ledger.journal import Observer
from crossjudge.version import source_digest


def starts(run, ledger):
    kinds = ("run_started", "pass_started")
    return [event["data"] for event in events(run, ledger=ledger) if event["type"] in kinds]


def test_each_pass_records_the_digest_and_the_first_the_whole_graph(bench):
    bench.pair()
    run = bench.review("--until", "r1").json["run"]
    bench.assert_sound(bench.run("resume", run))
    first, second = starts(run, bench.ledger)
    assert first["source_digest"] == second["source_digest"] == source_digest()
    assert (["converge", "__end__"] in first["edges"], "edges" in second) == (True, False)


def test_a_run_that_other_code_queued_is_executed_in_a_pass_of_this_code(bench, monkeypatch):
    bench.pair()
    ledger, earlier = bench.ledger, bench.review().json["run"]
    with monkeypatch.context() as other_code, open_ledger(ledger) as opened:
        other_code.setattr("crossjudge.engine.execution.source_digest", lambda: "other")
        queued = start_of(opened.log(earlier)).model_copy(update={"queued": True})
        run = asyncio.run(record_run(opened.store, queued, None)).run

    async def finish():
        # Stopped from the start, so that no seat is called.
        (stop := asyncio.Event()).set()
        with open_ledger(ledger) as opened:
            await finish_run(opened.store, run, Observer(), stop)

    asyncio.run(finish())
    assert [each["source_digest"] for each in starts(run, ledger)] == ["other", source_digest()]
    assert verify(run, ledger=ledger).exit_code == 0


class Counts(x.Frozen):
    seen: Annotated[dict[str, int], x.merged] = {}


def test_steps_side_by_side_take_the_same_course_in_langgraph_and_in_verify(bench, monkeypatch):
    async def count(step, case, state):
        return {"seen": {step.place.step: len(state.seen)}}

    top, left, right, join = nodes = [x.Node(name, name, count) for name in "abcd"]

    def wire(graph):
        graph.start(top)
        for side in (left, right):
            graph.then(top, side)
            graph.then(side, join)
        graph.end(join)

    protocol = x.Protocol(
        name="diamond",
        version=1,
        nodes=nodes,
        wire=wire,
        open=lambda start: None,
        state=Counts,
        conclude=lambda _, state: x.Conclusion(True, False, True, [], {"seen": state.seen}),
        report=x.Report,
        lay_out=lambda report: x.document.Layout("", "", []),
        templates=dict,
    )
    monkeypatch.setattr(registry, "_registered", {"diamond": protocol})
    bench.arguments("diamond")
    setup = x.Setup(protocol, x.RunOptions(config=bench.config, ledger=bench.ledger))
    start = setup.start("A diamond", x.subject_of("", ""), Counts(), {})
    report = asyncio.run(x.run_once(setup, start, x.Report))
    assert report.seen == {"a": 0, "b": 1, "c": 1, "d": 3}
    assert verify(report.run, ledger=bench.ledger).exit_code == 0
