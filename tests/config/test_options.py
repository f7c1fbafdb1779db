"""An option is declared once, and reaches HTTP and MCP only where it says so."""

import asyncio
import contextlib
import subprocess
import sys
from dataclasses import dataclass, fields
from inspect import signature
from pathlib import Path
from typing import Annotated, get_args

import pytest
import typer
from mcp import Client

import crossjudge
from crossjudge.cli.app import app
from crossjudge.config.options import FailOn, Offer, Opt, RunOptions, declared
from crossjudge.config.submission import offers
from crossjudge.graphs.registry import BUILT_IN, protocol_named
from crossjudge.service.mcp.server import server_for
from crossjudge.service.mcp.tools import TOOLS
from crossjudge.state.findings import Threshold
from tests.support.cli import crossjudge as command
from tests.support.service import serving

PARTS = {name: parts for name in BUILT_IN if (parts := protocol_named(name).parts()).options}
ANSWER = {"points": [], "factual_claims": [], "summary": "It stands.", "verdict": "proceed"}
# The least that each takes, and an option of its own that would run or read something.
UNOFFERED = {
    "review": ({"diff": "x"}, {"diff": "x"}, "findings"),
    "claim": ({"text": "x"}, {"text": "x"}, "file"),
    "rethink": ({"text": "x", "lane": "premise"}, {"text": "x", "lane": "premise"}, "file"),
    "blindspot": ({"files": {"a": "x"}}, {"target": "cart.py"}, "output"),
    "challenge": ({"text": "x"}, {"text": "x"}, "classifier"),
    "audit": ({"text": "x"}, {"doc": "cart.py"}, "derive"),
}


def over_mcp(bench, tool, arguments):
    async def session():
        settings = RunOptions(config=bench.config, ledger=str(bench.ledger))
        async with Client(server_for(settings)) as client:
            return await client.call_tool(tool, arguments)

    with contextlib.chdir(bench.repo.path):
        return asyncio.run(session())


@pytest.mark.parametrize("name", PARTS)
def test_each_declared_option_is_wherever_it_says(name):
    options = list(declared(PARTS[name].options))
    flags = {each.name: each.help for each in typer.main.get_command(app).commands[name].params}
    assert {each.name: each.opt.help for each in options}.items() <= flags.items()
    keywords = signature(getattr(crossjudge, name)).parameters
    assert {each.name for each in fields(PARTS[name].options)} == set(keywords)
    assert {e.name for e in options if e.opt.http} <= set(PARTS[name].submission.model_fields)
    assert {e.name for e in options if e.opt.mcp} <= set(TOOLS[name].model_fields)


def test_one_declaration_changes_the_run_from_all_four(bench):
    examiner, _ = bench.pair(lambda _: ANSWER)
    asked = {"text": "Cache it.", "lane": "premise"}
    assert bench.run("rethink", "Cache it.", "--lane", "premise", "--problem", "by-flag").code == 0
    crossjudge.rethink(**asked, problem="by-keyword", config=bench.config, ledger=bench.ledger)
    with serving(bench.config, bench.ledger) as service:
        service.finished(service.start("rethink", **asked, problem="by-http"))
    over_mcp(bench, "rethink", asked | {"problem": "by-mcp"})
    ways = ("by-flag", "by-keyword", "by-http", "by-mcp")
    shown = [[way for way in ways if way in request.prompt] for request in examiner.requests]
    assert shown == [[way] for way in ways]


def test_an_option_that_is_not_offered_is_refused(bench):
    bench.pair()
    bench.arguments("serve")
    assert set(UNOFFERED) == set(PARTS)
    with serving(bench.config, bench.ledger) as service:
        for name, (sent, arguments, own) in UNOFFERED.items():
            for option in (own, *(each.name for each in fields(RunOptions))):
                body = {"protocol": name, "input": sent | {option: "x"}}
                answer = service.client.post("/api/runs", json=body)
                assert f"unknown key {option}" in answer.json()["error"]["message"]
                result = over_mcp(bench, name, arguments | {option: "x"})
                assert f"unknown key {option}" in result.structured_content["error"]
    assert bench.run("runs").json == []


def test_a_path_cannot_be_offered():
    @dataclass(frozen=True)
    class Careless(RunOptions):
        notes: Annotated[Path | None, Opt("A file.", http=Offer())] = None

    with pytest.raises(TypeError, match="notes is no plain value"):
        offers(Careless, "http")


def test_fail_on_offers_every_threshold():
    assert get_args(FailOn) == get_args(Threshold)


@pytest.mark.parametrize("word", ["--help", "show", "verify"])
def test_help_and_reading_load_no_intake(word):
    assert command("demo").code == 0
    script = f"import sys, crossjudge.cli.main as m; m.run([{word!r}]); print('\\n', *sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    modules = done.stdout.splitlines()[-1].split()
    assert ("pydantic" in modules) == (word != "--help")
    assert [name for name in modules if ".intake" in name] == []
