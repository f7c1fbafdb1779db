from pathlib import Path
from typing import Any

from crossjudge.api.claim.running import claim
from crossjudge.state.report import Report

_CLAIM = (
    "Acme Queue takes messages of up to 256 KB and its standard queues deliver each exactly once,"
    " so the billing worker needs no duplicate check."
)


def start(folder: Path, **options: Any) -> Report:
    return claim(_CLAIM, evidence=[folder / "limits.md"], **options)
