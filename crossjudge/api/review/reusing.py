"""Choosing the earlier run that a review may copy answers from."""

from crossjudge.api.ledgers import Ledger
from crossjudge.ledger.log import RunLog
from crossjudge.nodes.review.case import Review
from crossjudge.state.errors import DamagedLogError, UsageError
from crossjudge.state.runs import Reuse

_RECENT_RUNS = 50


def choose_donor(ledger: Ledger, review: Review, wanted: bool | str) -> Reuse | None:
    if isinstance(wanted, str):
        log = ledger.log(wanted)
        if not log.seals:
            raise UsageError(f"Run {log.run} was never sealed.", "Resume it first.")
        return Reuse(kind="reuse", run=log.run, head=log.seals[-1].hash)
    best, most = None, 0
    answers = {(seat.label, part.sha256) for seat in review.seats.values() for part in review.parts}
    for first, last in ledger.store.runs(_RECENT_RUNS):
        # An imported run's answers are someone else's word, so they are taken only by name.
        if last.type != "sealed" or ledger.store.is_imported(first.run):
            continue
        try:
            shared = _answers_in(ledger.log(first.run), answers)
        except DamagedLogError:
            continue
        if shared > most:
            best, most = Reuse(kind="reuse", run=first.run, head=last.hash), shared
    return best


def _answers_in(log: RunLog, wanted: set[tuple[str, str]]) -> int:
    """How many pairs of a model and a part it has an answer for. A part's hash names its blob."""
    requests = (each.intent.data["request"] for each in log.attempts("model") if each.succeeded)
    pairs = {
        (log.unpack(request["model"]), diff["$blob"])
        for request in requests
        if isinstance(diff := request["view"].get("diff"), dict)
    }
    return len(pairs & wanted)
