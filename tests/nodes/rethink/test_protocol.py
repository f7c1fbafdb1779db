import shlex

import pytest

from tests.support.cli import crossjudge
from tests.support.models import Answer

FACT = "Redis's $(default) is 'noeviction'."
ADVICE = {
    "points": [{"title": "It assumes load", "detail": "None was measured."}],
    "factual_claims": [FACT],
    "summary": "Measure first.",
    "verdict": "reframe",
    "reframing": "Why is it slow?",
}


@pytest.mark.parametrize("lane", ["premise", "approach"])
def test_a_lane_advises_and_never_blocks(bench, lane):
    bench.pair(lambda _: ADVICE)
    ran = bench.run("rethink", "Add a cache.", "--lane", lane)
    assert (ran.code, ran.json["verdict"], ran.json["lane"]) == (0, "reframe", lane)
    assert shlex.split(ran.json["claim_commands"][0]) == ["crossjudge", "claim", FACT]
    bench.assert_sound(ran)
    for format in ("text", "markdown", "html"):
        assert "Why is it slow?" in bench.run("show", "last", format=format).out


def test_the_fresh_solver_sees_only_the_problem(bench):
    alpha, beta = bench.pair(lambda _: ADVICE, lambda _: {"solution": "Add an INDEX."})
    assert bench.run("rethink", "Add a CACHE.", "--lane", "fresh").code == 2
    ran = bench.run("rethink", "Add a CACHE.", "--lane", "fresh", "--problem", "It is SLOW.")
    (cold,), (compared,) = beta.requests, alpha.requests
    assert ("SLOW" in cold.prompt, "CACHE" in cold.prompt) == (True, False)
    assert all(word in compared.prompt for word in ("SLOW", "CACHE", "INDEX"))
    bench.assert_sound(ran)


def test_a_failed_seat_gives_no_advice_until_it_is_resumed(bench):
    alpha, _ = bench.pair(lambda _: Answer("No.", status=401))
    ran = bench.run("rethink", "Add a cache.", "--lane", "premise")
    assert (ran.code, ran.json["verdict"]) == (3, None)
    alpha.respond = lambda _: ADVICE
    assert bench.run("resume", "last").code == 0


def test_the_claim_demo_runs_offline():
    ran = crossjudge("demo", "claim", "--format", "json")
    assert (ran.json["gate"], "scripted" in ran.codes) == ("BLOCKED", True)
    assert crossjudge("verify", "last").code == crossjudge("replay", "last").code == 0
