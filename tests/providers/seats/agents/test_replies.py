"""What the real programs make of each kind of reply."""

import json
from decimal import Decimal

import pytest

from crossjudge.engine.replies import fault_in
from crossjudge.state.calls import Failure
from tests.support.agent_server import PLACEHOLDER
from tests.support.agents import AGENTS, CLEAN, agent_seat, call
from tests.support.models import Answer

KEY = "seat-key-0123456789"


@pytest.fixture
def seat(server, monkeypatch):
    monkeypatch.setenv("SEAT_KEY", KEY)
    return lambda agent, **settings: agent_seat(
        agent, api_base=server.base(agent), api_key_env="SEAT_KEY", **settings
    )


def fault_of(seat) -> Failure | None:
    outcome = call(seat)
    return outcome if isinstance(outcome, Failure) else fault_in(outcome, seat, seat.label)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_reply_names_its_model_tokens_and_cost(agent, seat, server):
    found = {"findings": ['a "quoted" \x1b[31m señal\n```']}
    server.respond = lambda _: Answer(found, model="other", usage=(1000, 50), reasoning="Hmm.")

    reply = call(seat(agent, model="my-model", price={"input": 2, "output": 10}))

    assert json.loads(reply.text) == found
    assert reply.model == (None if agent == "codex" else "other")
    assert (reply.input_tokens, reply.output_tokens) == (1000, 50)
    assert reply.cost_usd == Decimal("0.0025")
    assert [request.model for request in server.requests] == ["my-model"]
    assert KEY in str(server.requests[0].headers)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    ("answer", "codes"),
    [
        pytest.param(
            Answer(CLEAN, stop="filter"), {"filter"}, id="filtered", marks=pytest.mark.slow
        ),
        pytest.param(Answer(CLEAN, stop=None), {"unknown_stop", "connection"}, id="broken off"),
        pytest.param(Answer(f"Slow down, {KEY}", status=429), {"rate_limit"}, id="429"),
        pytest.param(
            Answer(f"Down, {KEY}", status=503), {"server"}, id="503", marks=pytest.mark.slow
        ),
        pytest.param(
            Answer(json.dumps(CLEAN), tool_calls=[(PLACEHOLDER, {})]),
            {"malformed"},
            id="tool",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_failed_reply_is_no_answer(agent, answer, codes, seat, server):
    server.respond = lambda _: answer

    fault = fault_of(seat(agent))

    assert fault.code in codes
    assert KEY not in fault.message
    if answer.status != 200:
        assert len(server.requests) == 1


def test_claude_continuing_a_cut_reply_does_not_make_it_an_answer(seat, server):
    cut = Answer('{"findings": ["one", "tw', stop="length")
    server.respond = lambda _: cut if len(server.requests) == 1 else CLEAN

    assert fault_of(seat("claude")).code == "length"


@pytest.mark.parametrize("content", [json.dumps(CLEAN), {"notes": []}])
def test_claude_leaves_it_to_us_to_judge_an_answer_outside_its_schema(content, seat, server):
    server.respond = lambda _: content

    reply = call(seat("claude"))

    assert reply.stop == "complete"
    assert reply.text == (content if isinstance(content, str) else json.dumps(content))


def test_claude_reports_a_cost_only_for_a_model_that_it_knows(seat):
    assert call(seat("claude")).cost_usd > 0
    assert call(seat("claude", model="my-model")).cost_usd is None


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_reasoning_effort_is_passed_on(agent, seat, server):
    call(seat(agent, params={"reasoning_effort": "high"}))

    body = server.requests[0].body
    assert (body.get("output_config") or body["reasoning"])["effort"] == "high"


@pytest.mark.parametrize("agent", AGENTS)
def test_a_prompt_over_the_programs_limit_is_not_sent(agent, seat, server):
    assert call(seat(agent), "x" * 8 * 1024 * 1024).code == "context"
    assert server.requests == []


def test_a_spent_subscription_is_not_retried_as_a_rate_limit(seat, server):
    server.respond = lambda _: Answer("You've hit your weekly limit", status=429)

    assert fault_of(seat("claude")).code == "quota"
