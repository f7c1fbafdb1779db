"""Choosing the commit that a change starts from."""

import os
import re

from crossjudge.providers.git.repository import Repository
from crossjudge.state.errors import UsageError

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."


def default_branch(repository: Repository) -> str:
    """Its full ref name, or HEAD in a repository with only the current branch."""
    listing = repository.git.output(
        "for-each-ref", "--format=%(HEAD)%(refname) %(symref)", "refs/heads", "refs/remotes"
    )
    rows = listing.decode(errors="surrogateescape").split("\n")[:-1]
    targets = {name: target or name for name, target in (row[1:].split(" ") for row in rows)}
    remotes = sorted({name.split("/")[2] for name in targets if name.startswith("refs/remotes/")})
    remotes.sort(key=lambda remote: (remote != "origin", remote != "upstream"))
    places = [*(f"refs/remotes/{remote}" for remote in remotes), "refs/heads"]
    candidates = [
        "refs/remotes/origin/HEAD",
        *(f"{place}/{name}" for name in _USUAL_DEFAULTS for place in places),
        "refs/remotes/upstream/HEAD",
    ]
    for name in candidates:
        if name in targets:
            return targets[name]
    if len(rows) == 1 and rows[0].startswith("*") and not repository.is_shallow:
        return "HEAD"
    raise UsageError(
        "The default branch is unknown: there is no origin/HEAD, main, master, trunk or develop.",
        "Name the branch that the change starts from with --base, fetching it first if need be.",
    )


def is_own_branch(repository: Repository, guess: str) -> bool:
    """A clone of one feature branch takes that branch for the default."""
    current = repository.git.run("symbolic-ref", "-q", "--short", "HEAD").stdout
    name = current.decode(errors="surrogateescape").strip()
    guessed = name if guess == "HEAD" else guess.split("/", 3)[-1]
    return guessed not in _USUAL_DEFAULTS and (not name or guessed == name)


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")


def resolve(repository: Repository, ref: str) -> str:
    _refuse_option(ref)
    result = repository.git.run("rev-parse", "--verify", "-q", f"{ref}^{{commit}}")
    commit = result.stdout.decode(errors="replace").strip()
    if not result.returncode and commit.isalnum():
        return commit
    cure = "Check the spelling, or fetch it; a branch that is only on the remote is origin/NAME."
    if ".." in ref:
        cure = "Name one commit, not a range."
    elif repository.is_shallow:
        cure += f" {_DEEPEN}"
    raise UsageError(f"'{ref}' is not a commit in this repository.", cure)


def merge_base(repository: Repository, ref: str, tip: str | None) -> str:
    _refuse_option(ref)
    if tip is None:
        raise UsageError(
            f"The current branch has no commit to compare with '{ref}'.", "Leave out --base."
        )
    _refuse_ambiguity(repository, ref)
    result = repository.git.run("merge-base", ref, tip)
    if not result.returncode:
        return result.stdout.decode().strip()
    resolve(repository, ref)
    if result.returncode != 1:
        raise repository.git.failure("merge-base", result)
    raise UsageError(
        f"'{short_name(ref)}' and {tip[:7]} have no commit in common.",
        _DEEPEN if repository.is_shallow else "Name the branch that this one left with --base.",
    )


def _refuse_ambiguity(repository: Repository, ref: str) -> None:
    """Git prefers the tag, so a tag named `main` on the change itself would empty the diff."""
    if ref.startswith("refs/"):
        return
    name = re.split(r"[~^@]", ref)[0]
    meanings = [f"refs/{place}/{name}" for place in ("tags", "heads", "remotes")]
    listing = repository.git.output("for-each-ref", "--format=%(refname)", *meanings)
    if len(found := [each for each in meanings if os.fsencode(each) in listing.split()]) > 1:
        raise UsageError(f"'{name}' could be {' or '.join(found)}.", "Give one of them in full.")


def _refuse_option(ref: str) -> None:
    if not ref or ref.startswith(("-", "^")):
        raise UsageError(f"'{ref}' is not the name of a commit.", "Give a branch, a tag or a hash.")
