"""The rethink protocol's settings, input, state and report."""

from typing import Literal

from crossjudge.state.base import Frozen
from crossjudge.state.calls import Failure
from crossjudge.state.report import Report

Lane = Literal["premise", "approach", "fresh"]
Advice = Literal["proceed", "reframe"]


class RethinkInput(Frozen):
    lane: Lane
    text: str
    problem: str = ""


class Point(Frozen):
    title: str
    detail: str


class Examination(Frozen):
    verdict: Advice
    summary: str
    points: tuple[Point, ...]
    reframing: str | None
    factual_claims: tuple[str, ...]


class RethinkState(Frozen):
    cold_answer: str | None = None
    examination: Examination | None = None
    # The stage and the seat that failed, and how.
    failure: tuple[str, str, Failure] | None = None


class RethinkReport(Report):
    lane: Lane
    verdict: Advice | None
    summary: str | None
    points: tuple[Point, ...]
    reframing: str | None
    cold_answer: str | None
    claim_commands: tuple[str, ...]


class RethinkSettings(Frozen):
    examiner: str | None = None
    solver: str | None = None
