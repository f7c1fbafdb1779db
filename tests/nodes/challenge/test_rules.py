"""What code decides in a challenge, and how it reads its files."""

from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.nodes.challenge.case import placed, readings_of
from crossjudge.nodes.challenge.rules.checklists import (
    key_of,
    sections_in,
    signatures_in,
    symptoms_in,
)
from crossjudge.nodes.challenge.rules.filters import classified
from crossjudge.nodes.challenge.rules.replies import refutations_form
from crossjudge.nodes.challenge.rules.severity import convergences, sort_out, tier_of
from crossjudge.state import challenge as models
from crossjudge.text.documents import whole_file
from tests.support.challenges import PLAN, challenge


@pytest.mark.parametrize(
    ("severity", "tiers"),
    [
        ("blocker", "security critical critical critical critical"),
        ("concern", "high high high medium medium"),
        ("nitpick", "low low low low nit"),
    ],
)
def test_the_tier_table(severity, tiers):
    impacts = ("security", "user_visible", "data_integrity", "internal", "none")
    assert [tier_of(severity, impact) for impact in impacts] == tiers.split()


def argued(id, **fields):
    place = {"path": "plan.md", "line": 1, "grounded": True, "fingerprint": ""}
    origin = {"source": "attacker", "origin": "alpha", "family": "openai"}
    return models.Tested(**challenge() | place | origin | {"id": id} | fields)


FATES = st.fixed_dictionaries(
    {
        "signature": st.sampled_from(["a-b", "A b", "c", "d"]),
        "severity": st.sampled_from(models.SEVERITIES),
        "impact": st.sampled_from(get_args(models.Impact)),
        "verdict": st.sampled_from([*models.RULINGS, None]),
        "unstated_fact": st.sampled_from([None, "The load?"]),
        "source": st.sampled_from(["attacker", "cross_check"]),
    }
)


@given(st.lists(FATES, max_size=10))
def test_no_challenge_is_dropped_or_doubled_and_no_blocker_is_hidden(fates):
    challenges = [argued(str(n), reference=f"a:{n}", **fate) for n, fate in enumerate(fates)]
    findings, decisions, refuted = sort_out(challenges, ())

    left = [each for finding in (*findings, *decisions) for each in (finding, *finding.merged)]
    assert sorted(each.id for each in (*left, *refuted)) == sorted(c.id for c in challenges)
    assert {r for f in (*findings, *decisions) for r in f.references} == {c.reference for c in left}
    assert len({key_of(each.signature) for each in findings}) == len(findings)
    unrefuted = any(c.severity == "blocker" and c.verdict != "refuted" for c in challenges)
    assert any(each.blocks for each in (*findings, *decisions)) == unrefuted
    assert not any(f.verdict == "weakened" and f.unstated_fact for f in findings)


def test_the_seats_converge_in_like_words_under_different_signatures():
    said = "A cached average goes stale when the tax rate changes"
    challenges = [
        argued("A1", title=said, attack="", signature="one"),
        argued("X1", title=f"{said}.", attack="", signature="two", source="cross_check"),
        argued("X2", title="Nobody is on call", attack="", signature="three", source="cross_check"),
    ]
    assert convergences(sort_out(challenges, ()).findings) == [("A1", "X1")]


def test_a_refutation_counts_only_if_it_is_asked_for_argued_and_alone():
    def said(id, verdict="refuted", attempt="A guard.", **more):
        return {"id": id, "verdict": verdict, "attempt": attempt, **more}

    items = [said("a"), said("a", "stands"), said("b", attempt=""), said("z"), said("c", "maybe")]
    items.append(said("d", "Weakened", unstated_fact="None"))
    rulings, unusable = (
        refutations_form(rating=False).about(list("abcd")).read({"refutations": items})
    )
    assert (list(rulings), rulings["d"].unstated_fact, unusable) == (["d"], None, 4)


@pytest.mark.parametrize(
    ("reference", "quote", "line", "grounded"),
    [
        ("plan.md:6", None, 6, True),
        ("`plan.md:5-6` (the approach)", None, 5, True),
        ("plan.md#L6", None, 6, True),
        ("plan.md, line 6", None, 6, True),
        ("line 6", None, 6, True),
        ("see plan.md:6", None, 6, True),
        ("plan.md:2", "needs no expiry", 6, True),
        ("plan.md § Rollout", None, 8, True),
        ('Section "approach"', None, 3, True),
        ("plan.md", None, None, True),
        ("plan.md:60", None, 60, False),
        ("plan.md:6", "expires hourly", 6, False),
        ("plan.md § Security", None, None, False),
        ("gone.py:6", None, 6, False),
        ("gone.py", "needs no expiry", None, False),
    ],
)
def test_a_reference_is_grounded_as_seats_write_it(reference, quote, line, grounded):
    readings = list(readings_of(reference))
    found = next((each for each in readings if each.path in ("", "plan.md")), None)
    place = placed(reference, quote, found or readings[0], found and whole_file(PLAN))
    assert (place.line, place.grounded) == (line, grounded)


@pytest.mark.parametrize(
    "text",
    [
        "Login\xa0hangs\nTotals are wrong\n",
        "# Fix: the cache\n\n1. Login hangs\n2) Totals are\n   wrong\n\n## Root cause\n\nA lock.\n",
        "Symptoms:\n  - [ ] Login hangs\n  - Totals are wrong\n**Cause**: a lock\n",
        "Stated cause: a lock\n\nLogin\n```\nhangs\n```\n---\nTotals are wrong",
        '{"cause": "a lock", "symptoms": ["Login hangs", "Totals are wrong"]}',
    ],
)
def test_symptoms_as_people_write_them(text):
    assert [each.title for each in symptoms_in(text)] == ["Login hangs", "Totals are wrong"]


@pytest.mark.parametrize(
    "text",
    [
        "#known\npaid-once: one charge\n\nno-leak\nPaid Once\n",
        "# Known\n\n- `paid-once` — one charge\n- no-leak\n",
        '[{"name": "paid-once", "meaning": "one charge"}, "no-leak"]',
    ],
)
def test_signatures_as_people_write_them(text):
    assert signatures_in(text) == (("paid-once", "one charge"), ("no-leak", ""))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("g.md", "# Shell\nAbout.\n## Parts\n### word\n```\n# no\nx = y\n```\n### list\n"),
        ("g.md", "# word\n\n# list\n"),
        ("g.txt", "word\n----\nText.\n\nlist\n----\n"),
        ("g.ebnf", "# Shell\n# v2\n<word> ::= letter+\n  | quoted\nlist = word (';' word)*\n"),
        ("g.txt", "The grammar.\n1. word\n2. list\n"),
        ("g.txt", "word\nlist\n"),
    ],
)
def test_a_grammars_sections(path, text):
    assert [each.title for each in sections_in(text, path)] == ["word", "list"]


@given(st.text(alphabet='ab1#-:=`\n []{}"', max_size=60))
def test_any_text_gives_entries_on_its_own_lines(text):
    signatures_in(text)
    for entry in (*symptoms_in(text), *sections_in(text, "g.md")):
        assert 1 <= entry.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    ("code", "stdout", "stderr", "result"),
    [
        (0, "", "", "admitted"),
        (0, "checking\nDenied\n", "", "refused"),
        (1, "", "", "refused"),
        (1, "refused", "a warning", "refused"),
        (1, "", "Traceback", None),
        (1, "admitted", "", None),
        (2, "", "", None),
        (0, "false", "", None),
    ],
)
def test_what_a_classifiers_answer_means(code, stdout, stderr, result):
    assert classified(code, stdout, stderr) == result
