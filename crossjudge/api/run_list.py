"""The list of runs. It opens no blob and loads no protocol."""

from pathlib import Path

from crossjudge.config.ledgers import locate, open_ledger
from crossjudge.ledger.log import matches_hash
from crossjudge.ledger.lookup import Location
from crossjudge.ledger.store import UNFINISHED, Ends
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
    first, last = ends
    intact = matches_hash(first) and matches_hash(last)
    seal = last.data if intact and last.type == "sealed" else {}
    title = first.data.get("title")
    return RunSummary(
        run=first.run,
        protocol=str(first.data.get("protocol")),
        started=first.time,
        title=title if isinstance(title, str) else "",
        outcome=str(seal.get("outcome", UNFINISHED)) if intact else DAMAGED,
        head=last.hash if seal else None,
        findings=seal.get("findings"),
        cost_usd=seal.get("cost_usd"),
    )
