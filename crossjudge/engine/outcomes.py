"""From replies to answers, from verdicts to statuses, and from statuses to the outcome."""

from collections.abc import Iterable

from crossjudge.state.calls import Failure, Reply
from crossjudge.state.findings import SEVERITIES, Severity, Status, Threshold, Vote
from crossjudge.state.report import Outcome
from crossjudge.state.seats import Seat
from crossjudge.text.families import infer_family

_FEWEST_FOR_SIGNAL = 5


def outcome_of(*, blocks: bool, complete: bool, paused: bool) -> Outcome:
    if blocks:
        return "blocked"
    if paused:
        return "paused"
    return "pass" if complete else "incomplete"


def fault_in(reply: Reply, seat: Seat, asked: str) -> Failure | None:
    """Why a reply from the model `asked` cannot be used, whatever its content says."""
    if reply.stop == "length":
        return Failure(
            code="length",
            message=f"the reply was cut off at the output limit of {seat.max_tokens:,} tokens",
            cure="Raise the seat's max_tokens. A fork from the last stage keeps what is paid for.",
        )
    if reply.stop == "filter":
        return Failure(
            code="filter",
            message=f"the provider filtered or refused the reply ({reply.native_stop})",
            cure="Add a fallback, or use another model for this subject.",
        )
    if reply.stop != "complete":
        return Failure(
            code="unknown_stop",
            message=f"the reply stopped for an unknown reason ({reply.native_stop or 'none'})",
            cure="Resume the run; if it happens again, check the endpoint.",
        )
    answered = infer_family(reply.model) if reply.model else None
    if answered and answered not in (seat.family, infer_family(asked)):
        return Failure(
            code="wrong_model",
            message=f"{reply.model} answered, which is not of the family {seat.family}",
            cure="Fix the gateway's routing, or the seat's family.",
        )
    if not reply.text.strip() and not reply.tool_calls:
        return Failure(
            code="empty",
            message="the reply was empty",
            cure="Resume the run; if the model spends its output on reasoning, raise max_tokens.",
        )
    return None


def status_of(votes: Iterable[Vote]) -> Status:
    margin = sum({"confirm": 1, "refute": -1, "abstain": 0}[vote] for vote in votes)
    if margin == 0:
        return "unconfirmed"
    return "confirmed" if margin > 0 else "rejected"


def is_low_signal(confirmed: int, refuted: int) -> bool:
    """Five or more decided, and at least 95% of them the same way."""
    judged = confirmed + refuted
    return judged >= _FEWEST_FOR_SIGNAL and 20 * max(confirmed, refuted) >= 19 * judged


def reaches(severity: Severity, threshold: Threshold) -> bool:
    return threshold != "never" and SEVERITIES.index(severity) <= SEVERITIES.index(threshold)
