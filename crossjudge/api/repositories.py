"""The repositories that an operator offers to the service's callers."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from crossjudge.api.configuration import Settings
from crossjudge.providers.forges.addresses import Address, is_project, parse_address
from crossjudge.providers.forges.servers import Kind
from crossjudge.providers.git import find_root
from crossjudge.state.errors import UsageError
from crossjudge.state.settings.service import RepositorySettings

_PAGES: dict[Kind, str] = {"github": "pull", "gitlab": "-/merge_requests"}


@dataclass(frozen=True)
class Repository:
    name: str
    root: Path | None
    address: Address | None
    forge: Kind
    post: bool
    webhook_secret: str | None = field(repr=False)

    def pull_request(self, number: int) -> str:
        """What `--pr` takes."""
        return f"{self.address}/{_PAGES[self.forge]}/{number}" if self.address else str(number)

    def is_at(self, project: str) -> bool:
        """A forge's own address may come before the project's path."""
        path = self.address.path.casefold() if self.address else ""
        return is_project(project) and path.endswith(f"/{project.casefold()}")


def offered_repositories(settings: Settings) -> dict[str, Repository]:
    offered, folder = {}, settings.folder_of("service/repositories")
    for name, written in settings.config.service.repositories.items():
        try:
            offered[name] = _resolved(name, written, folder)
        except UsageError as error:
            raise UsageError(f"Repository {name}: {error.cause}", error.cure) from None
    return offered


def _resolved(name: str, written: RepositorySettings, folder: Path) -> Repository:
    if not (written.path or written.url):
        raise UsageError("it has neither a path nor a url.", "Give one, or both.")
    root = _clone(folder / Path(written.path).expanduser()) if written.path else None
    address = _address(written.url) if written.url else None
    secret = None
    if written.webhook_secret_env is not None:
        if not address:
            raise UsageError("a webhook needs its url.", "Add the project's page as url.")
        if not (secret := os.environ.get(written.webhook_secret_env)):
            cure = "Set that variable to the webhook's secret."
            raise UsageError("the variable that webhook_secret_env names is empty.", cure)
    forge = written.forge or ("gitlab" if address and "gitlab" in address.host else "github")
    return Repository(name, root, address, forge, written.post, secret)


def _clone(path: Path) -> Path:
    if not path.is_dir() or find_root(path) != path.resolve():
        raise UsageError(f"{path} is not the top of a git clone.", "Correct its path.")
    return path.resolve()


def _address(url: str) -> Address:
    address = parse_address(url.rstrip("/").removesuffix(".git"))
    if not (address and address.is_web and is_project(address.path.lstrip("/"))):
        raise UsageError("its url is not a project's page.", "Write https://HOST/OWNER/NAME.")
    return address
