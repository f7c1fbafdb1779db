"""`init`: a first config, from what this machine already has."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossjudge.api.trust import trust
from crossjudge.config.project import Project
from crossjudge.config.seats import DIRECT, RESOLD, unused_name
from crossjudge.config.settings import FILE_NAME
from crossjudge.providers.files import write_text
from crossjudge.providers.seats import agents
from crossjudge.providers.seats.litellm.catalog import route_of
from crossjudge.providers.seats.litellm.ollama import installed_models
from crossjudge.providers.seats.litellm.target import not_ready
from crossjudge.state.errors import UsageError
from crossjudge.state.seats import SeatSettings
from crossjudge.text.families import infer_family

_MOST_SEATED = 3


class Candidate(NamedTuple):
    name: str
    family: str | None
    lines: tuple[str, ...]
    found: str


class Started(NamedTuple):
    path: Path
    seated: list[Candidate]
    spare: list[Candidate]


def init(path: Path | None = None, *, force: bool = False) -> Started:
    """Writes the names of variables, never their values, and installs nothing."""
    path = path or Project.here().folder / FILE_NAME
    if os.path.lexists(path) and not force:
        raise UsageError(f"{path} already exists.", "Edit it, or replace it with --force.")
    if path.is_symlink():
        raise UsageError(f"{path} is a link.", "Remove it first.")
    started = Started(path, [], [])
    for candidate in _candidates():
        names = [each.name for each in (*started.seated, *started.spare)]
        candidate = candidate._replace(name=unused_name(candidate.name, names))
        taken = {None, *(each.family for each in started.seated)}
        sits = candidate.family not in taken and len(started.seated) < _MOST_SEATED
        (started.seated if sits else started.spare).append(candidate)
    if not started.seated and not started.spare:
        raise UsageError(
            "No API key, signed-in agent CLI or Ollama model was found, so nothing was written.",
            "Set two of ANTHROPIC_API_KEY, OPENAI_API_KEY and GEMINI_API_KEY, or"
            " OPENROUTER_API_KEY; or sign in to claude, codex or gemini; or start Ollama.",
        )
    write_text(path, _config(started), private=False)
    if path.name == FILE_NAME:
        # A fault in the user's own config is for the next command to report.
        with suppress(UsageError):
            trust(path.absolute().parent, with_base=False)
    return started


def _candidates() -> Iterator[Candidate]:
    def keyed(choices: tuple[tuple[str, str], ...]) -> Iterator[Candidate]:
        for name, model in choices:
            if not not_ready(SeatSettings(model=model), model):
                found = f"credentials for {route_of(model)}"
                yield Candidate(name, infer_family(model), (f'model = "{model}"',), found)

    yield from keyed(DIRECT)
    for agent, family in agents.FAMILIES.items():
        if (status := agents.status(agent)) and status.credential != "none":
            how = "a headless credential" if status.credential == "headless" else "a login"
            found = f"the {agent} CLI with {how}" + ("" if how != "a login" else ", so not for CI")
            yield Candidate(agent, family, (f'agent = "{agent}"',), found)
    yield from keyed(RESOLD)
    if not not_ready(SeatSettings(model="azure/any"), "azure/any"):
        lines = ('model = "azure/YOUR-DEPLOYMENT"', 'family = "openai"')
        yield Candidate("azure", None, lines, "credentials for azure; name your deployment")
    for name in installed_models():
        if "embed" not in name and name.isprintable():
            yield _local(name)


def _local(name: str) -> Candidate:
    family = infer_family(model := f"ollama/{name}")
    lines = [f"model = {json.dumps(model, ensure_ascii=False)}", "concurrency = 1", "timeout = 900"]
    if not name.endswith("cloud"):
        lines.append("price = { input = 0, output = 0 }")
    if not family:
        lines.append('family = ""  # who trained it')
    found = f"{name} in Ollama" + ("" if family else "; declare its family")
    return Candidate(name.partition(":")[0].replace(".", "-"), family, tuple(lines), found)


def _config(started: Started) -> Iterator[str]:
    yield "# Each seat reviews blind, and judges the findings of the other families.\n"
    yield "# Keys are read from the environment, never from this file.\n"
    for candidates, prefix in ((started.seated, ""), (started.spare, "# ")):
        for each in candidates:
            table = f"[seats.{each.name if each.name.isascii() else json.dumps(each.name)}]"
            yield "\n" + "".join(f"{prefix}{line}\n" for line in (table, *each.lines))
    yield '\n[review]\nfail_on = "important"  # critical, important, minor or never\n'
    if len(started.seated) == 1:
        yield "# single_family = true  # lets one family judge itself; not independent\n"
