"""From verdicts to statuses, and from statuses to the gate."""

from collections.abc import Iterable

from crossjudge.state.findings import SEVERITIES, Severity, Status, Threshold, Vote

_FEWEST_FOR_SIGNAL = 5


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
