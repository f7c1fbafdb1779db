"""From verdicts to statuses to the outcome, and the warnings that all protocols word alike."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from crossjudge.state.calls import Failure
from crossjudge.state.findings import SEVERITIES, Severity, Status, Threshold, Vote
from crossjudge.state.report import Notice, Outcome
from crossjudge.text.wording import listed

_FEWEST_FOR_SIGNAL = 5

NEVER_ASKED = Failure(code="not_ready", message="it was never asked", cure="Resume the run.")
NOT_INDEPENDENT = Notice(
    code="single_family",
    message="Not independent: one family checked its own work, in fresh contexts.",
)


def outcome_of(*, blocks: bool, complete: bool, paused: bool) -> Outcome:
    if blocks:
        return "blocked"
    if paused:
        return "paused"
    return "pass" if complete else "incomplete"


def shortfall(asked: Sequence[str], checked: Sequence[str]) -> Notice | None:
    """None only if something was asked, and exactly that was checked."""
    due, done = set(asked), set(checked)
    if due and due == done:
        return None
    if missing := [each for each in dict.fromkeys(asked) if each not in done]:
        message = f"Asked for, but not checked: {listed(missing)}."
    elif done:
        message = f"What was checked is not what was asked for: {listed(sorted(done - due))}."
    else:
        message = "Nothing was asked, so nothing was checked."
    return Notice(code="unchecked", message=message, cure="Start a new run.")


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


def one_family(unchecked: str) -> Notice:
    return Notice(
        code="one_family",
        message=f"No judge of another family checks {unchecked}.",
        cure="Add a seat of another family, or pass --single-family.",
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
        )


def claim_command(text: str) -> str:
    """Ready to paste: one line, and never read as an option."""
    text = " ".join(text.split())
    return f"crossjudge claim {shlex.quote(f' {text}' if text.startswith('-') else text)}"
