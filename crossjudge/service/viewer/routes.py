"""The viewer's routes. Its pages hold no data, so only `reading` needs a token."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse

from crossjudge.api.runs import compare
from crossjudge.config.ledgers import open_ledger
from crossjudge.engine.seal import well_formed
from crossjudge.ledger.lookup import Location
from crossjudge.reports.html import STYLESHEET, drawn
from crossjudge.reports.listings import comparison_document
from crossjudge.service.viewer.changes import change_of
from crossjudge.service.viewer.snapshots import snapshot_of
from crossjudge.service.viewer.step_view import step_view_of
from crossjudge.state.base import Json

STATIC = Path(__file__).with_name("static")
# Trusted Types with no policy make the browser refuse innerHTML and its like.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


def pages() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    files = {path.name: path for path in (*STATIC.iterdir(), STYLESHEET)}

    @router.get("/static/{name}")
    def static(name: str) -> Response:
        if not (path := files.get(name)):
            raise HTTPException(404)
        # Windows' registry can give a script a type that browsers refuse.
        return FileResponse(path, media_type=_TYPES.get(path.suffix), headers=_HEADERS)

    @router.get("/")
    @router.get("/runs/{run}")
    @router.get("/compare/{a}/{b}")
    def shell() -> Response:
        return static("index.html")

    return router


def reading(ledger: Location) -> APIRouter:
    router = APIRouter(prefix="/api/viewer", include_in_schema=False)

    @router.get("/runs/{run}")
    def moment(run: str, seq: Annotated[int | None, Query(ge=0)] = None) -> Json:
        with open_ledger(ledger) as opened, well_formed(log := opened.log(run)):
            return snapshot_of(opened, log, seq)

    @router.get("/runs/{run}/change")
    def change(run: str) -> Json:
        with open_ledger(ledger) as opened, well_formed(log := opened.log(run)):
            return change_of(log)

    @router.get("/runs/{run}/sight")
    def sight(run: str, step: str, seq: Annotated[int | None, Query(ge=0)] = None) -> Json:
        with open_ledger(ledger) as opened, well_formed(log := opened.log(run)):
            return step_view_of(log, step, seq)

    @router.get("/compare/{a}/{b}")
    def comparison(a: str, b: str) -> Json:
        return {"document": drawn(comparison_document(compare(a, b, ledger=ledger)))}

    return router
