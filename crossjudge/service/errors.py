"""Every refusal has one shape, and names its cause and its cure."""

import json
from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from crossjudge.ledger.store import RunBusyError, RunLostError
from crossjudge.service.logs import describe, log, masked
from crossjudge.state.errors import (
    CrossjudgeError,
    DamagedLogError,
    LedgerError,
    UnsupportedRunError,
)

_STATUSES = (
    ((RunBusyError, RunLostError), 409, "run_busy"),
    (DamagedLogError, 409, "damaged_log"),
    (UnsupportedRunError, 409, "unsupported_run"),
    (LedgerError, 503, "ledger_unavailable"),
    (CrossjudgeError, 422, "bad_input"),
)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}


class Refusal(CrossjudgeError):
    def __init__(self, status: int, code: str, cause: str, cure: str = "") -> None:
        super().__init__(cause, cure)
        self.status, self.code = status, code

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        error = {"code": self.code, "message": masked(self.cause), "cure": masked(self.cure)}
        headers = headers or _HEADERS.get(self.status)
        return Response(json.dumps({"error": error}), self.status, headers, "application/json")


def our_fault(error: Exception) -> Refusal:
    log.error("A request failed: %s", describe(error))
    cure = "This is no verdict. The server's log names the fault."
    return Refusal(500, "our_fault", "crossjudge itself failed.", cure)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(CrossjudgeError)
    async def ours(_: Request, error: CrossjudgeError) -> Response:
        if isinstance(error, Refusal):
            return error.response()
        status, code = next((s, c) for kind, s, c in _STATUSES if isinstance(error, kind))
        return Refusal(status, code, error.cause, error.cure).response()

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, errors: RequestValidationError) -> Response:
        error = errors.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))}: {error['msg']}."
        if error["type"] == "json_invalid":
            cause = "The body is not valid JSON."
        return Refusal(422, "bad_input", cause, "See /openapi.json.").response()

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> Response:
        code = "not_found" if error.status_code == 404 else "bad_request"
        refusal = Refusal(error.status_code, code, f"{error.detail}.", "See /openapi.json.")
        return refusal.response(error.headers)
