"""What a released version stored opens, whole, in this one. See scripts/freeze_ledger.py."""

import json
import shutil
from pathlib import Path

import pytest

from crossjudge.graphs.registry import BUILT_IN
from tests.support.cli import crossjudge

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
RUNS = [
    pytest.param(folder, report, id=f"{folder.name}-{report['protocol']}")
    for folder in FOLDERS
    for report in map(json.loads, (folder / "reports.jsonl").read_text().splitlines())
]


def holds(now, then):
    """A later report may have more fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_every_protocol_is_frozen():
    assert {run.values[1]["protocol"] for run in RUNS} == set(BUILT_IN)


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
