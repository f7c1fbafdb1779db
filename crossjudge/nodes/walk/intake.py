"""Finding a run's walk and what the run recorded, and refusing to fork a walk."""

from collections.abc import Sequence

from crossjudge.config.hooks import Hooks
from crossjudge.engine.seal import well_formed
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.lookup import Ledger
from crossjudge.ledger.store import WALK
from crossjudge.state.errors import UsageError
from crossjudge.state.runs import RunStart
from crossjudge.state.seats import Seat


class WalkHooks(Hooks):
    def forked(self, start: RunStart, stage: str, chosen: Sequence[Seat]) -> RunStart:
        again = f"crossjudge walk {start.input['run']} --seat SEAT"
        raise UsageError("A walk cannot be forked.", f"For other second opinions: {again}")


def walked_log(ledger: Ledger, run: str) -> RunLog:
    log = ledger.log(run)
    if log.start.protocol != WALK:
        return log
    with well_formed(log):
        return ledger.log(log.start.input["run"])


def latest_walk(ledger: Ledger, run: str) -> str | None:
    """The newest that no other took over from, so that a wrong clock cannot hide decisions."""
    walks = ledger.store.runs(about=run)
    replaced = {walk.start.input.get("carried_from") for walk in walks if walk.start}
    return next((walk.first.run for walk in walks if walk.first.run not in replaced), None)


def recorded_files(log: RunLog) -> dict[str, str]:
    """The files that a run captured at its start, or read to ground its findings."""
    with well_formed(log):
        given = log.start.input.values()
        files = [each for value in given if isinstance(value, list) for each in value]
        files += [
            {"path": each.asked.request["path"], "text": each.value}
            for each in log.attempts("source")
            if each.succeeded
        ]
        texts = [f for f in files if isinstance(f, dict) and f.get("path") and f.get("text")]
        return {log.unpack(file["path"]): log.unpack(file["text"]) for file in texts}
