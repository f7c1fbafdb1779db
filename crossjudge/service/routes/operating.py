"""Health, metrics, and who the caller is."""

import asyncio

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from crossjudge.service.errors import Refusal
from crossjudge.service.logs import describe, log
from crossjudge.service.routes.given import Asking, Dispatching, Records
from crossjudge.state.base import Json
from crossjudge.version import __version__

router = APIRouter()


@router.get("/healthz")
async def health() -> Json:
    """The process answers."""
    return {"status": "ok", "version": __version__}


@router.get("/readyz")
async def readiness(ledger: Records, dispatch: Dispatching) -> Json:
    """The ledger and the queue answer too."""
    try:
        await asyncio.to_thread(ledger.store.runs, 1)
        await dispatch.queue.depth()
    except Exception as error:
        # Anyone may ask, so the cause goes to the log alone.
        log.error("Not ready: %s", describe(error))
        raise Refusal(503, "not_ready", "The ledger or the queue does not answer.") from None
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
async def metrics(request: Request, ledger: Records, dispatch: Dispatching) -> Response:
    """In Prometheus's text format."""
    runs, depth = await asyncio.to_thread(ledger.store.counts), await dispatch.queue.depth()
    return Response(request.app.state.metrics.text(runs, depth), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/session")
async def session(caller: Asking) -> Json:
    """What the caller's token allows."""
    return caller.model_dump() | {"tokens": caller.name is not None}
