"""What a route is given."""

from typing import Annotated

from fastapi import Depends, Path, Request

from crossjudge.ledger.lookup import Ledger
from crossjudge.service.access import Caller
from crossjudge.service.dispatch import Dispatch
from crossjudge.service.errors import Refusal
from crossjudge.state.errors import UsageError


async def _dispatch(request: Request) -> Dispatch:
    dispatch: Dispatch = request.app.state.dispatch
    return dispatch


async def _ledger(request: Request) -> Ledger:
    return (await _dispatch(request)).host.ledger


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Dispatching = Annotated[Dispatch, Depends(_dispatch)]
Records = Annotated[Ledger, Depends(_ledger)]
Asking = Annotated[Caller, Depends(_caller)]


def _run_id(
    ledger: Records, run: Annotated[str, Path(description="An id, a unique prefix, or `last`.")]
) -> str:
    try:
        return ledger.run_id(run)
    except UsageError:
        cure = "List the runs at /api/runs."
        raise Refusal(404, "no_run", f"'{run[:80]}' does not name one run.", cure) from None


RunId = Annotated[str, Depends(_run_id)]
