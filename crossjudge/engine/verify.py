"""Verifying a run: its steps are executed again, offline, and held against the log.

The steps are taken in the log's order rather than by LangGraph, so that a run which was killed
can be verified as far as it went.
"""

from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from crossjudge.engine.anonymity import mentions
from crossjudge.engine.execution import Execution
from crossjudge.engine.protocol import Evidence, Protocol, Request
from crossjudge.ledger.log import EffectKey, RunLog, check_chain
from crossjudge.ledger.recorder import NotRecordedError
from crossjudge.state.base import Json
from crossjudge.state.checks import Check, CheckStatus, Verification
from crossjudge.state.errors import CrossjudgeError, DamagedLogError, UnsupportedRunError
from crossjudge.text.wording import listed, plural

_VARIANT_TYPES = {"model": str, "reminded": bool, "schema": bool}
_INTENT_KEYS = {"kind", "request_hash", "occurrence", "attempt", "stage", "request", "variant"}
_INTENT_MARKS = {"reused_from", "unsent", "ceiling_usd"}
_CHECK_ORDER = ("chain", "same_subject", "blind", "independent", "verdict")

Finding = tuple[CheckStatus, str]
Lookup = Callable[[RunLog], Protocol[Any, Any]]


def verify_log(log: RunLog, head: str | None, protocol_of: Lookup) -> Verification:
    """`protocol_of` is asked only once the chain is known to be whole."""
    try:
        check_chain(log)
    except DamagedLogError as error:
        return broken(error, log.run if log.events else None)
    seal = next((s for s in log.seals if s.hash == head), None) if head else log.seal
    checks = [_guarded("chain", partial(_chain, log, head)), *_protocol_checks(log, protocol_of)]
    order = {name: position for position, name in enumerate(_CHECK_ORDER)}
    return Verification(
        run=log.run,
        head=seal.hash if seal else None,
        outcome=str(seal.data.get("outcome")) if seal else None,
        checks=tuple(sorted(checks, key=lambda check: order.get(check.name, len(order)))),
    )


def broken(error: DamagedLogError, run: str | None) -> Verification:
    """Nothing can be proved from a record that is not whole."""
    rest = (
        Check(name=name, status="unprovable", detail="The chain is broken.")
        for name in _CHECK_ORDER[1:]
    )
    chain = Check(name="chain", status="failed", detail=error.cause)
    return Verification(run=run, head=None, checks=(chain, *rest))


def _chain(log: RunLog, head: str | None) -> Finding:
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


def _protocol_checks(log: RunLog, protocol_of: Lookup) -> Iterator[Check]:
    try:
        protocol = protocol_of(log)
        audit = Verifier(protocol, log)
    except CrossjudgeError as error:
        status: CheckStatus = "unprovable" if isinstance(error, UnsupportedRunError) else "failed"
        yield from (Check(name=n, status=status, detail=error.cause) for n in ("blind", "verdict"))
        return
    yield _guarded("verdict", audit.verdict)
    yield _guarded("blind", audit.blind)
    for check in protocol.checks:
        yield _guarded(check.__name__, lambda: check(audit.evidence()))  # noqa: B023


def _guarded(name: str, check: Callable[[], Finding | Check]) -> Check:
    try:
        result = check()
    # A forged log can be wrong in any way at all, and each of them is a failed check.
    except Exception as error:
        result = "failed", f"The log cannot be rebuilt ({type(error).__name__}: {error})."[:300]
    return (
        result
        if isinstance(result, Check)
        else Check(name=name, status=result[0], detail=result[1])
    )


class Verifier:
    def __init__(self, protocol: Protocol[Any, Any], log: RunLog) -> None:
        self._log = log
        self._passes = [Execution(protocol, each) for each in log.passes()]
        self._start = self._passes[0].start
        self._evidence: Evidence[Any, Any] | None = None

    def verdict(self) -> Finding:
        """Executes the passes, so it comes before the other checks."""
        problems = [self._execute(execution) for execution in self._passes]
        if problem := next(filter(None, problems), None):
            return "failed", problem
        if step := self._stray_request(lambda kind: kind != "model"):
            return "failed", f"{step} holds an effect that the protocol does not ask for."
        if not self._log.seals:
            return "not_applicable", "No outcome is sealed yet."
        outcomes = ", then ".join(seal.data["outcome"] for seal in self._log.seals)
        return "held", f"The sealed outcome ({outcomes}) follows from the recorded replies."

    def blind(self) -> Finding:
        if step := self._stray_request(lambda kind: kind == "model"):
            return "failed", f"{step} was sent something other than what its stage may see."
        if not (requests := self.evidence().requests):
            return "not_applicable", "No model was asked."
        detail = f"{plural(len(requests), 'request')} rebuilt from what each stage may see."
        ours = self._passes[0].protocol.templates()
        theirs = [name for name, text in self._start.templates.items() if ours.get(name) != text]
        for name in theirs:
            text = self._start.templates[name]
            if name in ours and any(mentions(text, seat) for seat in self._start.seats):
                return "failed", f"The template '{name}' was altered, and names a seat's model."
        if theirs:
            detail += f" Templates that are not ours: {listed(sorted(theirs), most=50)}."
        if agents := sorted({r.seat.name for r in requests if r.seat.traits.adds_hidden_text}):
            return "unprovable", f"{detail} An agent CLI adds text of its own: {listed(agents)}."
        return "held", detail

    def evidence(self) -> Evidence[Any, Any]:
        if not self._evidence:
            states = [execution.state for execution in self._passes]
            requests = list(self._requests())
            self._evidence = Evidence(self._start, self._passes[0].case, requests, states)
        return self._evidence

    def _execute(self, execution: Execution) -> str | None:
        if _identities(execution) != _identities(self._passes[0]):
            return "A seat's model or family changes between passes."
        nodes = {node.name: node for node in execution.protocol.nodes}
        order, latest, before = list(nodes), -1, execution.state
        problem = None
        for event in execution.log.last_pass:
            if event.type != "node_started":
                continue
            node, branch = nodes[event.data["node"]], event.data["branch"]
            if order.index(node.name) < latest or event.step in execution.deltas:
                problem = f"{event.step} runs out of order."
            if order.index(node.name) != latest:
                latest, before = order.index(node.name), execution.state
            try:
                _finish(execution.run_node(node, branch, before))
            except NotRecordedError as error:
                # In a pass that was killed, this is where the step had got to.
                problem = problem or (str(error) if execution.log.seal else None)
        if not execution.log.seal:
            finished = {e.step for e in execution.log.last_pass if e.type == "node_finished"}
            execution.deltas = {s: d for s, d in execution.deltas.items() if s in finished}
        return problem or execution.mismatch()

    def _stray_request(self, is_wanted: Callable[[str], bool]) -> str | None:
        rebuilt: dict[EffectKey, Json] = {}
        for execution in self._passes:
            rebuilt |= execution.recorder.requested
        for key, attempts in self._log.effects().items():
            for intent in (attempt.intent.data for attempt in attempts):
                if is_wanted(intent["kind"]) and not (
                    intent["request"] == rebuilt.get(key)
                    and intent.keys() - _INTENT_MARKS == _INTENT_KEYS
                    and all(type(v) is _VARIANT_TYPES.get(k) for k, v in intent["variant"].items())
                ):
                    return key.step
        return None

    def _requests(self) -> Iterator[Request]:
        seats = {seat.name: seat for seat in self._start.seats}
        for key, (first, *_) in self._log.effects().items():
            if first.intent.data["kind"] == "model":
                request = self._log.unpack(first.intent.data["request"])
                prompt = "".join(part for each in request["messages"] for part in each["parts"])
                stage = first.intent.data["stage"]
                yield Request(key.step, stage, seats[request["seat"]], request["view"], prompt)


def _identities(execution: Execution) -> list[tuple[str, str, str]]:
    return [(seat.name, seat.label, seat.family) for seat in execution.settings.seats]


def _finish(step: Coroutine[Any, Any, Any]) -> None:
    """A replayed step never waits, so it needs no event loop and can run inside one."""
    with suppress(StopIteration):
        step.send(None)
        raise RuntimeError("a replayed step tried to wait")
