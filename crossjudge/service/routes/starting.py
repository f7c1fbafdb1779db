"""Starting and steering runs."""

from typing import Annotated

from fastapi import APIRouter, Header, Response

from crossjudge.graphs.registry import protocol_named
from crossjudge.ledger.store import RequestKey
from crossjudge.service.access import Caller
from crossjudge.service.bodies import Accepted, Answers, Fork, Limits, NewRun
from crossjudge.service.dispatch import Started, request_key
from crossjudge.service.routes.given import Asking, Dispatching, RunId
from crossjudge.state.base import Frozen, Json
from crossjudge.state.errors import UsageError

router = APIRouter(prefix="/api")

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="The same key and body give the same run, and start no other.",
    ),
]


@router.get("/protocols")
def protocols(dispatch: Dispatching) -> Json:
    """What a request may choose from."""
    return {
        "protocols": [
            {"name": name, "stages": protocol_named(name).stages, "input": m.model_json_schema()}
            for name, m in dispatch.inputs.items()
        ],
        "seats": list(dispatch.host.settings.config.seats),
        "repositories": list(dispatch.repositories),
    }


@router.post("/runs", status_code=202)
async def start(
    asked: NewRun, dispatch: Dispatching, caller: Asking, response: Response, key: Key = None
) -> Accepted:
    """Records a run and queues it. Bad input leaves no run."""
    return accepted(await dispatch.start(asked, _key(key, caller, asked)), response)


@router.post("/runs/{run}/fork", status_code=202)
async def fork(
    run: RunId,
    asked: Fork,
    dispatch: Dispatching,
    caller: Asking,
    response: Response,
    key: Key = None,
) -> Accepted:
    """Starts a new run that copies the stages before `from`."""
    return accepted(await dispatch.fork(run, asked, _key(key, caller, run, asked)), response)


@router.post("/runs/{run}/resume", status_code=202)
async def resume(run: RunId, dispatch: Dispatching, limits: Limits | None = None) -> Accepted:
    """Continues a run, paying only for what failed or never happened."""
    await dispatch.resume(run, limits or Limits(), Answers())
    return Accepted(run=run)


@router.post("/runs/{run}/answers", status_code=202)
async def answer(run: RunId, answers: Answers, dispatch: Dispatching) -> Accepted:
    """Answers a paused run's `questions`, by id or with "all", and continues it."""
    if not (answers.approve or answers.deny):
        raise UsageError("The request answers nothing.", "List ids in approve or deny.")
    await dispatch.resume(run, Limits(), answers)
    return Accepted(run=run)


@router.post("/runs/{run}/cancel", status_code=202)
async def cancel(run: RunId, dispatch: Dispatching) -> Accepted:
    """Stops the run's model calls. It seals as incomplete, and can be resumed."""
    await dispatch.cancel(run)
    return Accepted(run=run)


def accepted(started: Started, response: Response) -> Accepted:
    response.status_code = 202 if started.new else 200
    response.headers["Location"] = f"/api/runs/{started.run}"
    return Accepted(run=started.run)


def _key(key: str | None, caller: Caller, *asked: Frozen | str) -> RequestKey | None:
    """Each token has keys of its own, and none can take a webhook's."""
    return None if key is None else request_key(repr(("api", caller.name, key)), *asked)
