"""Finding a pull request: the job's, the branch's, or the one that the user names."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from crossjudge.providers.forges.addresses import Address, is_project, parse_address
from crossjudge.providers.forges.clones import read_clone
from crossjudge.providers.forges.errors import ForgeError
from crossjudge.providers.forges.forge import connect
from crossjudge.providers.forges.jobs import Job, current_job
from crossjudge.providers.forges.servers import (
    HOW_TO_CONFIGURE,
    Kind,
    Server,
    configured_servers,
    has_any_token,
)
from crossjudge.state.errors import UsageError
from crossjudge.state.sources import PullRequest

_NUMBER = re.compile(r"[#!]?([1-9][0-9]{0,11})")
_PAGES: dict[Kind, re.Pattern[str]] = {
    "gitlab": re.compile(r"(.+?)(?:/-)?/merge_requests/([0-9]{1,12})(?:[/.].*)?"),
    "github": re.compile(r"(.+?)/pull/([0-9]{1,12})(?:[/.].*)?"),
}


class _Home(NamedTuple):
    server: Server
    project: str


def current_pull_request(root: Path) -> PullRequest | None:
    """None if no forge is configured, or the branch has no open pull request."""
    job = current_job()
    if job and job.number:
        home = _home_of(job)
        if home.server.token:
            return _read(home, job.number, root)
        if job.lacks_change:
            # Reviewing the working tree instead would find no change, and pass.
            raise UsageError(
                f"This job is for pull request {job.number}, but has neither its code nor a token.",
                HOW_TO_CONFIGURE[job.kind],
            )
    if not has_any_token():
        return None
    clone = read_clone(root)
    if clone.tracked:
        for home in _homes([clone.tracked[0]]):
            if home.server.token:
                return _read(home, clone.tracked[1], root)
    homes = [*([_home_of(job)] if job else []), *_homes(clone.remotes)]
    homes = [home for home in dict.fromkeys(homes) if home.server.token]
    branch = clone.branch or (job.branch if job else None)
    return _open_from(branch, homes, root) if branch else None


def named_pull_request(root: Path | None, name: str) -> PullRequest:
    """By its URL, or by its number in the job's project or the clone's."""
    if not (number := _NUMBER.fullmatch(name.strip())):
        return _read(*_parse_url(name.strip()), root)
    job = current_job()
    homes = [_home_of(job)] if job else _homes(read_clone(root).remotes if root else ())
    if not homes:
        raise UsageError(
            f"No remote here is on a known forge, so pull request {number[1]} could be anyone's.",
            "Give its URL. For a server of your own, set GH_HOST or GITLAB_HOST as well.",
        )
    home = next((home for home in homes if home.server.token), homes[0])
    try:
        return _read(home, int(number[1]), root)
    except ForgeError as error:
        if error.status == 404 and (parent := _parent(home)):
            return _read(parent, int(number[1]), root)
        raise


def _open_from(branch: str, homes: Sequence[_Home], root: Path) -> PullRequest | None:
    for home in _with_parents(homes):
        sources = [each.project for each in homes if each.server == home.server]
        with connect(*home) as forge:
            numbers = sorted(set(forge.open_from(branch, sources)))
            if len(numbers) > 1:
                raise UsageError(
                    f"Branch {branch} has several open pull requests in {home.project}: "
                    f"{', '.join(map(str, numbers))}.",
                    "Choose one with --pr.",
                )
            if numbers:
                return forge.snapshot(numbers[0], root).pull
    return None


def _with_parents(homes: Sequence[_Home]) -> Iterator[_Home]:
    yield from homes
    for home in homes:
        if (parent := _parent(home)) and parent not in homes:
            yield parent


def _parent(home: _Home) -> _Home | None:
    with connect(*home) as forge:
        project = forge.parent()
    return _Home(home.server, project) if project and is_project(project) else None


def _read(home: _Home, number: int, root: Path | None) -> PullRequest:
    with connect(*home) as forge:
        return forge.snapshot(number, root).pull


def _home_of(job: Job) -> _Home:
    return _Home(next(each for each in configured_servers() if each.kind == job.kind), job.project)


def _homes(addresses: Sequence[Address], kind: Kind | None = None) -> list[_Home]:
    servers = [server for server in configured_servers() if kind in (None, server.kind)]
    servers.sort(key=lambda server: server.token is None)
    homes = []
    for address in addresses:
        found = [_Home(each, project) for each in servers if (project := each.project_at(address))]
        homes += found[:1]
    return homes


def _parse_url(url: str) -> tuple[_Home, int]:
    address = parse_address(url if "://" in url else f"https://{url}")
    for kind, pattern in _PAGES.items():
        if address and address.is_web and (page := pattern.fullmatch(address.path)):
            for home in _homes([address._replace(path=page[1])], kind):
                return home, int(page[2])
            raise UsageError(
                f"{address} is not in a project on a forge that the environment names.",
                HOW_TO_CONFIGURE[kind],
            )
    raise UsageError(
        "--pr takes the number or the URL of a pull request.",
        "For example: --pr 12, or --pr https://github.com/OWNER/NAME/pull/12.",
    )
