"""The default budget, and refusing work that is estimated above the one in force."""

import asyncio
import runpy

import pytest

from crossjudge.config.settings import user_config_path
from crossjudge.graphs import registry
from crossjudge.state.errors import UsageError
from tests.support import ROOT
from tests.support.blindspots import Audits
from tests.support.cli import crossjudge
from tests.support.reviews import Bench, config_text, reviewer
from tests.support.service import serving
from tests.support.wire import Answer

# A reply of the usual length costs $15.
DEAR = {"price": {"input": 0, "output": 10_000}}
PLAN = "We will cache every price for a day, and drop the cache at midnight."


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


def assert_refused(bench, ran, budget="the default budget of $10"):
    assert ran.code == 2, ran.err
    assert all(said in ran.err for said in ("estimated cost is $", budget, "--budget")), ran.err
    assert not any(server.requests for server in bench.servers.values())


@pytest.mark.parametrize(
    "command",
    [
        ["review"],
        ["review", "--until", "r1"],
        ["claim", PLAN],
        ["rethink", PLAN, "--lane", "premise"],
        ["challenge", PLAN],
        ["blindspot", "prices.py", "--yes"],
        ["audit", "plan.md", "--data", "data.json", "--author", "human"],
        ["eval", "--commit", "HEAD"],
    ],
    ids=lambda command: command[0],
)
def test_every_protocol_is_refused_above_the_default(bench, command):
    bench.pair(**DEAR)
    bench.repo.write("plan.md", PLAN)
    bench.repo.write("data.json", '{"days": 1}')
    assert_refused(bench, bench.run(*command))


@pytest.mark.slow
def test_a_large_target_is_estimated_over_all_its_parts(tmp_path):
    with Audits(tmp_path) as audits:
        audits.sit(families=2)
        for seat in audits.seats.values():
            seat["price"] = {"input": 100, "output": 0}
        audits.settings["part_tokens"] = 20_000
        for number in range(8):
            audits.repo.write(f"m{number}.py", "total = price + tax\n" * 1500)
        assert_refused(audits, audits.audit("."))
        assert audits.audit(".", "--budget", "30").code == 0


def test_the_claims_of_a_file_share_one_budget(bench):
    bench.pair(price={"input": 0, "output": 500})
    bench.repo.write("claims.txt", "".join(f"Queue {n} takes 256 KB.\n" for n in range(20)))
    assert_refused(bench, bench.run("claim", "--each", "--file", "claims.txt"))


def test_an_outside_protocol_is_estimated_and_limited(bench, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    clarity = runpy.run_path(str(ROOT / "examples/clarity.py"))["clarity"]
    servers = bench.pair(**DEAR)
    bench.arguments("runs")
    monkeypatch.setattr("crossjudge.api.budgets._MOST_INPUT_BYTES", 1000)
    for text, said in ((PLAN, r"estimated cost is \$30"), (PLAN * 20, "larger than")):
        with pytest.raises(UsageError, match=said):
            asyncio.run(clarity(text, config=bench.config, ledger=bench.ledger))
    assert not any(server.requests for server in servers)


def test_a_fork_counts_only_what_it_would_buy(bench):
    bench.pair(**DEAR, max_tokens=1500)
    run = bench.review("--until", "r1", "--budget", "40").json["run"]
    for server in bench.servers.values():
        server.requests.clear()
    assert_refused(bench, bench.run("fork", run, "--from", "r1", "--budget", "20"), "of $20")
    assert bench.run("fork", run, "--from", "r2", "--budget", "20").code == 0


def test_the_default_stops_a_run_that_costs_more_than_was_estimated(bench):
    long = reviewer(r1=Answer({"findings": []}, usage=(10, 16_000)))
    bench.pair(long, long, price={"input": 0, "output": 375}, max_tokens=16_000)
    ran = bench.review()
    assert (ran.code, ran.json["usage"]["cost_usd"], "budget_spent" in ran.codes) == (3, 6, True)
    bench.assert_sound(ran)
    assert bench.run("resume", "last", "--budget", "6.5").code == 3
    assert bench.run("resume", "last", "--budget", "20").code == 0


def test_the_default_never_stops_an_unpriced_seat(bench):
    overbilled = reviewer(r1=Answer({"findings": []}, usage=(10, 1_000_000)))
    bench.seat("alpha", "openai", overbilled, price={"input": 0, "output": 20})
    bench.seat("local", "compatible")
    run = bench.review("--until", "r1").json["run"]
    assert bench.run("resume", run).code == 0
    assert len(bench.servers["local"].requests) == 1


@pytest.mark.parametrize(
    ("own", "theirs", "holds"), [(2, 1000, 2), (1000, 2, 2), (None, 1000, 10), (20, None, 20)]
)
def test_a_repository_can_only_lower_the_budget(bench, own, theirs, holds):
    bench.pair(**DEAR)
    user_config_path().parent.mkdir(parents=True, exist_ok=True)
    user_config_path().write_text(f"budget = {own}\n" * bool(own) + config_text(bench.seats))
    bench.repo.write("crossjudge.toml", f"budget = {theirs}\n" * bool(theirs))
    ran = crossjudge("blindspot", "prices.py", "--yes", cwd=bench.repo.path)
    assert_refused(bench, ran, f"the budget of ${holds}.")


def test_the_service_keeps_to_the_default(bench):
    servers = bench.pair(**DEAR)
    bench.arguments("serve")
    asked = {"protocol": "rethink", "input": {"text": PLAN, "lane": "premise"}}
    with serving(bench.config, bench.ledger) as service:
        for more, said in (({}, "estimated cost is $15"), ({"budget": 1000}, "budget is $10")):
            answer = service.client.post("/api/runs", json=asked | more)
            assert (answer.status_code, said in answer.text) == (422, True), answer.text
    assert not any(server.requests for server in servers)


@pytest.mark.parametrize("given", [["a " * 500_001], [PLAN, "--problem", "a " * 500_001]], ids=len)
def test_a_text_has_the_limit_of_a_file(bench, given):
    bench.pair()
    ran = bench.run("rethink", *given, "--lane", "premise")
    assert (ran.code, "larger than 1 MB" in ran.err) == (2, True)
