"""Reviewing a pull request once for each head that its forge announces."""

import asyncio
import hmac
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from crossjudge.api.start import Host
from crossjudge.ledger.store import RequestKey
from crossjudge.providers.forges.servers import Kind
from crossjudge.service.bodies import Accepted, NewRun
from crossjudge.service.dispatch import request_key
from crossjudge.service.guard import Refusal
from crossjudge.service.routes import GivenDispatch, accepted
from crossjudge.service.telemetry import log, masked
from crossjudge.state.errors import CrossjudgeError
from crossjudge.state.runs import RunStart

router = APIRouter()

# A forge gives a delivery ten seconds.
_WAITS_FOR_THE_FORGE = (1, 2)


class _Push(NamedTuple):
    """An open pull request has this head. Nothing else is taken from a delivery."""

    project: str
    number: int
    head: str
    # The head that it replaced, if the delivery says.
    before: object


@router.post("/webhooks/{forge}", status_code=202)
async def webhook(
    forge: Kind, request: Request, response: Response, dispatch: GivenDispatch
) -> Accepted | dict[str, str]:
    """Takes a pull request event. The repository's secret stands in for a token."""
    body = await request.body()
    signers = [
        each
        for each in dispatch.repositories.values()
        if each.forge == forge and each.webhook_secret
        if _is_signed(forge, each.webhook_secret, request.headers, body)
    ]
    if not signers:
        cure = "Give the webhook the secret that the repository's webhook_secret_env holds."
        raise Refusal(401, "bad_signature", "No repository's secret signed this delivery.", cure)
    if not (push := _push_in(forge, body)):
        response.status_code = 200
        return {"ignored": "This event gives no open pull request a new head."}
    if not (repository := next((each for each in signers if each.is_at(push.project)), None)):
        cure = "Add it to [service.repositories], with its url."
        raise Refusal(403, "wrong_project", "That secret is not for this project.", cure)
    page = repository.pull_request(push.number)
    key, settings = _key(page, push.head), dispatch.host.settings
    host = _OncePerHead(settings, dispatch.host.ledger, key=key, page=page, push=push)
    asked = NewRun(protocol="review", input={"pr": push.number}, repository=repository.name)
    try:
        for wait in _WAITS_FOR_THE_FORGE:
            with suppress(_ForgeBehind):
                return accepted(await dispatch.start_under(host, asked), response)
            await asyncio.sleep(wait)
        return accepted(await dispatch.start_under(host, asked), response)
    except CrossjudgeError as error:
        # Nobody reads the answer to a delivery.
        log.warning("%s was not reviewed. %s", page, masked(str(error)))
        raise


def _is_signed(forge: Kind, secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    """GitHub signs the body. GitLab sends the secret itself."""
    if forge == "github":
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        given, wanted = headers.get("x-hub-signature-256", ""), f"sha256={signature}"
    else:
        given, wanted = headers.get("x-gitlab-token", ""), secret
    return hmac.compare_digest(given.encode("latin-1"), wanted.encode())


def _push_in(forge: Kind, body: bytes) -> _Push | None:
    """None for any other event. It goes by the body, since no signature covers the headers."""
    with suppress(ValueError, RecursionError):
        match forge, json.loads(body):
            case "github", {
                "action": "opened" | "reopened" | "synchronize" | "ready_for_review",
                "repository": {"full_name": str(project)},
                "pull_request": {"number": int(number), "head": {"sha": str(head)}},
            } as event:
                return _Push(project, number, head, event.get("before"))
            case "gitlab", {
                "object_kind": "merge_request",
                "project": {"path_with_namespace": str(project)},
                "object_attributes": {
                    "action": "open" | "reopen" | "update",
                    "iid": int(number),
                    "last_commit": {"id": str(head)},
                } as request,
            } if request.get("state", "opened") == "opened":
                return _Push(project, number, head, request.get("oldrev"))
    return None


class _ForgeBehind(Refusal):
    def __init__(self) -> None:
        cause = "The forge still serves the head that this push replaced."
        super().__init__(503, "not_ready", cause, "Deliver the event again.")


@dataclass(frozen=True, kw_only=True)
class _OncePerHead(Host):
    page: str
    push: _Push

    def key_for(self, start: RunStart) -> RequestKey:
        """A late delivery names an old head, while the forge serves the newest."""
        head = start.input["source"]["head"]
        if head == self.push.before != self.push.head:
            raise _ForgeBehind
        return _key(self.page, head)


def _key(page: str, head: str) -> RequestKey:
    return request_key(repr(("webhook", page, head)))
