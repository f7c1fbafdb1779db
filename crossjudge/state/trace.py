"""What `trace` finds. Decimals are strings, so that a log holds them exactly."""

from typing import Literal

from crossjudge.state.base import Frozen


class TraceWarning(Frozen):
    code: str
    message: str


class NearValue(Frozen):
    value: str
    source: str


class TracedNumber(Frozen):
    text: str
    line: int
    status: Literal["supported", "unsupported", "uncheckable", "allowed"]
    source: str | None
    nearest: list[NearValue]


class TraceResult(Frozen):
    numbers: list[TracedNumber]
    warnings: list[TraceWarning]
    # A number fails, or a part of the document was not traced.
    failed: bool
    complete: bool
