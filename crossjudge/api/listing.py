"""The list of runs. It opens no blob and loads no protocol."""

from crossjudge.api.ledgers import Location, ledger_path, open_ledger
from crossjudge.ledger.store import Ends
from crossjudge.state.listings import RunSummary


def runs(*, limit: int | None = 20, ledger: Location | None = None) -> list[RunSummary]:
    """Newest first."""
    path = ledger_path(ledger)
    if not ledger and not path.exists():
        return []
    with open_ledger(path) as opened:
        return [_summary(ends) for ends in opened.store.runs(limit)]


def _summary(ends: Ends) -> RunSummary:
    first, last = ends
    seal = last.data if last.type == "sealed" else {}
    title = first.data.get("title")
    return RunSummary(
        run=first.run,
        protocol=str(first.data.get("protocol")),
        started=first.time,
        title=title if isinstance(title, str) else "",
        outcome=str(seal.get("outcome", "unfinished")),
        head=last.hash if seal else None,
        findings=seal.get("findings"),
        cost_usd=seal.get("cost_usd"),
    )
