"""Reading runs, and recording what people decide about their findings."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from sse_starlette import EventSourceResponse, ServerSentEvent

from crossjudge.api import runs, transfer
from crossjudge.api import verify as verifying
from crossjudge.api.reports import render
from crossjudge.api.run_list import summary_of
from crossjudge.api.walk import arecord_decision, decisions_of
from crossjudge.ledger.store import Ends
from crossjudge.reports import Format, as_json
from crossjudge.service.bodies import NewDecision, Page
from crossjudge.service.following import Following
from crossjudge.service.routes.given import Asking, Records, RunId
from crossjudge.state.checks import Verification
from crossjudge.state.report import Outcome, Report
from crossjudge.state.walk import Decision

router = APIRouter(prefix="/api/runs")

At = Annotated[str | None, Query(description="An earlier pass, by its seal's hash.")]
Decisions = dict[Literal["decisions"], dict[str, Decision]]

_MEDIA_TYPES = {
    "json": "application/json",
    "sarif": "application/sarif+json",
    "markdown": "text/markdown",
    "html": "text/html",
    "text": "text/plain",
}
_SEARCHED_PER_PAGE = 2_000


@router.get("")
def list_runs(
    ledger: Records,
    protocol: str | None = None,
    outcome: Literal[Outcome, "unfinished"] | None = None,
    q: Annotated[str, Query(max_length=200, description="Words of the title or the id.")] = "",
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    cursor: str | None = None,
) -> Page:
    """Newest first. `q` is tried on 2,000 runs a page, so a short page may have a next one."""
    words = q.casefold().split()
    most = _SEARCHED_PER_PAGE if words else limit
    found = ledger.store.runs(most + 1, protocol=protocol, outcome=outcome, cursor=cursor)
    page = [ends for ends in found[:most] if _mentions(ends, words)][:limit]
    last = page[-1] if len(page) == limit else found[most - 1] if len(found) > most else None
    more = last.cursor if last and last is not found[-1] else None
    return Page(runs=list(map(summary_of, page)), next=more)


@router.get("/{run}", response_model=Report)
def report(run: RunId, ledger: Records, at: At = None, format: Format = "json") -> Response:
    """What `crossjudge show` prints. `head` is null until the pass is sealed."""
    text = render(runs.show(run, at=at, ledger=ledger.location), format)
    return Response(text.encode(errors="replace"), media_type=_MEDIA_TYPES[format])


@router.get("/{run}/state")
def state(run: RunId, ledger: Records, after: str | None = None, at: At = None) -> Response:
    """The steps, findings and state, up to and including the stage `after`."""
    found = runs.inspect(run, after=after, at=at, ledger=ledger.location)
    return Response(as_json(found), media_type="application/json")


@router.get("/{run}/events", response_class=EventSourceResponse)
async def events(
    run: RunId,
    request: Request,
    after: int = -1,
    last_event_id: Annotated[int | None, Header()] = None,
) -> Response:
    """Server-sent events, each with its seq as id. An `end` event follows the final seal."""
    seen = after if last_event_id is None else last_event_id
    return EventSourceResponse(_streamed(request.app.state.following, run, seen), sep="\n")


@router.get("/{run}/verify")
def verify(run: RunId, ledger: Records, head: str | None = None) -> Verification:
    return verifying.verify(run, head=head, ledger=ledger.location)


@router.get("/{run}/export", response_class=Response)
def export(run: RunId, ledger: Records, at: At = None) -> Response:
    """JSON Lines that `crossjudge verify` and `crossjudge import` take."""
    return Response(
        transfer.export_run(run, at=at, ledger=ledger.location),
        headers={"Content-Disposition": f'attachment; filename="{run}.jsonl"'},
        media_type="application/x-ndjson",
    )


@router.get("/{run}/decisions")
def decisions(run: RunId, ledger: Records) -> Decisions:
    """The latest decision on each finding, by its id."""
    return {"decisions": decisions_of(ledger, run)}


@router.post("/{run}/decisions")
async def decide(run: RunId, made: NewDecision, ledger: Records, caller: Asking) -> Decisions:
    """Records a decision in the token's name. It never changes the run's outcome."""
    await arecord_decision(ledger, run, made.finding, made.decision, made.note, caller.name)
    return await asyncio.to_thread(decisions, run, ledger)


def _mentions(ends: Ends, words: list[str]) -> bool:
    text = f"{ends.first.run} {ends.first.data.get('title', '')}".casefold()
    return all(word in text for word in words)


async def _streamed(following: Following, run: str, seen: int) -> AsyncIterator[ServerSentEvent]:
    async for event, is_end in following.events(run, seen):
        if is_end:
            last = {"outcome": event.data.get("outcome"), "head": event.hash}
            yield ServerSentEvent(json.dumps(last), event="end", sep="\n")
        else:
            yield ServerSentEvent(json.dumps(event.to_json()), id=str(event.seq), sep="\n")
