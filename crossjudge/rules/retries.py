"""When a failed attempt is made again."""

from collections.abc import Sequence

from crossjudge.state.calls import Failure

LONGEST_WAIT_SECONDS = 60

_TRANSPORT = ("rate_limit", "server", "connection", "timeout")
UNUSABLE = ("empty", "malformed")
# Every other request to the same model would be refused as well.
LASTING = ("auth", "quota", "not_found")


def wait_before_retry(failures: Sequence[Failure], retries: int) -> float | None:
    """Seconds to wait after the last of one model's `failures`, or None to give that model up."""
    last = failures[-1]

    def count(*codes: str) -> int:
        return sum(failure.code in codes for failure in failures)

    if last.code in UNUSABLE:
        return 0 if count(*UNUSABLE) == 1 else None
    if last.code == "schema_refused":
        return 0 if count("schema_refused") == 1 else None
    # A call that timed out may be billed and has already cost minutes, so it gets one more try.
    if last.code not in _TRANSPORT or count(*_TRANSPORT) > retries or count("timeout") > 1:
        return None
    if last.retry_after is None:
        return min(0.5 * 2.0 ** (count(*_TRANSPORT) - 1), LONGEST_WAIT_SECONDS)
    return max(last.retry_after, 0) if last.retry_after <= LONGEST_WAIT_SECONDS else None
