"""How long a forge wants us to wait."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

_LIMITED = re.compile(r"rate limit|abuse detection|submitted too quickly", re.IGNORECASE)
# What GitHub asks for when a reply names no time.
_USUAL_WAIT = 60.0


def rate_limit_wait(status: int, headers: Mapping[str, str], said: str, tried: int) -> float | None:
    """Seconds, or None if the reply is not about a rate limit."""
    is_spent = "0" in (headers.get("x-ratelimit-remaining"), headers.get("ratelimit-remaining"))
    is_limit = (
        status == 429
        or (status == 403 and (is_spent or "retry-after" in headers))
        or (status in (403, 422) and _LIMITED.search(said))
    )
    if not is_limit:
        return None
    if (wait := _retry_after(headers.get("retry-after", ""))) is not None:
        return max(wait, 1)
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset") or ""
    if is_spent and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    return _USUAL_WAIT * 2.0**tried


def _retry_after(value: str) -> float | None:
    if value.isdecimal():
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
