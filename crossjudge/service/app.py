"""Putting the service together."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from crossjudge.api.queued_runs import Host, stranded
from crossjudge.api.requests import inputs
from crossjudge.config.ledgers import is_postgres
from crossjudge.config.submission import Submission, offered_repositories
from crossjudge.ledger.journal import Observer
from crossjudge.service.bodies import Refused
from crossjudge.service.dispatch import Dispatch
from crossjudge.service.errors import explain_errors
from crossjudge.service.following import Following
from crossjudge.service.guard import Guard
from crossjudge.service.logs import log
from crossjudge.service.metrics import Metrics
from crossjudge.service.queue import Queue, local_queue
from crossjudge.service.routes import operating, reading, starting, webhooks
from crossjudge.service.telemetry import tracing
from crossjudge.service.viewer import routes as viewer
from crossjudge.state.base import Json
from crossjudge.version import __version__

_INTAKE_THREADS = 4


@asynccontextmanager
async def application(host: Host) -> AsyncIterator[FastAPI]:
    """Its queue is open, and has been given the runs that an earlier process left."""
    offered, repositories, metrics = inputs(), offered_repositories(host.settings), Metrics()
    # Workers' events wake no one here.
    following = Following(host.ledger.store, 0.2 if is_postgres(host.ledger.location) else 1)
    with (
        tracing(metrics.listener, following.listener) as observer,
        TemporaryDirectory(prefix="crossjudge-") as empty,
        ThreadPoolExecutor(_INTAKE_THREADS) as intake,
    ):
        async with _queue(host, observer) as queue:
            if left := await asyncio.to_thread(stranded, host.ledger):
                log.info("Unfinished runs to carry on: %d", len(left))
            for run in left:
                await queue.submit(run)
            app = _routed(host)
            _describe_inputs(app, offered)
            app.state.dispatch = Dispatch(
                host, offered, repositories, queue, observer, Path(empty), intake
            )
            app.state.metrics, app.state.following = metrics, following
            yield app


def _queue(host: Host, observer: Callable[[], Observer]) -> AbstractAsyncContextManager[Queue]:
    if is_postgres(host.ledger.location):
        from crossjudge.service.workers.queue import open_queue

        return open_queue(str(host.ledger.location))
    return local_queue(host.ledger, host.settings.config.service.max_running, observer)


def _routed(host: Host) -> FastAPI:
    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(
        title="crossjudge",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Refused, "description": "A refusal, with its cure."}},
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, settings=host.settings.config.service)
    explain_errors(app)
    # The guard checks tokens. This puts them in the OpenAPI description.
    bearer = [Depends(HTTPBearer(auto_error=False))]
    for private in (starting.router, reading.router, viewer.reading(host.ledger.location)):
        app.include_router(private, dependencies=bearer)
    for router in (operating.router, webhooks.router, viewer.pages()):
        app.include_router(router)
    return app


def _describe_inputs(app: FastAPI, offered: Mapping[str, type[Submission]]) -> None:
    """Which protocols there are is known only now, so no model of ours can declare them."""
    generate = app.openapi

    @cache
    def openapi() -> Json:
        description = generate()
        schemas, choices = description["components"]["schemas"], []
        for name, model in offered.items():
            prefix = f"#/components/schemas/{name}."
            schema = model.model_json_schema(ref_template=f"{prefix}{{model}}")
            parts = schema.pop("$defs", {}) | {"Input": schema | {"title": name}}
            schemas |= {f"{name}.{part}": each for part, each in parts.items()}
            choices.append({"$ref": f"{prefix}Input"})
        schemas["NewRun"]["properties"]["input"]["anyOf"] = choices
        return description

    app.openapi = openapi  # type: ignore[method-assign]
