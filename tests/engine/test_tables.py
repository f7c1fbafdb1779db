"""The tables against forgeries of runs that other code made."""

import gzip
import json
import shutil
from collections import Counter

import pytest

from crossjudge import export_run
from crossjudge.engine.tables import fence
from crossjudge.graphs.registry import BUILT_IN
from tests.support import ROOT
from tests.support.forgeries import Forgery, verify

FROZEN = ROOT / "tests" / "release" / "format-1-paths"
LEAK = "The other seat found a race."
each_protocol = pytest.mark.parametrize("name", BUILT_IN)


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """The lines of each sealed run's export, by its protocol and its name."""
    ledger = shutil.copy(FROZEN / "ledger.db", tmp_path_factory.mktemp("frozen"))
    exports = {name: {} for name in BUILT_IN}
    for line in gzip.decompress((FROZEN / "expected.jsonl.gz").read_bytes()).splitlines():
        if (then := json.loads(line))["sealed"]:
            lines = export_run(then["run"], ledger=ledger).splitlines()
            exports[then["show"]["protocol"]][then["name"]] = lines
    return exports


def missed(exports, forgeries):
    """Tries each kind of forgery on the first runs that allow it. Returns those that verify."""
    tried, survivors = Counter(), []
    for run, lines in exports.items():
        for kind, forge in forgeries(Forgery(lines)):
            tried[kind] += 1
            if tried[kind] <= 2:
                forge(forgery := Forgery(lines))
                if verify(forgery.rehashed().lines())[0] != 1:
                    survivors.append((run, kind))
    assert tried
    return survivors


def started(log):
    return [event for event in log.events if event["type"] == "node_started"]


@each_protocol
def test_a_log_that_lacks_any_step_or_branch_fails(frozen, name):
    def forgeries(log):
        for event in started(log):
            yield event["data"]["node"], lambda log, step=event["step"]: log.drop(step)

    assert missed(frozen[name], forgeries) == []


def requests(log, step):
    asked = (e["data"] for e in log.events if (e["type"], e["step"]) == ("effect_requested", step))
    return [data["request"] for data in asked if data["kind"] == "model"]


def plant(request, field, inner):
    """Adds to one text of the view, and fills the message in again to match."""
    parts, old = request["messages"][1]["parts"], request["view"][field]
    at = next((n for n, part in enumerate(parts) if part.startswith(f"<<<{field}-")), None)
    if isinstance(old, str):
        text = request["view"][field] = f"{old}{LEAK}"
    else:
        items = request["view"][field] = json.loads(parts[at + 1])
        if inner:
            items[0][inner] = f"{items[0][inner] or ''} {LEAK}"
        else:
            items.append(LEAK)
        text = "[\n" + ",\n".join(json.dumps(item, ensure_ascii=False) for item in items) + "\n]"
    if at is not None:
        parts[at : at + 3] = fence(field, text)
    elif old:
        parts[parts.index(old)] = text


@each_protocol
def test_a_leak_in_any_field_of_any_view_fails(frozen, name):
    def forgeries(log):
        for event in started(log):
            step, node = event["step"], event["data"]["node"]
            if len(asked := requests(log, step)) != 1:
                continue
            for field, value in asked[0]["view"].items():
                holds_objects = isinstance(value, list) and value and isinstance(value[0], dict)
                for inner in value[0] if holds_objects else [None] * (value != []):

                    def forge(log, at=(step, field, inner)):
                        plant(requests(log, at[0])[0], *at[1:])

                    yield (node, field, inner), forge

    assert missed(frozen[name], forgeries) == []


@pytest.mark.parametrize("name", ["review", "claim", "blindspot", "challenge"])
def test_a_leak_in_a_tool_turn_fails(frozen, name):
    def in_an_output(request):
        parts = request["messages"][-1]["parts"]
        parts[:3] = fence("output", parts[1] + LEAK)

    edits = {
        "output": in_an_output,
        "beside it": lambda request: request["messages"][-1]["parts"].append(LEAK),
        "its own words": lambda request: request["messages"][2]["parts"].append(LEAK),
        "first message": lambda request: request["messages"][1]["parts"].append(LEAK),
    }

    def forgeries(log):
        for step in dict.fromkeys(event["step"] for event in started(log)):
            *earlier, last = requests(log, step) or [{"messages": []}]
            if len(last["messages"]) > 2 and last not in earlier:
                for kind, edit in edits.items():
                    yield kind, lambda log, edit=edit, step=step: edit(requests(log, step)[-1])

    assert missed(frozen[name], forgeries) == []


def cleaned(log):
    with log.report() as report:
        outcome = "blocked" if report["outcome"] == "blocked" else "pass"
        report |= {"outcome": outcome, "complete": True, "warnings": [], "banner": None}


@each_protocol
def test_no_run_with_a_gap_can_be_sealed_as_complete(frozen, name):
    def forgeries(log):
        with log.report() as report:
            faults = frozenset(each["code"] for each in report["warnings"] if each["degrades"])
        if faults:
            yield faults, cleaned

    assert missed(frozen[name], forgeries) == []


@pytest.mark.parametrize("name", ["review", "claim", "blindspot", "challenge", "audit"])
def test_no_blocking_finding_can_be_disarmed_or_left_out(frozen, name):
    def unblocked(change):
        def forge(log):
            with log.report() as report:
                for field in {"findings", "decisions", "sub_claims"} & report.keys():
                    report[field] = change(report[field])
                report["outcome"] = "pass" if report["complete"] else "incomplete"

        return forge

    def forgeries(log):
        if log.events[-1]["data"]["outcome"] == "blocked":
            yield "disarmed", unblocked(lambda listed: [f | {"blocks": False} for f in listed])
            yield "left out", unblocked(lambda listed: [f for f in listed if not f["blocks"]])

    assert missed(frozen[name], forgeries) == []


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "walk"])
def test_a_seat_that_never_answered_cannot_be_hidden(frozen, name):
    def unanswered(step):
        def forge(log):
            for event in log.events:
                if (event["type"], event["step"]) == ("effect_succeeded", step):
                    event["type"] = "effect_failed"

        return forge

    def forgeries(log):
        for event in started(log) if log.events[-1]["data"]["complete"] else ():
            if requests(log, event["step"]):
                yield event["data"]["node"], unanswered(event["step"])

    assert missed(frozen[name], forgeries) == []


def test_a_blocking_sub_claim_cannot_be_taken_out_of_the_gate(frozen):
    def forge(log):
        gates = [e for e in log.events if (e["type"], e["step"]) == ("node_finished", "gate")]
        gates[-1]["data"]["delta"]["blocking"] = []
        with log.report() as report:
            report["sub_claims"] = [each | {"blocks": False} for each in report["sub_claims"]]
            report |= {"findings": [], "gate": None}
            report["outcome"] = "pass" if report["complete"] else "incomplete"

    def forgeries(log):
        with log.report() as report:
            blocking = [each for each in report["sub_claims"] if each["blocks"]]
        for each in blocking:
            yield (each["rule"], each["contradicted"]), forge

    assert missed(frozen["claim"], forgeries) == []
