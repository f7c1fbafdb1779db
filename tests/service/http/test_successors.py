"""The service after an upgrade that raises a protocol's version."""

from crossjudge import runs
from tests.support.models import Answer
from tests.support.releases import raise_version
from tests.support.reviews import finding, reviewer
from tests.support.service import until


def test_a_queued_run_gets_one_successor_which_its_followers_find(site, monkeypatch):
    alpha, beta = site.pair(reviewer(), lambda _: Answer({"findings": []}, delay=60))
    with site.serving("max_running = 1") as server:
        queued = [server.start("review", diff=site.diff) for _ in range(2)]
        until(lambda: alpha.requests and beta.requests)
    beta.respond = reviewer()
    raise_version(monkeypatch, "review")
    with site.serving() as server:
        for run in queued:
            end = list(server.follow(run))[-1]
            successor = end["data"].pop("successor")
            assert end == {"event": "end", "data": {"outcome": "unfinished", "head": None}}
            assert server.finished(successor)["outcome"] == "pass"
            old = server.get(f"/api/runs/{run}")
            assert (old["successor"], old["outcome"]) == (successor, "incomplete")
            assert successor in server.get(f"/api/viewer/runs/{run}")["report"]["banner"]
            assert server.client.post(f"/api/runs/{run}/resume").json() == {"run": successor}
    with site.serving() as server:
        assert "crossjudge_queue_depth 0.0" in server.client.get("/metrics").text
    assert (len(runs(ledger=site.ledger)), len(alpha.requests)) == (4, 3)

    alone = site.run("prune", successor)
    assert (alone.code, "back to the queue" in alone.err) == (2, True)
    assert site.run("prune", successor, run).json["runs"] == [successor, run]


def test_resume_and_fork_answer_with_the_new_run(site, monkeypatch):
    site.pair(reviewer([finding()]))
    server = site.serve()
    server.finished(paused := server.start("review", {"until": "r1"}, diff=site.diff))
    raise_version(monkeypatch, "review")
    resumed, again, forked = (
        server.client.post(f"/api/runs/{paused}/{route}", json=body).json()["run"]
        for route, body in (("resume", {}), ("resume", {}), ("fork", {"from": "r2"}))
    )
    assert (resumed == again, len({paused, resumed, forked})) == (True, 3)
    for report in map(server.finished, (resumed, forked)):
        assert (report["outcome"], report["usage"]["calls"]) == ("blocked", 3)
        assert paused in report["warnings"][0]["message"]
