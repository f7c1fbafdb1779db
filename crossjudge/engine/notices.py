"""Warnings that every protocol words the same way."""

import shlex
from collections.abc import Iterator, Sequence

from crossjudge.state.calls import Failure
from crossjudge.state.report import Notice

NEVER_ASKED = Failure(code="not_ready", message="it was never asked", cure="Resume the run.")
NOT_INDEPENDENT = Notice(
    code="single_family",
    message="Not independent: one family checked its own work, in fresh contexts.",
)


def one_family(unchecked: str) -> Notice:
    return Notice(
        code="one_family",
        message=f"No judge of another family checks {unchecked}.",
        cure="Add a seat of another family, or pass --single-family.",
        degrades=True,
    )


def failed_seats(stage: str, failures: Sequence[tuple[str, Failure | None]]) -> Iterator[Notice]:
    alike: dict[tuple[str, str], list[Failure]] = {}
    for seat, failure in failures:
        if failure:
            alike.setdefault((seat, failure.code), []).append(failure)
    for (seat, code), (first, *others) in alike.items():
        where = f"{stage} ({len(others) + 1} requests)" if others else stage
        verb = {"budget": "was not called", "cancelled": "was stopped"}.get(code, "failed")
        yield Notice(
            code={"budget": "budget_spent", "cancelled": "cancelled"}.get(code, "seat_failed"),
            message=f"Seat {seat} {verb} in {where}: {first.message.rstrip('.')}.",
            cure=first.cure,
            seat=seat,
            degrades=True,
        )


def claim_command(text: str) -> str:
    """Ready to paste: one line, and never read as an option."""
    text = " ".join(text.split())
    return f"crossjudge claim {shlex.quote(f' {text}' if text.startswith('-') else text)}"
