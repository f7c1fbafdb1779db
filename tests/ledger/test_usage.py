"""What calls came to, and what they take from the budget."""

from decimal import Decimal

import pytest

from crossjudge.ledger.events import EffectEnded, EffectRequested, Event, data_of
from crossjudge.ledger.log import Attempt
from crossjudge.ledger.usage import spent, usage_of
from crossjudge.state.report import Usage


def attempt(result, ceiling_usd="2", **marks):
    key = ("model", "hash", 0, 1)
    asked = data_of(EffectRequested(*key, "r1", {}, {}, ceiling_usd, **marks))
    intent = Event.after(None, "a", "effect_requested", "", asked)
    ended = data_of(EffectEnded(*key, result))
    end = result and Event.after(intent, "a", "effect_succeeded", "", ended)
    return Attempt(intent, end)


def reply(cost, tokens=(100, 7)):
    return {"reply": {"cost_usd": cost, "input_tokens": tokens[0], "output_tokens": tokens[1]}}


def failure(code):
    return {"failure": {"code": code}}


COPIED, UNSENT = attempt(reply("9"), reused_from={}), attempt(failure("budget"), unsent=True)


def test_only_what_was_sent_is_counted():
    paid = [attempt(reply("0.1")), attempt(reply("0.2000000001", (None, None)))]
    assert usage_of([*paid, attempt(failure("server")), attempt(None), COPIED, UNSENT]) == Usage(
        calls=4, input_tokens=100, output_tokens=7, cost_usd=0.3000000001, reused_calls=1
    )


@pytest.mark.parametrize(
    ("attempts", "cost"),
    [
        ([], 0),
        ([COPIED, UNSENT], 0),
        ([attempt(reply("1")), attempt(reply(None))], None),
        ([attempt(failure("server"))], None),
    ],
)
def test_an_unknown_cost_is_not_zero(attempts, cost):
    assert usage_of(attempts).cost_usd == cost


@pytest.mark.parametrize(
    ("each", "charge"),
    [
        (attempt(reply("0.1")), "0.1"),
        (attempt(reply(None)), "2"),
        (attempt(None), "2"),
        (attempt(failure("timeout")), "2"),
        (attempt(failure("cancelled")), "2"),
        (attempt(failure("server")), "0"),
        (attempt(None, ceiling_usd=None), "0"),
        (COPIED, "0"),
    ],
)
def test_a_call_that_may_have_been_billed_takes_its_ceiling(each, charge):
    assert spent([each, each]) == 2 * Decimal(charge)
