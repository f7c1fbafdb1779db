"""What `trace` reads, and what it finds. Decimals are strings, so a log can hold both exactly."""

from typing import Literal

from crossjudge.state.base import Frozen


class TraceWarning(Frozen):
    code: str
    message: str


class Evidence(Frozen):
    """One file's or command's values. `fields[n]` says where `values[n]` was found."""

    source: str
    fields: list[str]
    values: list[str]


class Allowance(Frozen):
    """A line of the allow file that applies to this document."""

    number: str
    reason: str
    source: str


class TraceInput(Frozen):
    """Everything that the result depends on."""

    name: str
    text: str
    format: Literal["markdown", "text", "latex", "html", "notebook"]
    evidence: list[Evidence]
    allowances: list[Allowance] = []
    strict: bool = False
    vague: bool = True
    warnings: list[TraceWarning] = []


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
    failed: bool
