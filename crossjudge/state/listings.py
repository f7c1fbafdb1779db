"""What the commands that read the ledger return."""

from typing import Literal

from crossjudge.state.base import Frozen, Json


class RunSummary(Frozen):
    run: str
    protocol: str
    started: str
    title: str
    # "unfinished" if the last pass has no seal: it is still going, or was stopped.
    outcome: str
    head: str | None
    findings: int | None
    cost_usd: float | None


class FindingChange(Frozen):
    title: str
    place: str
    # Each is the finding's id and status in that run, or None if the run does not have it.
    a: Json | None
    b: Json | None
    change: Literal["same", "status", "only_a", "only_b"]


class Comparison(Frozen):
    a: Json
    b: Json
    same_subject: bool
    findings: tuple[FindingChange, ...]


class Pruned(Frozen):
    runs: tuple[str, ...]
    blobs: int
    dry_run: bool
    # Runs that were due, but are queued or being written.
    busy: tuple[str, ...] = ()


class SeatEstimate(Frozen):
    seat: str
    model: str
    calls: int
    input_tokens: int
    cost_usd: float | None


class Estimate(Frozen):
    """A review in advance, if every judge has something to judge and no seat reads further."""

    subject: str
    files: int
    changed_lines: int
    parts: int
    calls: int
    input_tokens: int
    cost_usd: float | None
    seats: tuple[SeatEstimate, ...]
    skipped: tuple[str, ...]
    warnings: tuple[str, ...]


class Diagnosis(Frozen):
    name: str
    ok: bool
    detail: str
    cure: str | None = None
