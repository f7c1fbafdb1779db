"""Gathering what the circularity test goes by."""

from pathlib import PurePosixPath

from crossjudge.api.authors import HUMAN, author_named
from crossjudge.api.blindspot.reviewers import Candidate
from crossjudge.api.blindspot.targets import TakenTarget, as_agents_see
from crossjudge.api.launching import Setup
from crossjudge.providers.git.credits import commits_touching
from crossjudge.providers.skills import existing
from crossjudge.rules.blindspot.authors import authorship
from crossjudge.rules.blindspot.skills import references
from crossjudge.rules.blindspot.targets import prompts_in
from crossjudge.state.blindspot import Authorship, Mark, Ties


def author_of(setup: Setup, target: TakenTarget, named: str | None) -> Authorship:
    if named is None:
        commits = [] if setup.options.host else commits_touching(target.path)
        return authorship(commits, target.captured.texts)
    if (family := author_named(setup, named).family) == HUMAN:
        return Authorship(human=True)
    return Authorship(marks=(Mark(family=family, where="--author"),))


def ties_of(setup: Setup, target: TakenTarget, chosen: Candidate, author: Authorship) -> Ties:
    captured = target.captured
    written_for = prompts_in(PurePosixPath(), {"SKILL.md": chosen.whole})
    return Ties(
        inside_reviewer=_is_inside(target, chosen),
        referred=tuple(_referred(setup, target, chosen)),
        target_is_instructions=target.kind in ("skill", "instructions"),
        reviewer_written_for=tuple(mark.family for mark in written_for if mark.family),
        prompts=tuple(prompts_in(as_agents_see(captured.base), captured.texts)),
        author=author,
    )


def _is_inside(target: TakenTarget, chosen: Candidate) -> bool | None:
    if not chosen.file:
        return None
    # A loose file, such as ~/audit.md, does not own the folder that it lies in.
    own = chosen.file.parent if chosen.file.name.lower() == "skill.md" else chosen.file
    return target.path.is_relative_to(own)


def _referred(setup: Setup, target: TakenTarget, chosen: Candidate) -> list[str]:
    if not chosen.file:
        return []
    own, captured = chosen.file.parent, target.captured
    folders = (own, setup.here, setup.project.folder, captured.base / target.prefix)
    named = (existing(each, folders) for each in references(chosen.whole))
    paths = {chosen.file, *chosen.companions, *filter(None, named)}
    # "./" or "../.." would otherwise name everything.
    paths -= {setup.here, *setup.here.parents, *own.parents}
    files = {name: captured.base / name for name in captured.texts}
    return [name for name, file in files.items() if not paths.isdisjoint((file, *file.parents))]
