"""Which replies are answers, when a failure is tried again, and what a pass comes to."""

import pytest

from crossjudge.engine.calls import wait_before_retry
from crossjudge.engine.outcomes import fault_in, outcome_of, reaches, status_of
from crossjudge.state.calls import Failure, Reply, ToolCall
from crossjudge.state.findings import SEVERITIES
from crossjudge.state.seats import Seat

SEAT = Seat(name="a", model="gpt-4o", family="openai", context_tokens=9, max_tokens=9)


@pytest.mark.parametrize(
    ("blocks", "complete", "paused", "outcome"),
    [
        (True, False, True, "blocked"),
        (False, True, True, "paused"),
        (False, False, False, "incomplete"),
        (False, True, False, "pass"),
    ],
)
def test_only_a_whole_check_that_blocks_nothing_passes(blocks, complete, paused, outcome):
    assert outcome_of(blocks=blocks, complete=complete, paused=paused) == outcome


@pytest.mark.parametrize(
    ("fields", "asked", "code"),
    [
        ({"stop": "length"}, "gpt-4o", "length"),
        ({"stop": "filter"}, "gpt-4o", "filter"),
        ({"stop": "unknown"}, "gpt-4o", "unknown_stop"),
        ({"text": " \n"}, "gpt-4o", "empty"),
        ({"text": "", "tool_calls": [ToolCall(id="1", name="a", arguments="")]}, "gpt-4o", None),
        ({"model": "claude-opus-4-5"}, "gpt-4o", "wrong_model"),
        ({"model": "claude-opus-4-5"}, "claude-opus-4-5", None),
        ({"model": "gpt-4o"}, "my-alias", None),
        ({"model": "my-alias"}, "gpt-4o", None),
    ],
)
def test_a_reply_that_is_no_answer(fields, asked, code):
    fault = fault_in(Reply(**{"text": "{}", "stop": "complete"} | fields), SEAT, asked)
    assert (fault and fault.code) == code


@pytest.mark.parametrize(
    ("codes", "retry_after", "wait"),
    [
        (["schema_refused"], None, 0),
        (["schema_refused"] * 2, None, None),
        (["server"] * 8, None, 60),
        (["rate_limit"], 60, 60),
        (["rate_limit"], 60.5, None),
        (["rate_limit"], -1, 0),
    ],
)
def test_a_retry_waits_as_it_is_told_up_to_a_minute(codes, retry_after, wait):
    failures = [Failure(code=c, message="", cure="", retry_after=retry_after) for c in codes]
    assert wait_before_retry(failures, retries=9) == wait


def test_one_vote_decides_and_a_tie_does_not():
    votes = (["confirm"], ["refute"], ["confirm", "abstain", "refute"])
    assert [status_of(each) for each in votes] == ["confirmed", "rejected", "unconfirmed"]


def test_a_threshold_takes_in_its_own_severity_and_the_graver_ones():
    assert [each for each in SEVERITIES if reaches(each, "important")] == ["critical", "important"]
    assert not reaches("critical", "never")
