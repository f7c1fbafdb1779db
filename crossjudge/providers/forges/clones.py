"""What the local clone knows of a pull request."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from crossjudge.providers.forges.addresses import Address, parse_address
from crossjudge.providers.git.process import Git, records
from crossjudge.providers.git.repository import open_repository

_PULL_REF = re.compile(r"refs/(?:pull|merge-requests)/([0-9]{1,12})/(?:head|merge)")


@dataclass(frozen=True)
class Clone:
    # Those that a pull request is likeliest to be opened on come first.
    remotes: tuple[Address, ...]
    # The name that the current branch is pushed under. None on a detached head.
    branch: str | None
    # Set if the branch tracks a pull request's own ref, as after `gh pr checkout`.
    tracked: tuple[Address, int] | None


def read_clone(root: Path) -> Clone:
    git = Git(root)
    entries = (os.fsdecode(entry).partition("\n") for entry in records(git.output("config", "-lz")))
    config = {key: value for key, _, value in entries}
    head = os.fsdecode(git.run("symbolic-ref", "-q", "HEAD").stdout).strip()
    branch = head.removeprefix("refs/heads/") or None
    remote, merge, push_remote = (
        config.get(f"branch.{branch}.{key}", "") if branch else ""
        for key in ("remote", "merge", "pushremote")
    )
    named = [key[7:-4] for key in config if re.fullmatch(r"remote\..+\.url", key)]

    def addresses(name: str) -> list[Address]:
        """As written and as `insteadOf` rewrites it. A branch may name a URL for its remote."""
        urls = [name]
        if name in named:
            rewritten = os.fsdecode(git.run("remote", "get-url", "--", name).stdout).strip()
            urls = [config[f"remote.{name}.url"], rewritten]
            urls.append(config.get(f"remote.{name}.pushurl", ""))
        return [address for url in urls if (address := parse_address(url))]

    # Other remotes tend to be colleagues' forks, whose branches may have the same names.
    usual = ["upstream", "origin", remote, push_remote, config.get("remote.pushdefault", "")]
    names = usual if set(usual) & set(named) else [*named, *usual]
    remotes = [address for name in dict.fromkeys(names) for address in addresses(name)]
    number = pull_number_in(merge)
    tracked = next(((address, number) for address in addresses(remote)), None) if number else None
    # A branch often tracks the one that it started from, whose pull request is not its own.
    pushes_upstream = config.get("push.default") in ("upstream", "tracking")
    if merge.startswith("refs/heads/") and (pushes_upstream or parse_address(remote)):
        branch = merge.removeprefix("refs/heads/")
    return Clone(tuple(dict.fromkeys(remotes)), branch, tracked)


def pull_number_in(ref: str) -> int | None:
    found = _PULL_REF.fullmatch(ref)
    return int(found[1]) if found else None


def has_commit(root: Path, commit: str) -> bool:
    return (
        not Git(root).run("cat-file", "-e", "--end-of-options", f"{commit}^{{commit}}").returncode
    )


def local_merge_base(root: Path | None, target: str, head: str) -> str | None:
    """None if the clone cannot tell: a shallow one may lack the nearest common commit."""
    if root is None or open_repository(root).is_shallow:
        return None
    bases = Git(root).run("merge-base", "--all", target, head).stdout.split()
    return bases[0].decode() if len(bases) == 1 else None
