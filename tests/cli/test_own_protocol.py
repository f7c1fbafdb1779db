"""The guide's example, installed as another package would be."""

import asyncio
import runpy

import pytest

from crossjudge.api import extending as x
from crossjudge.graphs import registry
from tests.support import ROOT
from tests.support.forgeries import Forgery, verify
from tests.support.models import Answer

EXAMPLE = ROOT / "examples" / "clarity.py"


@pytest.fixture
def clarity(bench, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    (installed := bench.folder / "site" / "clarity-1.dist-info").mkdir(parents=True)
    (installed / "METADATA").write_text("Name: clarity\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[crossjudge.protocols]\nclarity=clarity:PROTOCOL")
    monkeypatch.syspath_prepend(installed.parent)
    monkeypatch.syspath_prepend(EXAMPLE.parent)

    def run(text):
        bench.arguments("clarity")
        start = runpy.run_path(str(EXAMPLE))["clarity"]
        report = asyncio.run(start(text, config=bench.config, ledger=bench.ledger))
        registry._registered.clear()
        return report

    return run


def test_it_is_short():
    assert len(EXAMPLE.read_text().splitlines()) < 100


def test_it_gets_every_command_and_format(bench, clarity):
    alpha, beta = bench.pair(lambda _: {"clear": True}, lambda _: Answer("No.", status=401))
    assert clarity("Fix the thing").outcome == "incomplete"
    beta.respond = lambda _: {"clear": False}
    resumed = bench.run("resume", "last")
    assert (resumed.code, resumed.json["votes"]) == (1, {"alpha": True, "beta": False})
    assert len(alpha.requests) == 1
    bench.assert_sound(resumed)
    assert "Fix the thing" in bench.run("inspect", "last", "--step", "read/beta").out
    for format in ("text", "markdown", "html"):
        assert "understood" in bench.run("show", "last", format=format).out
    assert bench.run("show", "last", format="sarif").json["version"] == "2.1.0"


def test_without_it_the_chain_still_verifies(bench, clarity, monkeypatch):
    bench.pair(lambda _: {"clear": True}, lambda _: {"clear": True})
    clarity("Fix the thing")
    (bench.folder / "site/clarity-1.dist-info/entry_points.txt").unlink()
    checks = {each["name"]: each["status"] for each in bench.run("verify", "last").json["checks"]}
    assert (checks["chain"], checks["verdict"]) == ("held", "unprovable")
    assert bench.run("runs").json[0]["protocol"] == "clarity"


def test_it_is_verified_by_executing_it_again(bench, clarity):
    bench.pair(lambda _: {"clear": True}, lambda _: {"clear": False})
    clarity("Fix the thing")
    exported = bench.run("export", "last", format=None).out.splitlines()
    code, checks = verify(Forgery(exported).as_older().lines())
    assert (code, set(checks.values()), "same_subject" in checks) == (0, {"held"}, True)

    forgery = Forgery(exported)
    forgery.drop("read/beta")
    with forgery.report() as report:
        report |= {"outcome": "pass", "votes": {"alpha": True}}
    code, checks = verify(forgery.lines())
    assert (code, checks["verdict"]) == (1, "failed")
    code, checks = verify(forgery.as_older().lines())
    assert (code, checks["verdict"]) == (3, "unprovable")


@pytest.mark.parametrize(
    ("said", "outcome", "codes"),
    [
        ({}, "pass", []),
        ({"subject_read": False}, "incomplete", ["unchecked"]),
        ({"subject_read": False, "asked": ["a"], "checked": ["a"]}, "incomplete", ["unchecked"]),
        ({"asked": ["a", "b"], "checked": ["a"]}, "incomplete", ["unchecked"]),
        ({"asked": [], "checked": []}, "incomplete", ["unchecked"]),
        ({"notices": [x.Notice(code="wordy", message="")]}, "pass", ["wordy"]),
        ({"notices": [x.Notice(code="novel", message="")]}, "incomplete", ["novel"]),
        ({"notices": [x.Notice(code="wordy", message="", degrades=True)]}, "incomplete", ["wordy"]),
    ],
)
def test_it_earns_its_pass_and_declares_its_own_harmless_warnings(
    bench, monkeypatch, said, outcome, codes
):
    monkeypatch.setattr(registry, "_registered", {})
    example = runpy.run_path(str(EXAMPLE))
    parts = vars(example["PROTOCOL"])
    parts["conclude"] = lambda *known: example["conclude"](*known)._replace(**said)
    parts["harmless"] = {"wordy": "The text was still read."}
    bench.pair(lambda _: {"clear": True}, lambda _: {"clear": True})
    bench.arguments("clarity")
    report = asyncio.run(example["clarity"]("Fix it", config=bench.config, ledger=bench.ledger))
    assert (report.outcome, [each.code for each in report.warnings]) == (outcome, codes)
    assert bench.run("verify", "last").code == 0
