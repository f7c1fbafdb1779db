"""Reading a forge's webhook. Only a project, a number and a head are taken from it."""

import hmac
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from crossjudge.providers.forges.servers import Kind


class Push(NamedTuple):
    """An open pull request has this head."""

    project: str
    number: int
    head: str
    # The head that it replaced, if the delivery says.
    before: object


def is_signed(forge: Kind, secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    """GitHub signs the body. GitLab sends the secret itself."""
    if forge == "github":
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        given, wanted = headers.get("x-hub-signature-256", ""), f"sha256={signature}"
    else:
        given, wanted = headers.get("x-gitlab-token", ""), secret
    return hmac.compare_digest(given.encode("latin-1"), wanted.encode())


def push_in(forge: Kind, body: bytes) -> Push | None:
    """None for any other event. It goes by the body, since no signature covers the headers."""
    with suppress(ValueError, RecursionError):
        match forge, json.loads(body):
            case "github", {
                "action": "opened" | "reopened" | "synchronize" | "ready_for_review",
                "repository": {"full_name": str(project)},
                "pull_request": {"number": int(number), "head": {"sha": str(head)}},
            } as event:
                return Push(project, number, head, event.get("before"))
            case "gitlab", {
                "object_kind": "merge_request",
                "project": {"path_with_namespace": str(project)},
                "object_attributes": {
                    "action": "open" | "reopen" | "update",
                    "iid": int(number),
                    "last_commit": {"id": str(head)},
                } as request,
            } if request.get("state", "opened") == "opened":
                return Push(project, number, head, request.get("oldrev"))
    return None
