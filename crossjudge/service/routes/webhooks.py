"""Reviewing a pull request once for each head that its forge announces."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from crossjudge.api.queued_runs import Host
from crossjudge.ledger.store import RequestKey
from crossjudge.providers.forges.servers import Kind
from crossjudge.service.bodies import Accepted, NewRun
from crossjudge.service.deliveries import Push, is_signed, push_in
from crossjudge.service.dispatch import request_key
from crossjudge.service.errors import Refusal
from crossjudge.service.logs import log, masked
from crossjudge.service.routes.given import Dispatching
from crossjudge.service.routes.starting import accepted
from crossjudge.state.errors import CrossjudgeError
from crossjudge.state.runs import RunStart

router = APIRouter()

# A forge gives a delivery ten seconds.
_WAITS_FOR_THE_FORGE = (1, 2)


@router.post("/webhooks/{forge}", status_code=202)
async def webhook(
    forge: Kind, request: Request, response: Response, dispatch: Dispatching
) -> Accepted | dict[str, str]:
    """Takes a pull request event. The repository's secret stands in for a token."""
    body = await request.body()
    signers = [
        each
        for each in dispatch.repositories.values()
        if each.forge == forge and each.webhook_secret
        if is_signed(forge, each.webhook_secret, request.headers, body)
    ]
    if not signers:
        cure = "Give the webhook the secret that the repository's webhook_secret_env holds."
        raise Refusal(401, "bad_signature", "No repository's secret signed this delivery.", cure)
    if not (push := push_in(forge, body)):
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


class _ForgeBehind(Refusal):
    def __init__(self) -> None:
        cause = "The forge still serves the head that this push replaced."
        super().__init__(503, "not_ready", cause, "Deliver the event again.")


@dataclass(frozen=True, kw_only=True)
class _OncePerHead(Host):
    page: str
    push: Push

    def key_for(self, start: RunStart) -> RequestKey:
        """A late delivery names an old head, while the forge serves the newest."""
        head = start.input["source"]["head"]
        if head == self.push.before != self.push.head:
            raise _ForgeBehind
        return _key(self.page, head)


def _key(page: str, head: str) -> RequestKey:
    return request_key(repr(("webhook", page, head)))
