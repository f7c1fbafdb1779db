import asyncio
import subprocess
import time
from pathlib import Path

import pytest

from crossjudge.config.ledgers import open_ledger
from crossjudge.state.errors import LedgerError
from tests.service.workers.fleet import CALLS
from tests.support.cli import crossjudge
from tests.support.postgres import sql
from tests.support.releases import raise_version
from tests.support.service import until

pytestmark = pytest.mark.xdist_group("workers")


@pytest.fixture
def service(fleet):
    return fleet.enter_context(fleet.serving())


def with_queue(url, act):
    from crossjudge.service.workers.queue import open_queue

    async def opened():
        async with open_queue(url) as queue:
            return await act(queue)

    return asyncio.run(opened())


def taken_by_a_dead_worker(url):
    async def take(queue):
        return await queue.jobs.fetch_job(None, await queue.jobs.register_worker())

    return with_queue(url, take)


def judging(fleet, service) -> str:
    """A run whose first round is recorded, and whose second is in flight."""
    fleet.hold("r2")
    run = fleet.start(service)
    until(lambda: fleet.sent()[run, "r2"] == 2)
    return run


@pytest.mark.slow
def test_serve_only_queues_and_a_worker_needs_nothing_but_the_database(fleet):
    with fleet.serving() as service:
        run = fleet.start(service)
        assert "crossjudge_queue_depth 1.0" in service.client.get("/metrics").text
    assert not fleet.sent()
    fleet.config.unlink()
    fleet.worker()
    assert fleet.sealed(run)["complete"]
    until(lambda: not fleet.jobs())
    fleet.assert_sound(fleet.run("show", run))


def test_a_paused_run_is_followed_and_resumed_through_the_queue(fleet, service):
    fleet.worker()
    run = fleet.start(service, until="r1")
    assert [*service.follow(run)][-1]["data"]["outcome"] == "paused"
    until(lambda: service.client.post(f"/api/runs/{run}/resume").status_code == 202)
    assert service.finished(run)["outcome"] == "blocked"
    assert fleet.sent().total() == CALLS


@pytest.mark.parametrize("held_by", ["nobody", "a worker", "a dead worker"])
def test_a_cancelled_run_is_sealed_as_incomplete(fleet, service, held_by):
    if held_by == "a worker":
        fleet.worker()
        run = judging(fleet, service)
    else:
        run = fleet.start(service)
    if held_by == "a dead worker":
        taken_by_a_dead_worker(fleet.ledger)
    sent = fleet.sent()
    assert service.client.post(f"/api/runs/{run}/cancel").status_code == 202
    if held_by == "a dead worker":
        fleet.worker(lease=1)
    assert fleet.sealed(run)["outcome"] == "incomplete"
    until(lambda: not fleet.jobs())
    assert fleet.sent() == sent


def test_a_worker_that_lost_its_job_cannot_write_even_before_the_next_does(fleet, service, caplog):
    async def hand_over(queue):
        await queue.hand_over(*await queue.jobs.list_jobs_async())

    stop = fleet.worker()
    run = judging(fleet, service)
    stop()
    with_queue(fleet.ledger, hand_over)
    before = fleet.opened.store.events(run)
    fleet.release()
    until(lambda: "no longer this worker's" in caplog.text)
    assert fleet.opened.store.events(run) == before
    fleet.worker()
    assert fleet.sealed(run)["complete"]


def test_a_worker_that_froze_before_it_began_cannot_claim_the_run(fleet, service):
    from crossjudge.service.workers.worker import JobStore

    run = fleet.start(service)
    job = taken_by_a_dead_worker(fleet.ledger)
    with_queue(fleet.ledger, lambda queue: queue.hand_over(job))
    fleet.callback((store := JobStore(fleet.ledger, job=job.id)).close)
    with pytest.raises(LedgerError, match="another writer"), store.writer(run):
        pass


def test_an_interrupt_finishes_the_runs_in_hand_and_takes_no_more(fleet, service):
    stop = fleet.worker()
    run = judging(fleet, service)
    stop()
    waiting = fleet.start(service)
    fleet.release()
    until(lambda: not sql(fleet.ledger, "select id from procrastinate_workers"))
    assert fleet.opened.log(run).seal.data["complete"]
    assert (fleet.sent().total(), fleet.jobs()) == (CALLS, [waiting])


def test_a_second_interrupt_hands_the_runs_over_at_once(fleet, service):
    stop = fleet.worker(lease=3600)
    run = judging(fleet, service)
    stop()
    stop()
    until(lambda: fleet.jobs("status = 'todo'"))
    fleet.release()
    fleet.worker(lease=3600)
    assert fleet.sealed(run)["complete"]
    assert fleet.sent() == {(run, "r1"): 2, (run, "r2"): 4}


def test_an_outage_longer_than_the_lease_moves_no_run_and_costs_no_reply(fleet, service, cluster):
    for _ in range(2):
        fleet.worker(lease=2)
    run = judging(fleet, service)
    cluster.stop()
    try:
        fleet.release()
        refused = service.client.get(f"/api/runs/{run}")
        time.sleep(2.5)
    finally:
        cluster.start()
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "ledger_unavailable")
    assert fleet.sealed(run)["complete"]
    assert (len(fleet.opened.log(run).pass_starts), fleet.sent().total()) == (1, CALLS)


def test_after_an_outage_a_silent_worker_gets_a_whole_lease(fleet, service, cluster, caplog):
    caplog.set_level("INFO", "crossjudge.service")
    run = fleet.start(service)
    silent = taken_by_a_dead_worker(fleet.ledger).worker_id
    heard = "update procrastinate_workers set last_heartbeat = %s where id = %s"
    sql(fleet.ledger, heard, "infinity", silent)
    fleet.worker(lease=3)
    until(lambda: "is waiting" in caplog.text)
    cluster.stop()
    try:
        until(lambda: "Waiting for the ledger" in caplog.text)
    finally:
        back = time.time()
        cluster.start()
    sql(fleet.ledger, heard, "2000-01-01", silent)
    assert fleet.sealed(run)["complete"]
    (taken,) = (record for record in caplog.records if "is taken from" in record.message)
    assert taken.created - back >= 3


def test_a_run_with_no_job_or_whose_job_was_fetched_unheard_is_found(fleet, service):
    fleet.hold("r1")
    unqueued, unheard = fleet.start(service), fleet.start(service)
    sql(fleet.ledger, "delete from procrastinate_jobs where lock = %s", unqueued)
    sql(fleet.ledger, "update procrastinate_jobs set scheduled_at = now() + '1 day'")
    fleet.worker(lease=1)
    ((worker,),) = until(lambda: sql(fleet.ledger, "select id from procrastinate_workers"))
    fetch = "update procrastinate_jobs set status = 'doing', worker_id = %s where lock = %s"
    sql(fleet.ledger, fetch, worker, unheard)
    fleet.release()
    assert [fleet.sealed(run)["complete"] for run in (unqueued, unheard)] == [True, True]


def test_a_run_that_keeps_losing_its_worker_waits_to_be_resumed(fleet, service):
    run = fleet.start(service)
    sql(fleet.ledger, """update procrastinate_jobs set args = args || '{"handovers": 10}'""")
    taken_by_a_dead_worker(fleet.ledger)
    fleet.worker(lease=1)
    until(lambda: fleet.jobs("status = 'failed'"))
    assert not fleet.sent()
    assert service.client.post(f"/api/runs/{run}/resume").status_code == 202
    assert fleet.sealed(run)["complete"]


def test_a_pruned_or_damaged_run_does_not_hold_up_the_rest(fleet, service, caplog):
    pruned, damaged, whole = (fleet.start(service) for _ in range(3))
    assert fleet.run("prune", "--keep", 0).json["busy"] == [whole, damaged, pruned]
    assert fleet.run("prune", pruned, format=None).code == 0
    sql(fleet.ledger, "drop trigger events_append_only on events")
    sql(fleet.ledger, "update events set step = 'x' where run = %s", damaged)
    fleet.worker()
    assert fleet.sealed(whole)["complete"]
    until(lambda: fleet.jobs() == fleet.jobs("status = 'failed'") == [damaged])
    assert f"Run {damaged} is left unfinished" in caplog.text
    assert fleet.sent().total() == CALLS


def test_a_backup_taken_midway_is_restored_and_its_runs_finished(fleet, service, cluster):
    stop = fleet.worker()
    run = judging(fleet, service)
    dump, restored = fleet.folder / "ledger.dump", cluster.new_database()
    for program, *arguments in (
        ("pg_dump", "--format=custom", "--file", dump, fleet.ledger),
        ("pg_restore", "--no-owner", "--single-transaction", "--dbname", restored, dump),
    ):
        subprocess.run([cluster.binaries / program, *arguments], check=True)
    stop()
    fleet.release()
    fleet.sealed(run)
    fleet.ledger, fleet.opened = restored, fleet.enter_context(open_ledger(restored))
    fleet.worker(lease=1)
    assert fleet.sealed(run)["complete"]
    assert fleet.sent() == {(run, "r1"): 2, (run, "r2"): 4}
    assert fleet.run("verify", run).code == 0


def test_a_worker_refuses_sqlite():
    ran = crossjudge("worker")
    assert (ran.code, "needs a PostgreSQL ledger" in ran.err) == (2, True)


@pytest.mark.parametrize(("mark", "cause"), [("", "other program"), ("crossjudge 99", "newer")])
def test_a_queue_that_is_not_ours_to_use_is_refused(postgres_url, mark, cause):
    with_queue(postgres_url, lambda queue: queue.depth())
    sql(postgres_url, f"comment on table procrastinate_jobs is '{mark}'")
    ran = crossjudge("worker", "--ledger", postgres_url)
    assert (ran.code, cause in ran.err) == (2, True)


def test_an_older_queue_is_migrated_with_its_jobs(postgres_url):
    from procrastinate.schema import SchemaManager

    *older, _, _ = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    for script in older:
        sql(postgres_url, script.read_text())
    sql(postgres_url, f"comment on table procrastinate_jobs is 'crossjudge {older[-1].name}'")
    job = "insert into procrastinate_jobs (queue_name, task_name, lock) values ('q', 't', 'run')"
    sql(postgres_url, job)
    functions = "select count(*) from pg_proc where proname = 'procrastinate_retry_job_v2'"
    assert sql(postgres_url, functions) == [(0,)]
    assert with_queue(postgres_url, lambda queue: queue.depth()) == 1
    assert sql(postgres_url, functions) == [(1,)]


def test_a_queued_run_of_an_earlier_version_is_replaced_by_one_successor(
    fleet, service, monkeypatch
):
    run = fleet.start(service)
    raise_version(monkeypatch, "review")
    fleet.worker()
    successor = list(service.follow(run))[-1]["data"]["successor"]
    assert fleet.sealed(successor)["complete"]
    until(lambda: not fleet.jobs())
    assert (fleet.sent().total(), fleet.opened.stranded()) == (CALLS, [])
