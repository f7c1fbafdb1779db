"""Scoring a recorded panel. The expected figures are worked out by hand."""

import json
import subprocess
import sys
from itertools import permutations
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.evaluation import evaluator
from crossjudge.evaluation.intervals import wilson
from crossjudge.evaluation.models import Trial
from crossjudge.evaluation.scores import credited, score
from tests.support.cli import crossjudge
from tests.support.evaluations import figures, jsonl

LEAK, RACE = "socket handle leaks on timeout", "cache races between threads"
TYPO, SLOW = "misspelt variable", "quadratic loop"


def said(text, *matches, **fields):
    return {"path": None, "line": None, "text": text, "matches": matches} | fields


def golden(*ids):
    return [{"id": id, "text": "A defect.", "severity": "high"} for id in ids]


PANEL = [
    {
        "pr": "one",
        "golden": golden("g1", "g2"),
        "reviewers": {
            "a": [said(LEAK, "g1"), said(TYPO)],
            "b": [said(f"the {LEAK} here", "g1"), said(RACE, "g2")],
            "c": [said(TYPO)],
        },
    },
    {
        "pr": "two",
        "golden": golden("g1", "g2"),
        "reviewers": {"a": [said(RACE, "g1")], "b": [said(SLOW), said(TYPO)], "c": []},
    },
]


def scored(panel, *options):
    return crossjudge("eval", jsonl(panel), "--format", "json", *options)


def changed(**fields):
    return [PANEL[0] | fields, PANEL[1]]


def test_each_rule_and_each_mean():
    ran = scored(PANEL)
    assert (ran.code, ran.json["cases"], ran.json["defects"]) == (0, 2, 4)
    assert figures(ran.json) == {
        "a alone": (3, 0.6667, 0.5),
        "b alone": (4, 0.5, 0.5),
        "c alone": (1, 0, 0),
        "one reviewer, mean of 3": (2.67, 0.3889, 0.3333),
        # a+b is 3 of 6, a+c 2 of 3, b+c 2 of 5.
        "union of two, mean of 3": (4.67, 0.5222, 0.5833),
        # a+b is 1 of 1, a+c 0 of 1, and b+c share nothing.
        "both of two, mean of 3": (0.67, 0.3333, 0.0833),
        "union of all 3": (6, 0.5, 0.75),
        "any two of 3": (2, 0.5, 0.25),
    }
    gains = figures(ran.json, "f1", "gain", "cost_usd")
    assert (gains["a alone"], gains["union of all 3"]) == (
        (0.5714, None, None),
        (0.6, 0.0286, None),
    )
    assert not Path(".crossjudge").exists()


def test_part_of_a_panel_and_its_cost():
    panel = [line | {"cost_usd": {"a": n, "b": 0.25}} for n, line in enumerate(PANEL, 1)]
    assert figures(scored(panel, "--reviewer", "b", "--reviewer", "a").json, "cost_usd") == {
        "b alone": (0.25,),
        "a alone": (1.5,),
        "union": (1.75,),
        "agreement": (1.75,),
    }
    assert figures(scored(panel).json, "cost_usd")["union of all 3"] == (None,)
    assert evaluator.evaluate("cases.jsonl", reviewers="a").scores[0].name == "a alone"


def test_saying_one_defect_twice_earns_it_once():
    twice = {"a": [said(LEAK, "g1"), said(LEAK, "g1")], "b": [said(RACE, "g1", "g2")]}
    rows = figures(scored([PANEL[0] | {"reviewers": twice}]).json)
    assert rows == {
        "a alone": (2, 0.5, 0.5),
        "b alone": (1, 1, 1),
        "union": (3, 0.6667, 1),
        "agreement": (0, None, 0),
    }


def test_findings_in_two_files_never_agree():
    apart = {"a": [said(LEAK, "g1", path="x.py")], "b": [said(LEAK, path="y.py")]}
    for matcher in ("tokens", "same-as"):
        ran = scored([PANEL[0] | {"reviewers": apart}], "--matcher", matcher)
        assert figures(ran.json, "findings")["agreement"] == (0,)


@pytest.mark.parametrize(
    ("panel", "lacks"),
    [
        (changed(reviewers={"a": [], "b": []}), "no record of c"),
        (changed(reviewers={"a": [], "b": [], "c": None}), "no record of c"),
        ([*PANEL, PANEL[1] | {"repeat": 2}], "no record of repeat 2"),
    ],
)
def test_a_review_that_is_missing_is_not_one_that_found_nothing(panel, lacks):
    ran = scored(panel, "--save-panel", "saved.jsonl")
    assert (ran.code, ran.json["complete"], ran.json["cases"]) == (3, False, 1)
    assert [(each["id"], lacks in each["reason"]) for each in ran.json["left_out"]] == [
        ("one", True)
    ]
    assert "INCOMPLETE EVALUATION" in ran.err
    again = crossjudge("eval", "saved.jsonl")
    assert (again.code, "INCOMPLETE EVALUATION" in again.out) == (3, True)


def test_intervals_hold_the_truth_about_as_often_as_they_claim(monkeypatch):
    """Each case is easy or hard, so its defects are far from independent. True recall is .5."""
    monkeypatch.setattr("crossjudge.evaluation.scores.RESAMPLES", 200)
    random, held = Random(1), 0
    for _ in range(100):
        trials = []
        for case in range(25):
            ids, chance = ["1", "2", "3", "4"], random.choice((0.1, 0.9))
            found = [said("", id) for id in ids if random.random() < chance]
            trials.append(Trial(id=str(case), defects=golden(*ids), reviewers={"a": found}))
        recall = score(trials, ["a"], "tokens")[0].recall
        held += recall.low <= 0.5 <= recall.high
    assert 88 <= held <= 99


def test_a_perfect_score_on_little_is_not_certain():
    ran = scored([PANEL[0] | {"reviewers": {"a": [said(LEAK, "g1"), said(RACE, "g2")]}}])
    assert ran.json["scores"][0]["recall"] == {"value": 1, "low": 0.3424, "high": 1}
    assert ran.codes == ["few_cases"]


@given(st.lists(st.sets(st.sampled_from("abcd")), max_size=4))
def test_credit_is_the_best_pairing(matches):
    pairings = (zip(matches, order, strict=False) for order in permutations("abcd"))
    assert credited(matches) == max(sum(id in ids for ids, id in each) for each in pairings)


def test_the_plot_and_each_format_show_every_row_as_text():
    name = "$x^$ <b>|\x1b[2J"
    panel = jsonl([PANEL[0] | {"reviewers": {name: [said(LEAK, "g1")], "b": []}}])
    for format in ("text", "markdown", "html"):
        ran = crossjudge("eval", panel, "--format", format)
        assert (ran.code, "50.0 (9-91)" in ran.out, "\x1b" in ran.out) == (0, True, False)
    assert "<b>" not in ran.out
    assert crossjudge("eval", panel, "--plot", "out/scores.svg").code == 0
    labels = " ".join(ElementTree.parse("out/scores.svg").getroot().itertext())
    for label in ("$x^$ <b>", "b alone", "union", "agreement", "Precision", "Recall", "1 case"):
        assert label in labels


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "\r\n\r\n".join(map(json.dumps, PANEL))),
        ("utf-16", "\r\n".join(map(json.dumps, PANEL))),
        ("utf-8", json.dumps(PANEL, indent=2)),
        ("utf-8", "\n".join(map(json.dumps, PANEL)).replace('"g1"', "1")),
    ],
    ids=["bom", "utf-16", "array", "numeric ids"],
)
def test_a_file_as_it_is_really_saved(encoding, text):
    ran = crossjudge("eval", "-", "--format", "json", stdin=text.encode(encoding))
    assert ran.json["scores"] == scored(PANEL).json["scores"]


@pytest.mark.parametrize(
    ("panel", "options", "message"),
    [
        ([], (), "holds no cases"),
        (["text"], (), "line 1 is not a JSON object"),
        ([PANEL[0], PANEL[0]], (), "line 2: the id 'one' is taken"),
        ([PANEL[0], {"id": "x", "diff": "", "defects": []}], (), "are mixed"),
        ([{"pr": "x", "reviewers": {}}], (), "defects is missing"),
        ([PANEL[0] | {"reviewers": {}}], (), "has no reviewers"),
        (changed(golden=golden("g1", "g1")), (), "two defects have the id"),
        (changed(golden=golden("g1")), (), "matches 'g2', which is no defect"),
        (changed(reviewers={"a": [{"text": "x"}]}), (), "matches is missing"),
        (changed(reviewers={"a": [said("x", status="confirmed"), said("y")]}), (), "no status"),
        (changed(reviewers={"a": [said("x")] * 501}), (), "limit is 500"),
        (changed(reviewers={str(n): [] for n in range(21)}), (), "up to 20"),
        (
            [PANEL[0] | {"pr": n, "reviewers": dict.fromkeys("abcdefghijklmnopqrst", ())}
             for n in range(330)],
            (),
            "the limit is 319 lines",
        ),
        (changed(reviewers={"a": [said("half a character \ud83d")]}), (), "reviewers.a.0.text"),
        (changed(cost_usd={"a": float("nan")}), (), "cost_usd.a"),
        (PANEL, ("--reviewer", "z"), "no reviewer 'z'"),
        (PANEL, ("--repeat", "2"), "do not apply"),
        (PANEL, ("--repeat", "0"), "out of range"),
        (PANEL, ("--history", "2"), "one source"),
        (PANEL, ("--dry-run",), "is a recorded panel"),
        (PANEL, ("--plot", "x.gif"), "not a plot's name"),
        (PANEL, ("--save-panel", "cases.jsonl"), "is an input"),
    ],
)  # fmt: skip
def test_bad_input_is_named(panel, options, message):
    ran = scored(panel, *options)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_a_cut_off_file_is_refused():
    ran = crossjudge("eval", "-", stdin=jsonl(PANEL).read_bytes()[:-20])
    assert (ran.code, "line 2" in ran.err) == (2, True)


def test_it_loads_no_engine():
    program = (
        "import sys; from crossjudge.cli.main import run; assert run(sys.argv[1:]) == 0;"
        " assert not {'litellm', 'langgraph'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program, "eval", jsonl(PANEL)], check=True)


def test_wilsons_interval_for_eight_of_ten():
    interval = wilson(8, 10)
    assert (interval.low, interval.high) == (0.4902, 0.9433)
