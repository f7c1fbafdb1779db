"""`[service]`."""

from typing import Annotated, Literal

from pydantic import Field

from crossjudge.state.base import Frozen
from crossjudge.state.seats import Count

Access = Literal["read", "write"]


class TokenSettings(Frozen):
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]
    access: Access = "read"


class RepositorySettings(Frozen):
    # A clone on the server, which seats may read.
    path: str | None = None
    # The project's page on its forge.
    url: str | None = None
    forge: Literal["github", "gitlab"] | None = None
    webhook_secret_env: str | None = None
    post: bool = False


class ServiceSettings(Frozen):
    tokens: dict[str, TokenSettings] = {}
    hosts: tuple[str, ...] = ()
    repositories: dict[str, RepositorySettings] = {}
    max_body_bytes: Count = 10_000_000
    max_queued: Count = 1_000
    max_running: Count = 200
    allow_approvals: bool = False
