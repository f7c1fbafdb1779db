"""Verifying a run: the data checks, and its steps executed again where this code can do that."""

from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from crossjudge.engine import checks, tables
from crossjudge.engine.anonymity import mentions
from crossjudge.engine.execution import Execution
from crossjudge.engine.protocol import Evidence, Protocol, Request
from crossjudge.engine.record import MismatchError, Pass, Record, require
from crossjudge.engine.seal import is_current
from crossjudge.engine.tables import CheckResult
from crossjudge.ledger.events import EffectRequested, each_of
from crossjudge.ledger.log import EffectKey, RunLog, check_chain
from crossjudge.ledger.recorder import NotRecordedError
from crossjudge.state.base import Json
from crossjudge.state.errors import CrossjudgeError, DamagedLogError, UnsupportedRunError
from crossjudge.state.listings import Check, CheckStatus, Verification
from crossjudge.state.runs import FORMAT_VERSION
from crossjudge.text.wording import listed, plural

# Finds today's protocol of a run's name.
Lookup = Callable[[RunLog], Protocol[Any, Any]]

_CHECK_ORDER = ("chain", "same_subject", "blind", "independent", "verdict", "reexecuted")


def verify_log(log: RunLog, head: str | None, protocol_of: Lookup) -> Verification:
    try:
        check_chain(log)
    except DamagedLogError as error:
        return broken(error, log.run if log.events else None)
    seal = next((s for s in log.seals if s.hash == head), None) if head else log.seal
    found = [_guarded("chain", partial(_chain, log, head)), *_protocol_checks(log, protocol_of)]
    order = {name: position for position, name in enumerate(_CHECK_ORDER)}
    return Verification(
        run=log.run,
        head=seal.hash if seal else None,
        outcome=str(seal.data.get("outcome")) if seal else None,
        checks=tuple(sorted(found, key=lambda check: order.get(check.name, len(order)))),
    )


def broken(error: DamagedLogError, run: str | None) -> Verification:
    """Nothing can be proved from a record that is not whole."""
    chain = Check(name="chain", status="failed", detail=error.cause)
    rest = _alike(_CHECK_ORDER[1:], "unprovable", "The chain is broken.")
    return Verification(run=run, head=None, checks=(chain, *rest))


def shown_alike(evidence: Evidence[Any, Any], field: str, text: str) -> Check:
    """`same_subject` for an outside protocol whose subject is one text, in the views' `field`."""
    return _guarded("same_subject", partial(tables.shown_whole, evidence.record, field, text))


class Reexecution:
    """Each pass's steps, taken again by today's code from the recorded effects."""

    def __init__(self, protocol: Protocol[Any, Any], record: Record) -> None:
        self._protocol, self._record = protocol, record
        self._executions: list[Execution] = []
        self._requested: dict[EffectKey, Json] = {}
        self._differences = {each: found for each in record.passes if (found := self._of(each))}
        self.is_same = not self._differences

    def result(self) -> CheckResult:
        """Only the code that made a pass must be able to make it again."""
        if self.is_same:
            return "held", "This code's steps make the same requests, states and reports."
        if own := [found for each, found in self._differences.items() if each.is_ours]:
            return "failed", own[0]
        return "not_applicable", "Other code made this run, and today's steps come out otherwise."

    def evidence(self) -> Evidence[Any, Any]:
        first, seats = self._executions[0], self._record.seat_models
        requests = [
            Request(call.step, call.stage, seats[call.seat["name"]], call.view, call.prompt)
            for call in self._record.calls
        ]
        states = [each.state for each in self._executions]
        return Evidence(first.start, first.case, requests, states, self._record)

    def _of(self, within: Pass) -> str | None:
        """How the pass differs from what this code makes of its replies."""
        try:
            self._execute(within)
        except (MismatchError, NotRecordedError) as error:
            return str(error)
        # Steps can trip in any way at all over a log that is forged, or that other code made.
        except Exception as error:
            return _unreadable(error)
        return None

    def _execute(self, within: Pass) -> None:
        self._executions.append(execution := Execution(self._protocol, within.log))
        taken: set[str] = set()
        for steps in execution.turns():
            before, killed = execution.state, False
            for node, branch in steps:
                taken.add(name := node.place(branch).step)
                if (step := within.steps.get(name)) and step.finished:
                    _finish(execution.run_node(node, branch, before))
                    continue
                require(not within.log.seal, f"The log lacks the step {name}.")
                killed = True
                if step:
                    # It goes as far as it had got, so that its requests are known.
                    with suppress(NotRecordedError):
                        _finish(execution.run_node(node, branch, before))
                    execution.deltas.pop(name, None)
            if killed:
                break
        require(taken >= within.steps.keys(), "The log holds a step that the graph does not take.")
        if mismatch := execution.mismatch():
            raise MismatchError(mismatch)
        self._requested |= execution.recorder.requested
        for event, asked in each_of(EffectRequested, within.log.last_pass):
            made = self._requested.get(EffectKey(event.step, asked.request_hash, asked.occurrence))
            require(asked.request == made, f"{event.step} holds a request that it does not make.")


class Verifier:
    def __init__(self, log: RunLog, protocol: Protocol[Any, Any] | None) -> None:
        """`protocol` is today's of the run's name, if there is one."""
        self._record, self._protocol = Record(log), protocol
        name, number = log.start.protocol, log.start.protocol_version
        self._version = tables.version_of(name, number, protocol.tables if protocol else ())
        self._table = self._version.table if self._version else None
        self._current = protocol if protocol and is_current(protocol, log) else None
        self._again = Reexecution(self._current, self._record) if self._current else None
        self._is_same = bool(self._again and self._again.is_same)
        self._unknown = f"Another crossjudge made this run, with version {number} of {name}"

    def results(self) -> Iterator[Check]:
        reexecuted = _guarded("reexecuted", self._reexecuted)
        own = list(self._own_checks(reexecuted))
        blind = _guarded("blind", partial(self._blind, own))
        verdict = _guarded("verdict", partial(self._verdict, reexecuted))
        if verdict.status == "failed" and self._is_same and self._record.passes[-1].is_ours:
            hint = " This code's steps agree with the log: if you changed them, raise the version."
            verdict = verdict.model_copy(update={"detail": verdict.detail + hint})
        yield from (*own, blind, verdict, reexecuted)

    def _reexecuted(self) -> CheckResult:
        if not self._again:
            return "not_applicable", f"{self._unknown}, so its steps were not executed."
        return self._again.result()

    def _own_checks(self, reexecuted: Check) -> Iterator[Check]:
        if self._table:
            for name, from_data in self._table.checks.items():
                yield _guarded(name, partial(from_data, self._record))
        elif self._protocol and self._protocol.tables:
            names = tuple(self._protocol.tables[-1].checks)
            yield from _alike(
                names, "unprovable", f"{self._unknown}, for which this one has no table."
            )
        if self._current and (again := self._again) and reexecuted.status != "not_applicable":
            for check in self._current.checks:
                yield _guarded(check.__name__, lambda: check(again.evidence()))  # noqa: B023

    def _blind(self, own: list[Check]) -> CheckResult:
        record, table = self._record, self._table
        checks.check_effects(record, of_models=True)
        if not record.calls:
            return tables.NOT_ASKED
        ours = self._protocol.templates() if self._protocol else {}
        for call in record.calls:
            # An outside protocol's views may hold values that only its own steps can render.
            if table or not self._is_same:
                checks.check_messages(call, table)
            if self._version:
                checks.check_view(call, self._version, ours)
        for check in own:
            require((check.name, check.status) != ("same_subject", "failed"), check.detail)
        theirs = self._other_templates(ours)
        if not (table or self._is_same):
            return (
                "unprovable",
                "The messages fit their views, but nothing says what those may hold.",
            )
        detail = f"{plural(len(record.calls), 'request')} rebuilt from what each stage may see."
        if theirs:
            detail += f" Templates that are not ours: {listed(theirs, most=50)}."
        asked = (record.seat_models[call.seat["name"]] for call in record.calls)
        if agents := sorted({seat.name for seat in asked if seat.traits.adds_hidden_text}):
            return "unprovable", f"{detail} An agent CLI adds text of its own: {listed(agents)}."
        return "held", detail

    def _other_templates(self, ours: dict[str, str]) -> list[str]:
        record, released = self._record, self._version.templates if self._version else {}
        theirs = {
            name: text
            for name, text in sorted(record.templates.items())
            if text != ours.get(name) and tables.short_hash(text) != released.get(name)
        }
        for name, text in theirs.items():
            if name in released or (name in ours and self._current):
                named = any(tables.names_seat(text, seat) for seat in record.seats.values())
                # Today's list of a model's names may be longer than the one that other code had.
                if any(mentions(text, seat) for seat in record.seat_models.values()):
                    named = named or record.passes[0].is_ours
                require(not named, f"The template '{name}' was altered, and names a seat's model.")
        return list(theirs)

    def _verdict(self, reexecuted: Check) -> CheckResult:
        record, table = self._record, self._table
        checks.check_seats(record)
        checks.check_effects(record, of_models=False)
        checks.check_replies(record)
        for each in record.passes:
            if edges := self._edges(each):
                checks.check_steps(each, edges)
            if self._version:
                checks.check_path(each, edges, self._version)
            if each.log.seal:
                checks.check_seal(each, self._version)
        if not (table or self._is_same):
            require(reexecuted.status != "failed", reexecuted.detail)
            return "unprovable", f"{reexecuted.detail} No table says what its log must hold."
        if not (outcomes := [each.report["outcome"] for each in record.passes if each.log.seal]):
            return "not_applicable", "No outcome is sealed yet."
        return "held", (
            f"The steps follow the graph, and the sealed outcome ({', then '.join(outcomes)})"
            " follows from the recorded rulings."
        )

    def _edges(self, within: Pass) -> checks.Edges:
        """A forger can write any edges into a log, so its own count only where no others do."""
        if version := self._version:
            edges = {(source, each) for source, after in version.edges.items() for each in after}
        else:
            edges = {(source, target) for source, target in self._record.start.get("edges", ())}
        todays = set(self._current.flow().edges) if self._current else edges
        return todays if todays != edges and within.is_ours else edges


def _chain(log: RunLog, head: str | None) -> CheckResult:
    detail = f"{plural(len(log.events), 'event')} and {plural(len(log.blob_names()), 'blob')}"
    detail += " match their hashes."
    heads = [seal.hash for seal in log.seals]
    if head and head not in heads:
        return "failed", f"{head} is not one of the run's seals."
    if head and (later := heads[heads.index(head) + 1 :]):
        detail += f" Later seals: {', '.join(later)}."
    if not log.seal:
        detail += " The log does not end in a seal: the run is unfinished, or its end was cut off."
    return "held", detail


def _protocol_checks(log: RunLog, protocol_of: Lookup) -> list[Check]:
    names, protocol = ("blind", "verdict", "reexecuted"), None
    if log.events[0].data.get("format") != FORMAT_VERSION:
        return _alike(names, "unprovable", "This crossjudge does not know the log's format.")
    with suppress(UnsupportedRunError, DamagedLogError):
        protocol = protocol_of(log)
    try:
        verifier = Verifier(log, protocol)
    except Exception as error:
        return _alike(names, "failed", _unreadable(error))
    return list(verifier.results())


def _guarded(name: str, check: Callable[[], CheckResult | Check]) -> Check:
    try:
        result = check()
    # A forged log can be wrong in any way at all, and each of them is a failed check.
    except Exception as error:
        result = "failed", _unreadable(error)
    if isinstance(result, Check):
        return result
    return Check(name=name, status=result[0], detail=result[1])


def _unreadable(error: Exception) -> str:
    if isinstance(error, MismatchError | CrossjudgeError):
        return error.cause if isinstance(error, CrossjudgeError) else str(error)
    return f"The log cannot be rebuilt ({type(error).__name__}: {error})."[:300]


def _alike(names: tuple[str, ...], status: CheckStatus, detail: str) -> list[Check]:
    return [Check(name=name, status=status, detail=detail) for name in names]


def _finish(step: Coroutine[Any, Any, Any]) -> None:
    """A replayed step never waits, so it needs no event loop and can run inside one."""
    with suppress(StopIteration):
        step.send(None)
        raise RuntimeError("a replayed step tried to wait")
