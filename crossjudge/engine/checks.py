"""Checks that suit any protocol whose subject is one text."""

from hashlib import sha256
from typing import Any

from crossjudge.engine.protocol import Evidence
from crossjudge.state.checks import Check, CheckStatus


def shown_alike(evidence: Evidence[Any, Any], field: str, text: str) -> Check:
    """`same_subject`, for the views that have `field`."""
    shown = evidence.start.subject.shown_sha256
    requests = [each for each in evidence.requests if field in each.view]
    status: CheckStatus = "held"
    detail = f"Every seat that saw the {field} was shown {shown[:12]}."
    if sha256(text.encode()).hexdigest() != shown:
        status, detail = "failed", f"The stored {field} does not match shown_sha256."
    elif odd := [r.step for r in requests if r.view[field] != text or text not in r.prompt]:
        status, detail = "failed", f"{odd[0]} was shown other bytes than the rest."
    elif not requests:
        status, detail = "not_applicable", "No model was asked."
    return Check(name="same_subject", status=status, detail=detail)
