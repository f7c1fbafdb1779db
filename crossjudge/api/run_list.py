"""The list of runs. It opens no blob and loads no protocol."""

from contextlib import suppress
from pathlib import Path

from crossjudge.config.ledgers import locate, open_ledger
from crossjudge.ledger.events import Sealed, payload_as
from crossjudge.ledger.log import matches_hash
from crossjudge.ledger.lookup import Location
from crossjudge.ledger.store import UNFINISHED, Ends
from crossjudge.state.errors import DamagedLogError
from crossjudge.state.listings import RunSummary

DAMAGED = "damaged"


def runs(
    *,
    limit: int | None = 20,
    protocol: str | None = None,
    outcome: str | None = None,
    ledger: Location | None = None,
) -> list[RunSummary]:
    """Newest first. Records of triage are listed only for `protocol="walk"`."""
    place = locate(ledger)
    if not ledger and isinstance(place, Path) and not place.exists():
        return []
    with open_ledger(place) as opened:
        found = opened.store.runs(limit, protocol=protocol, outcome=outcome)
    return [summary_of(ends) for ends in found]


def summary_of(ends: Ends) -> RunSummary:
    """Checks the two events that it reads. Only `verify` checks those between them."""
    (first, last), start = ends, ends.start
    outcome, seal = DAMAGED, None
    if start and matches_hash(first) and matches_hash(last):
        with suppress(DamagedLogError):
            seal = payload_as(Sealed, last) if last.type == "sealed" else None
            outcome = seal.outcome if seal else UNFINISHED
    return RunSummary(
        run=first.run,
        protocol=start.protocol if start else "",
        started=first.time,
        title=start.title if start and isinstance(start.title, str) else "",
        outcome=outcome,
        head=last.hash if seal else None,
        findings=seal.findings if seal else None,
        cost_usd=float(seal.cost_usd) if seal and seal.cost_usd else None,
    )
