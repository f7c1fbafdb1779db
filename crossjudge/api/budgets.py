"""Refusing work that is expected to cost more than its budget, before any of it is bought."""

from collections.abc import Sequence
from decimal import Decimal

from pydantic_core import to_json

from crossjudge.config.seats import check_priced
from crossjudge.config.sync import blocking
from crossjudge.engine.calls import Budget
from crossjudge.engine.estimate import expected_cost
from crossjudge.graphs.registry import BUILT_IN, protocol_named
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.recorder import reuse_source
from crossjudge.ledger.store import Store
from crossjudge.providers.seats import price_of
from crossjudge.state.errors import UsageError
from crossjudge.state.runs import DEFAULT_BUDGET, PassStart, RunStart

_MOST_INPUT_BYTES = 20_000_000


def cost_of(
    store: Store, start: RunStart, settings: PassStart | None = None, log: RunLog | None = None
) -> Decimal:
    """What a new run is expected to cost, or the next pass of `log` under `settings`."""
    settings = settings or start
    prices = (price_of(seat, seat.model or seat.label) for seat in settings.seats)
    if not any(price and price.of(1, 1) for price in prices):
        return Decimal()
    protocol = protocol_named(start.protocol)
    if not (log or start.reuse or settings.until) and (own := protocol.hooks.cost_of(start)):
        return own
    reuse = reuse_source(store, start.reuse) if start.reuse else None
    return blocking(expected_cost)(protocol, start, settings, log, reuse)


def check_new(store: Store, starts: Sequence[RunStart]) -> None:
    """Runs that are started together share the first one's seats and budget."""
    for start in starts:
        # The built-in protocols have limits of their own.
        if start.protocol not in BUILT_IN and len(to_json(start.input)) > _MOST_INPUT_BYTES:
            cause = f"The input of {start.protocol} is larger than 20 MB."
            raise UsageError(cause, "Check it in smaller pieces.")
    check_priced(starts[0].seats, starts[0].budget)
    check_cost(
        sum((cost_of(store, start) for start in starts), Decimal()), Budget(starts[0].budget)
    )


def check_cost(cost: Decimal, budget: Budget) -> None:
    """Work within the default is only capped by a smaller budget, and can be resumed."""
    if cost and budget.spent + cost > max(budget.limit, DEFAULT_BUDGET):
        left = f"what is left of {budget}, after {_shown(budget.spent)}" if budget.spent else budget
        raise UsageError(
            f"The estimated cost is {_shown(cost)}, which is above {left}. No seat was called.",
            "Check less at once, or allow more with --budget USD, CROSSJUDGE_BUDGET or `budget` in"
            " your own config. A repository's config can only lower it.",
        )


def _shown(amount: Decimal) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"
