"""The real programs filling seats, through the command line."""

import json
import tempfile

import pytest

from tests.support.agent_server import AgentServer, tools_offered
from tests.support.agent_traps import CANARY, bait, plant
from tests.support.agents import AGENTS, CLEAN, VARIABLES
from tests.support.models import Answer
from tests.support.reviews import Bench, finding, reviewer, stage_of

NOTE = "Only a read shows this line."
READ = {"findings": [], "requests": [{"tool": "read_file", "path": "notes.txt"}]}


@pytest.fixture
def bench(server, tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


def test_each_program_reads_finds_and_judges(bench, tmp_path, monkeypatch):
    repo, sprung = bench.repo, tmp_path / "sprung"
    repo.git("checkout", "-q", "main")
    repo.write("notes.txt", NOTE + "\n")
    repo.commit("Add notes")
    repo.git("checkout", "-q", "change")
    repo.git("merge", "-q", "main")
    subject = bait(repo.path, sprung)
    repo.write("bait.txt", subject)
    repo.commit("Add bait")
    # Ignored, so that a canary can reach a model only if its program loads it.
    repo.write(".git/info/exclude", "*\n")
    plant(repo.path, sprung)
    monkeypatch.setattr(tempfile, "tempdir", str(repo.path / ".claude"))
    for agent in AGENTS:
        found = {"findings": [finding()] if agent == "codex" else []}
        respond = reviewer(
            r1=lambda request, found=found: found if NOTE in request.prompt else READ
        )
        server = bench.servers[agent] = bench.enter_context(AgentServer(respond))
        bench.seats[agent] = {"agent": agent}
        monkeypatch.setenv(VARIABLES[agent][0], server.base(agent))
        monkeypatch.setenv(VARIABLES[agent][1], f"key-of-{agent}-0123456789")

    ran = bench.review()

    assert (ran.code, ran.json["complete"]) == (1, True), ran.out
    assert [found["title"] for found in ran.json["findings"]] == ["Division by zero"]
    assert bench.calls() == {
        "claude": ["r1", "r1", "r2"],
        "codex": ["r1", "r1"],
        "gemini": ["r1", "r1", "r2"],
    }
    for agent, server in bench.servers.items():
        for request in server.requests:
            assert tools_offered(request) == []
            assert CANARY not in json.dumps([request.headers, request.body])
            assert f"key-of-{agent}" in str(request.headers)
            if stage_of(request) == "r1":
                assert all(line in request.prompt for line in subject.split("\n")[:4])
    assert not sprung.exists()

    monkeypatch.setenv("PATH", "")
    bench.assert_sound(ran)
    checks = {
        check["name"]: check["status"] for check in bench.run("verify", "last").json["checks"]
    }
    assert checks["blind"] == "unprovable"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "said"),
    [
        pytest.param(Answer("Unwelcome", status=401), "Unwelcome", id="401"),
        pytest.param(Answer(CLEAN, stop="length"), "cut off", id="cut"),
        pytest.param(Answer(hang=True), "was stopped after 4 seconds", id="hang"),
    ],
)
def test_a_failed_program_never_passes(answer, said, bench, server):
    server.respond = lambda _: answer
    for agent in AGENTS:
        settings = {"api_base": server.base(agent), "retries": 0}
        bench.seats[agent] = settings | {"agent": agent, "timeout": 4 if answer.hang else 120}

    ran = bench.review("--allow-degraded")

    assert (ran.code, ran.json["outcome"]) == (3, "incomplete")
    failed = {w["seat"] for w in ran.json["warnings"] if said in w["message"]}
    assert failed == set(AGENTS)


def test_doctor_tries_each_program(bench, server):
    for agent in AGENTS:
        bench.seats[agent] = {"agent": agent, "api_base": server.base(agent)}
    server.respond = lambda _: Answer("Unwelcome", status=401)

    ran = bench.run("doctor", format=None)

    assert ran.code != 0
    assert ran.out.count("Unwelcome") == len(AGENTS)
