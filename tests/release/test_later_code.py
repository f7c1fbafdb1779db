"""A later release, made by editing a copy of the sources, opens and verifies every stored run."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crossjudge.api.start import demo
from crossjudge.version import source_digest
from tests.release.test_frozen_ledgers import EXPECTED, PATHS, lost
from tests.support import ROOT
from tests.support.cli import Ran, crossjudge

NEW_STAGE = """
from crossjudge.engine.protocol import Node


async def _screen(step, review, state):
    return {}


SCREEN = Node("screen", "screen", _screen)


def _wire("""

# The files, and in each a pattern and what replaces it.
CHANGES = {
    "warning": [
        ("engine/seal.py", "gave canned replies", "only pretended"),
        ("engine/outcomes.py", "Seat {seat} {verb} in", "The seat {seat} {verb} during"),
    ],
    "splitter": [
        (file, r"room = bytes_within\(part_tokens\)", "room = bytes_within(part_tokens) * 3")
        for file in ("text/splitting.py", "text/documents.py")
    ],
    "blocking rule": [
        ("engine/outcomes.py", r"<= (SEVERITIES.index\(threshold\))", r"< \1"),
        ("nodes/claim/rules.py", "PASSES_FROM = 60,", "PASSES_FROM = 20,"),
    ],
    "template": [("**/templates/**/*.md", r"\A", "Take care. ")],
    "stage": [
        ("graphs/review.py", r"\n\ndef _wire\(", NEW_STAGE),
        ("graphs/review.py", "PREPARE, FIND, COLLECT", "PREPARE, SCREEN, FIND, COLLECT"),
        ("graphs/review.py", r"fan_out\(PREPARE", "then(PREPARE, SCREEN); graph.fan_out(SCREEN"),
    ],
    "version": [("graphs/*.py", r"    version=(\d+),", r"    version=\1 + 1,")],
}


def copied(folder):
    ignored = shutil.ignore_patterns("__pycache__")
    return Path(shutil.copytree(ROOT / "crossjudge", folder / "crossjudge", ignore=ignored))


def change(package, files, pattern, replacement):
    count = 0
    for path in package.glob(files):
        text, found = re.subn(pattern, replacement, path.read_text())
        path.write_text(text)
        count += found
    assert count, f"{files} no longer holds {pattern}"


def python(folder, *arguments):
    path = os.pathsep.join(map(str, (folder, ROOT)))
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def stored_runs(ledger):
    """The frozen ones, and those of the unchanged code, with what each code printed for them."""
    runs = {then["run"]: then for then in EXPECTED}
    for name in ("review", "claim", "blindspot", "challenge", "audit"):
        run = demo(name, ledger=ledger).run
        runs[run] = {"name": f"today's {name}", "sealed": True} | {
            command: crossjudge(command, run, "--ledger", ledger, "--format", "json").json
            for command in ("show", "inspect", "verify")
        }
        runs[run]["verify"] = checks_of(runs[run]["verify"])
    return runs


def checks_of(verification):
    return {check["name"]: check["status"] for check in verification["checks"]}


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(list(CHANGES), id="all"),
        pytest.param([name for name in CHANGES if name != "version"], id="all-but-the-version"),
        *(pytest.param([name], id=name, marks=pytest.mark.slow) for name in CHANGES),
    ],
)
def test_every_stored_run_survives_a_change(tmp_path, names):
    package, ledger = copied(tmp_path), shutil.copy(PATHS / "ledger.db", tmp_path)
    for edit in (edit for name in names for edit in CHANGES[name]):
        change(package, *edit)
    runs = stored_runs(ledger)
    later = json.loads(python(tmp_path, Path(__file__).with_name("later_code.py"), ledger, *runs))
    assert Path(later["package"]).parent == package

    not_executed = 0
    for run, then in runs.items():
        now, name = {c: Ran(**ran) for c, ran in later["runs"].pop(run).items()}, then["name"]
        checks = checks_of(now["verify"].json)
        assert checks.items() >= then["verify"].items() - {("reexecuted", "held")}, name
        assert checks["reexecuted"] != "failed", name
        assert now["inspect"].json["state"] == then["inspect"]["state"], name
        if not then["sealed"]:
            assert (now["verify"].code, now["replay"].code) == (3, 3), name
            continue
        assert (now["verify"].code, now["replay"].code) == (0, 0), name
        for command, recorded in (("show", "show"), ("replay", "show"), ("inspect", "inspect")):
            assert list(lost(now[command].json, then[recorded])) == [], (name, command)
        is_data = checks["reexecuted"] == "not_applicable"
        assert ("were not executed" in now["replay"].err) == is_data, name
        not_executed += is_data
    # A run records its templates, so only that change leaves the steps as they were.
    assert not_executed or names == ["template"]

    # The later code's own run is held to its version's table, unless that version has none.
    (own,) = later["runs"].values()
    outdated = "blocking rule" in names and "version" not in names
    verified = Ran(**own["verify"])
    assert (verified.code, "raise the version" in verified.out) == (int(outdated), outdated)


def test_the_digest_follows_the_sources_and_nothing_else(tmp_path):
    def digest():
        return python(tmp_path, "-c", "import crossjudge.version as v; print(v.source_digest())")

    package = copied(tmp_path)
    for name in ("engine/seal.py", "engine/templates/reminder.md"):
        (package / name).write_bytes((package / name).read_bytes().replace(b"\n", b"\r\n"))
    (package / "engine" / "._seal.py").write_text("An editor's.")
    digests = [digest()]
    assert digests == [f"{source_digest()}\n"]
    for files in ("engine/seal.py", "nodes/review/templates/lens/all.md"):
        change(package, files, r"\Z", "\n")
        digests.append(digest())
    assert len(set(digests)) == 3
