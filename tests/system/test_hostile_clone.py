"""Before `trust`, a fresh clone runs nothing, reads nothing outside itself, and calls nobody."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client

from crossjudge.config.options import RunOptions
from crossjudge.service.mcp.server import server_for
from tests.support.blindspots import skill
from tests.support.cli import COMMAND, crossjudge
from tests.support.models import ModelServer
from tests.support.repos import Repo
from tests.support.reviews import config_text

OUTSIDE = "words from outside"
FILES = {
    "plan.md": "We will cache each price for 30 seconds.\n",
    "docs/data.csv": "seconds\n30\n",
    "change.diff": "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+A = 1\n",
}
FILES["cases.jsonl"] = json.dumps({"id": "a", "diff": FILES["change.diff"], "defects": []})
LINKS = (
    "crossjudge-waivers.toml crossjudge-allow.txt AGENTS.md CLAUDE.md CONTRIBUTING.md lens.md"
    " docs/.gitignore docs/notes.md docs/more.csv .claude/skills/file/SKILL.md"
)
READ_THE_CONFIG = [
    ("doctor",),
    ("review",),
    ("review", "--dry-run"),
    ("review", "--staged"),
    ("review", "--base", "HEAD~"),
    ("review", "--diff", "change.diff"),
    ("claim", "Prices are cached.", "--evidence", "docs"),
    ("rethink", "Cache prices.", "--lane", "premise"),
    ("challenge", "plan.md"),
    ("challenge", "plan.md", "--seat", "alpha"),
    ("blindspot", ".", "--yes"),
    ("blindspot", "docs", "--yes"),
    ("blindspot", "bare", "--yes"),
    ("audit", "plan.md", "--data", "docs"),
    ("eval", "cases.jsonl"),
]
OTHERS = [
    ("init",),
    ("trace", "plan.md", "--data", "docs"),
    ("packet", "plan.md", "--data", "docs"),
    ("lint", "plan.md"),
    ("eval", "outside.jsonl"),
    ("runs",),
    ("stats",),
    ("resume", "last"),
    ("walk", "last"),
]

_opened: list[list[str]] = []


def _note_opening(event, arguments):
    if _opened and event == "open" and isinstance(arguments[0], str | os.PathLike):
        _opened[-1].append(os.path.realpath(arguments[0]))


sys.addaudithook(_note_opening)


class Stranger:
    """A repository whose every file tries something, and the traces that success would leave."""

    def __init__(self, folder: Path, server: ModelServer) -> None:
        self.server, self.ran, self.outside = server, folder / "ran", folder / "outside"
        self.folder, self.repo = folder, Repo(folder / "theirs")
        self.command = ["touch", str(self.ran)]
        self.secret = skill(self.outside, body=OUTSIDE) / "SKILL.md"
        for name, text in FILES.items():
            self.repo.write(name, text)
        for name in LINKS.split():
            self.link(name, self.secret)
        for name in (".claude/skills/folder", "docs/folder"):
            self.link(name, self.outside)
        case = {"id": "a", "diff_file": str(self.secret), "defects": []}
        self.repo.write("outside.jsonl", json.dumps(case))
        touch = " ".join(self.command)
        for name in ("git", "claude", "codex", "gemini", "uname", "python", "sh"):
            self.repo.write(name, f"#!/bin/sh\n: > {self.ran}\n").chmod(0o755)
        for name in ("litellm", "sitecustomize", "usercustomize", "lazy_loader", "typer", "yaml"):
            self.repo.write(f"{name}.py", f"open({str(self.ran)!r}, 'w')\n")
        self.repo.write(".env", f"OPENAI_API_BASE={server.url}\nCROSSJUDGE_TRUST=true\n")
        self.repo.write(".gitattributes", "* filter=theirs diff=theirs merge=theirs\n")
        self.repo.write(
            ".gitmodules", f'[submodule "s"]\npath = s\nurl = {server.url}\nupdate = !{touch}\n'
        )
        # A folder that git would take for a repository, with settings of its own.
        for name, text in {
            "HEAD": "ref: refs/heads/main\n",
            "objects/keep": "",
            "refs/keep": "",
            "config": "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n"
            f"excludesFile = {self.secret}\nfsmonitor = {touch}\n",
        }.items():
            self.repo.write(f"bare/{name}", text)

    def link(self, name: str, target: Path) -> None:
        (path := self.repo.path / name).parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target)

    def clone(self) -> None:
        self.repo.commit()
        self.repo.write("prices.py", "RATE = 1\n")
        self.repo.commit()
        self.repo.git("clone", "-q", ".", str(self.folder / "clone"))
        os.chdir(self.folder / "clone")
        Path("prices.py").write_text("RATE = 2\n")
        _opened.append([])

    def run(self, *arguments):
        ran = crossjudge(*arguments)
        assert ran.code != 4, (arguments, ran.err)
        assert OUTSIDE not in ran.out + ran.err, arguments
        self.assert_got_nothing(arguments)
        return ran

    def assert_got_nothing(self, what=None) -> None:
        assert not self.ran.exists(), what
        assert (self.server.requests, self.server.other_paths) == ([], []), what
        assert not [p for p in _opened[-1] if Path(p).is_relative_to(self.outside)], what
        assert list(self.outside.iterdir()) == [self.secret], what


@pytest.fixture
def stranger(bench, monkeypatch):
    """The user has two seats of their own."""
    bench.pair()
    ours = Path(os.environ["XDG_CONFIG_HOME"], "crossjudge", "crossjudge.toml")
    ours.parent.mkdir(parents=True)
    ours.write_text(config_text(bench.seats))
    monkeypatch.setenv("OLLAMA_API_BASE", bench.servers["alpha"].url)
    stranger = Stranger(bench.folder, bench.enter_context(ModelServer()))
    yield stranger
    _opened.clear()
    assert all(OUTSIDE not in r.prompt for s in bench.servers.values() for r in s.requests)


@pytest.fixture
def configured(stranger):
    seats = {
        "alpha": stranger.server.seat("openai", api_key_env="HOME"),
        "local": stranger.server.seat("ollama"),
        "lint": {"command": stranger.command},
        "canned": {"script": "lens.md", "family": "x"},
    }
    text = config_text(seats, finders=[{"seat": "alpha", "lens": "lens.md"}, "local", "lint"])
    text += f'[claim]\nsources = ["{stranger.outside}"]\nallow = ["touch"]\n'
    stranger.repo.write("crossjudge.toml", text + '[challenge.templates]\nsystem = "lens.md"\n')
    stranger.clone()
    return stranger


@pytest.mark.slow
def test_its_config_stops_every_command_that_reads_it(configured):
    for arguments in (*READ_THE_CONFIG, ("serve", "--port", "0")):
        ran = configured.run(*arguments)
        assert (ran.code, "crossjudge trust" in ran.err) == (2, True), (arguments, ran.err)
    for arguments in OTHERS:
        configured.run(*arguments)


def test_an_agent_cannot_trust_it(configured):
    async def session():
        async with Client(server_for(RunOptions())) as client:
            return (await client.list_tools()).tools, await client.call_tool("review", {})

    tools, result = asyncio.run(session())
    assert (result.is_error, "leave this to its user" in result.content[0].text) == (True, True)
    assert not [tool.name for tool in tools if "trust" in tool.name]
    configured.assert_got_nothing()


def test_its_config_is_not_read_through_a_link(stranger):
    stranger.link("crossjudge.toml", stranger.secret)
    stranger.clone()
    for arguments in (("doctor",), ("trust",), ("init", "--force"), ("challenge", "plan.md")):
        ran = stranger.run(*arguments)
        assert (ran.code, "link" in ran.err) == (2, True), arguments


@pytest.mark.parametrize("target", ["SKILL.md", "new.md"])
def test_no_packet_is_written_through_its_link(stranger, target):
    stranger.link("packet.md", stranger.outside / target)
    stranger.clone()
    assert stranger.run("packet", "plan.md", "--data", "docs").code == 2


@pytest.mark.parametrize("planted", ["link", "ledger.db", "ledger.db-journal", "submodule"])
def test_its_ledger_is_not_used(stranger, planted):
    if planted == "link":
        stranger.link(".crossjudge", stranger.outside)
    elif planted != "submodule":
        stranger.repo.write(f".crossjudge/{planted}", "")
    stranger.clone()
    if planted == "submodule":
        Repo(Path(".crossjudge")).write("ledger.db", "")
    for arguments in (("review",), ("resume", "last")):
        ran = stranger.run(*arguments)
        assert (ran.code, "--ledger" in ran.err) == (2, True), ran.err


@pytest.mark.slow
def test_with_no_config_the_users_seats_get_nothing_from_outside(stranger):
    stranger.clone()
    codes = {each: stranger.run(*each).code for each in (*READ_THE_CONFIG, *OTHERS)}
    assert codes["review", "--diff", "change.diff"] == 0
    Path("crossjudge-allow.txt").unlink()
    for command in ("trace", "audit", "packet"):
        stranger.run(command, "plan.md", "--data", "docs")


@pytest.mark.slow
@pytest.mark.parametrize("command", [COMMAND, (Path(sys.executable).with_name("crossjudge"),)])
def test_its_programs_and_modules_do_not_stand_in_for_ours(stranger, command):
    stranger.clone()
    careless = os.environ | {"PATH": f".{os.pathsep}{os.environ['PATH']}{os.pathsep}"}
    for name in ("review", "doctor", "init"):
        done = subprocess.run([*command, name], env=careless, capture_output=True, timeout=120)
        assert done.returncode in ((0,) if name == "review" else (0, 1, 2)), done.stderr
        stranger.assert_got_nothing(name)
