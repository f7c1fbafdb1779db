"""Once the config gives a seat another model and endpoint, the old one is sent nothing."""

import pytest

from tests.support.challenges import challenge, red_team
from tests.support.cli import crossjudge
from tests.support.models import Answer
from tests.support.reviews import config_text, finding, reviewer, stage_of


def swap(bench, respond):
    """The old server of `beta`, with its requests forgotten, and the new one."""
    (old := bench.servers["beta"]).requests.clear()
    return old, bench.seat("beta", "gemini", respond)


@pytest.mark.parametrize(
    ("stage", "asked"), [("r1", ["r1", "r2"]), ("r2", ["r2"]), ("converge", [])]
)
def test_the_stages_that_run_again_use_the_new_seat(bench, stage, asked):
    bench.pair(reviewer([finding("A")]), reviewer([finding("B")]))
    bench.review()
    old, new = swap(bench, reviewer())
    fork = bench.run("fork", "last", "--from", stage)
    assert (fork.code, fork.json["complete"], fork.codes) == (1, True, ["seat_changed"])
    assert (old.requests, list(map(stage_of, new.requests))) == ([], asked)
    bench.assert_sound(fork)


def test_what_the_old_seat_failed_at_in_a_kept_stage_goes_to_the_new_one(bench):
    bench.pair(reviewer([finding()]), lambda _: Answer("No.", status=401))
    assert not bench.review().json["complete"]
    old, new = swap(bench, reviewer())
    fork = bench.run("fork", "last", "--from", "converge")
    assert (fork.code, fork.json["complete"]) == (1, True)
    assert (old.requests, list(map(stage_of, new.requests))) == ([], ["r1", "r2"])
    bench.assert_sound(fork)


def test_a_fork_is_resumed_and_forked_by_the_name_in_the_config(bench):
    bench.pair(reviewer([finding()]))
    bench.review()
    first, _ = swap(bench, reviewer())
    assert bench.run("fork", "last", "--from", "r2", "--until", "r1").code == 3
    assert bench.run("resume", "last").code == 1
    second = bench.servers["beta"]
    third = bench.seat("beta", "bedrock", reviewer(verdict="refute"))
    fork = bench.run("fork", "last", "--from", "r2")
    assert (fork.code, [len(each.requests) for each in (first, second, third)]) == (0, [0, 1, 1])
    bench.assert_sound(fork)


def test_an_endpoint_that_the_config_dropped_is_sent_nothing(bench):
    bench.pair()
    bench.review()
    old, _ = swap(bench, reviewer())
    bench.seats["gamma"] = bench.seats.pop("beta")
    fork = bench.run("fork", "last", "--from", "r1")
    assert (fork.code, old.requests, "--seat" in fork.json["banner"]) == (3, [], True)
    bench.assert_sound(fork)


def test_another_protocols_later_role_goes_to_the_new_seat(bench):
    bench.pair(red_team(challenge()), red_team())
    bench.repo.write("plan.md", "Cache the prices.\n")
    bench.run("challenge", "plan.md")
    old, new = swap(bench, red_team())
    fork = bench.run("fork", "last", "--from", "refute")
    assert (old.requests, bool(new.requests), "seat_changed" in fork.codes) == ([], True, True)
    bench.assert_sound(fork)


def test_a_committed_config_is_read_as_it_is_now(bench, monkeypatch):
    monkeypatch.setenv("CROSSJUDGE_TRUST", "true")
    bench.pair(reviewer([finding()]))
    bench.repo.write("crossjudge.toml", config_text(bench.seats))
    bench.repo.commit()
    bench.repo.write("cart.py", "SHOWN = 0\n")
    crossjudge("review", "--base", "HEAD", "--until", "prepare", cwd=bench.repo.path)
    old, new = swap(bench, reviewer())
    bench.repo.write("crossjudge.toml", config_text(bench.seats))
    resumed = crossjudge("resume", cwd=bench.repo.path)
    assert (resumed.code, "sent nothing" in resumed.out) == (3, True)
    crossjudge("fork", "last", "--from", "r1", cwd=bench.repo.path)
    assert (old.requests, stage_of(new.requests[0])) == ([], "r1")
