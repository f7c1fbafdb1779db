"""The outcome of a pass, and which replies are answers at all."""

from crossjudge.rules.families import infer_family
from crossjudge.state.calls import Failure, Reply
from crossjudge.state.report import Outcome
from crossjudge.state.seats import Seat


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
