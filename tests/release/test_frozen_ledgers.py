"""What a released version stored opens, whole, in this one. See scripts/freeze_ledger.py."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from crossjudge import events, export_run, import_run, inspect
from tests.support.cli import crossjudge

HERE = Path(__file__).parent
FOLDERS = sorted(reports.parent for reports in HERE.glob("format-*/reports.jsonl"))
RUNS = [
    pytest.param(folder, report, id=f"{folder.name}-{report['protocol']}")
    for folder in FOLDERS
    for report in map(json.loads, (folder / "reports.jsonl").read_text().splitlines())
]

# Runs that take each path through version 1 of the protocols, and what it printed for them.
PATHS = HERE / "format-1-paths"
EXPECTED = [
    json.loads(line)
    for line in gzip.decompress((PATHS / "expected.jsonl.gz").read_bytes()).splitlines()
]
each_path = pytest.mark.parametrize("then", EXPECTED, ids=lambda then: then["name"])

VERSION_1_NODES = {
    "audit": "trace render read",
    "blindspot": "select circularity audit collect match converge",
    "challenge": "scope attack collect probe refute tally refute_strictly weigh rate converge",
    "claim": "route score inquire gather propose permit run reassess gate",
    "rethink": "solve examine",
    "review": "prepare find collect judge tally rejudge converge",
    "walk": "decide consult sum_up",
}


def lost(now, then, path="$"):
    """Each recorded value that is gone or has changed. A later report may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from lost(now[key], value, f"{path}.{key}") if key in now else [f"{path}.{key}"]
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for index, value in enumerate(then):
            yield from lost(now[index], value, f"{path}[{index}]")
    elif now != then:
        yield f"{path} was {then!r}, and is {now!r}"


def holds(now, then):
    return not any(lost(now, then))


def test_every_protocol_is_frozen():
    assert {run.values[1]["protocol"] for run in RUNS} == set(VERSION_1_NODES)


@pytest.mark.parametrize(("folder", "report"), RUNS)
def test_an_old_run_is_listed_shown_verified_and_replayed(folder, report):
    ledger = ("--ledger", shutil.copy(folder / "ledger.db", "ledger.db"))
    run, as_json = report["run"], ("--format", "json")
    assert run in crossjudge("runs", *ledger).out or report["protocol"] == "walk"
    assert holds(crossjudge("show", run, *ledger, *as_json).json, report)
    for format in ("text", "markdown", "sarif", "html"):
        assert crossjudge("show", run, *ledger, "--format", format).code == 0
    assert crossjudge("verify", run, "--head", report["head"], *ledger).code == 0
    replayed = crossjudge("replay", run, *ledger, *as_json)
    assert (replayed.code, holds(replayed.json, report)) == (0, True)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_an_old_export_verifies_and_imports(folder):
    assert crossjudge("verify", folder / "review.jsonl").code == 0
    assert crossjudge("import", folder / "review.jsonl").code == 0


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    """A copy, since opening a ledger may migrate it."""
    return shutil.copy(PATHS / "ledger.db", tmp_path_factory.mktemp("frozen"))


def test_every_node_of_version_1_is_frozen(ledger):
    finished = {protocol: set() for protocol in VERSION_1_NODES}
    for then in EXPECTED:
        for event in events(then["run"], ledger=ledger):
            if event["type"] == "node_finished":
                finished[then["show"]["protocol"]].add(event["data"]["node"])
    assert finished == {protocol: set(nodes.split()) for protocol, nodes in VERSION_1_NODES.items()}


@each_path
def test_show_keeps_every_field(ledger, then):
    shown = crossjudge("show", then["run"], "--ledger", ledger, "--format", "json")
    assert (shown.code, list(lost(shown.json, then["show"]))) == (then["show_exit"], [])


@each_path
def test_inspect_keeps_every_field_after_each_stage(ledger, then):
    for stage, state in {None: then["inspect"], **then["inspect_after"]}.items():
        now = json.loads(json.dumps(inspect(then["run"], after=stage, ledger=ledger)))
        assert list(lost(now, state)) == [], f"after {stage or 'the last stage'}"


@each_path
def test_verify_exits_as_it_did_and_no_check_fails(ledger, then):
    verified = crossjudge("verify", then["run"], "--ledger", ledger, "--format", "json")
    failed = [check for check in verified.json["checks"] if check["status"] == "failed"]
    assert (verified.code, failed) == (then["verify_exit"], [])


@each_path
def test_export_and_import_keep_every_byte(ledger, then, tmp_path):
    file, other = tmp_path / "run.jsonl", tmp_path / "other.db"
    file.write_text(exported := export_run(then["run"], ledger=ledger))
    assert import_run(file, ledger=other) == then["run"]
    assert export_run(then["run"], ledger=other) == exported
