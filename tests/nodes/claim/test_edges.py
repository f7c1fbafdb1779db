"""Rows of the rubric and the allow list that few claims reach."""

import pytest

from crossjudge.nodes.claim import rules
from crossjudge.nodes.claim.allow_list import is_allowed
from tests.nodes.claim.test_rules import OBSERVED, scored


def test_a_comparison_is_an_observation_only_with_its_quote():
    seen = OBSERVED | {"evidence_type": "compare_obs"}
    assert rules.is_observed(scored(**seen))
    assert scored(**seen | {"observation": "workers: 13"}).evidence_type == "secondhand"


@pytest.mark.parametrize(
    ("marked", "held"),
    [("important background", "critical critical"), ("critical important", "critical important")],
)
def test_if_none_is_critical_all_are(marked, held):
    sub_claims = rules.with_a_critical([scored(criticality=each) for each in marked.split()])
    assert [each.criticality for each in sub_claims] == held.split()


@pytest.mark.parametrize(
    ("text", "marked", "specific"),
    [("it costs 5", False, True), ("it is cheap", True, True), ("it is cheap", False, False)],
)
def test_code_finds_a_specific_that_the_judge_missed(text, marked, specific):
    assert scored(text=text, specific=marked).specific is specific


@pytest.mark.parametrize("host", ["app-", "user@"])
def test_an_entry_that_ends_halfway_through_a_host_allows_nothing(host):
    assert not is_allowed(["tool", f"http://{host}"], [["tool", f"http://{host}*"]])
