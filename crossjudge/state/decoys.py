"""Findings that are false by construction."""

from typing import Annotated

from pydantic import Field

from crossjudge.state.base import Frozen
from crossjudge.state.findings import Draft, Verdict, Vote

DecoyCount = Annotated[int, Field(ge=0, le=25)]


class Decoy(Frozen):
    kind: str
    draft: Draft
    # What the source shows instead.
    truth: str
    verdict: Verdict | None = None


class DecoyResult(Frozen):
    """It leaves out the allegation's words, so that nobody can take it for a finding."""

    id: str
    judge: str
    kind: str
    place: str
    truth: str
    verdict: Vote | None
    strict_verdict: Vote | None
