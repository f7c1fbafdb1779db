"""What a run's model calls came to."""

from collections.abc import Iterable
from decimal import Decimal

from crossjudge.ledger.log import Attempt
from crossjudge.state.base import Json
from crossjudge.state.report import Usage


def reply_of(attempt: Attempt) -> Json | None:
    """Still packed."""
    return attempt.value.get("reply") if attempt.result else None


def usage_of(attempts: Iterable[Attempt]) -> Usage:
    attempts = list(attempts)
    sent = [attempt for attempt in attempts if attempt.asked.is_sent]
    replies = [reply for attempt in sent if (reply := reply_of(attempt))]
    costs = [reply["cost_usd"] for reply in replies]
    # With no reply to any call, the bill is not known to be nothing.
    unknown = None in costs or bool(sent and not replies)
    return Usage(
        calls=len(sent),
        input_tokens=sum(int(reply["input_tokens"] or 0) for reply in replies),
        output_tokens=sum(int(reply["output_tokens"] or 0) for reply in replies),
        cost_usd=None if unknown else float(round(sum(map(Decimal, costs), Decimal()), 10)),
        reused_calls=sum(attempt.asked.reused_from is not None for attempt in attempts),
    )


def charge(result: Json | None, ceiling: Decimal) -> Decimal:
    """What an attempt takes from the budget: its cost, or its ceiling if that is unknown."""
    if result is None:
        return ceiling
    if reply := result.get("reply"):
        return ceiling if reply["cost_usd"] is None else Decimal(reply["cost_usd"])
    return ceiling if result["failure"]["code"] in ("timeout", "cancelled") else Decimal()


def spent(attempts: Iterable[Attempt]) -> Decimal:
    charges = (
        charge(attempt.value, Decimal(attempt.asked.ceiling_usd or 0))
        for attempt in attempts
        if attempt.asked.is_sent
    )
    return sum(charges, Decimal())
