"""Reviewing a pull request once for each head that its forge announces."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from crossjudge.api.hosting import Host
from crossjudge.ledger.store import RequestKey
from crossjudge.providers.forges.servers import Kind
from crossjudge.service.bodies import Accepted, NewRun
from crossjudge.service.deliveries import is_signed, push_in
from crossjudge.service.dispatch import request_key
from crossjudge.service.errors import Refusal
from crossjudge.service.routes.given import Dispatching
from crossjudge.service.routes.starting import accepted
from crossjudge.state.runs import RunStart

router = APIRouter()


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
    host = _OncePerHead(
        dispatch.host.settings, dispatch.host.ledger, key=_key(page, push.head), page=page
    )
    asked = NewRun(protocol="review", input={"pr": push.number}, repository=repository.name)
    return accepted(await dispatch.start_under(host, asked), response)


@dataclass(frozen=True, kw_only=True)
class _OncePerHead(Host):
    page: str

    def key_for(self, start: RunStart) -> RequestKey:
        """A late delivery names an old head, while the forge serves the newest."""
        return _key(self.page, start.input["source"]["head"])


def _key(page: str, head: str) -> RequestKey:
    return request_key(repr(("webhook", page, head)))
