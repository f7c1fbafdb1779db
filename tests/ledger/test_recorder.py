import asyncio
import hashlib
import json
from decimal import Decimal

import pytest

from crossjudge.ledger.blobs import pack
from crossjudge.ledger.events import Event
from crossjudge.ledger.journal import Journal
from crossjudge.ledger.log import RunLog
from crossjudge.ledger.recorder import NotRecordedError, Place, Recorder, ReuseSource
from crossjudge.ledger.sqlite import SqliteStore

HERE = Place("stage", "step")


@pytest.fixture
def store(tmp_path):
    store = SqliteStore(tmp_path / "ledger.db")
    yield store
    store.close()


def live(store, run="a", reuse=None):
    journal = Journal(store, run, lambda _: None)
    asyncio.run(journal.append("pass_started" if journal.log.events else "run_started", "", {}))
    return Recorder(journal.log, journal, reuse)


def replaying(store):
    return Recorder(RunLog.load(store, "a"))


def perform(recorder, value, *, ok=True, place=HERE, kind="model"):
    async def action(effect):
        await effect.begin()
        if isinstance(value, Exception):
            raise value
        return await effect.end(ok=ok, value=value)

    result = asyncio.run(recorder.perform(place, kind, {"question": 1}, action))
    return result.ok, result.value


def test_the_hash_is_sha256_of_the_canonical_form():
    event = Event.after(None, "a", "run_started", "", {"z": "é", "a": [1, None, True]})
    record = {key: value for key, value in event.to_json().items() if key != "hash"}
    canonical = json.dumps(record, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert event.hash == hashlib.sha256(canonical.encode()).hexdigest()
    assert (event.seq, event.prev) == (0, "0" * 64)


@pytest.mark.parametrize(
    ("value", "held"),
    [
        (2**53, "9007199254740992"),
        (1e16, "1e+16"),
        (float("nan"), "nan"),
        (Decimal("0.10"), "0.10"),
    ],
)
def test_numbers_that_cannot_be_hashed_become_text(store, value, held):
    assert perform(live(store), value) == (True, held)


def test_a_lone_surrogate_cannot_lose_a_paid_reply(store):
    assert perform(live(store), "a\ud800b") == (True, "a?b")
    assert list(pack("a\0b", {})) == ["$blob"]


def test_a_success_is_never_performed_again(store):
    perform(live(store), "first")
    assert perform(live(store), "second") == (True, "first")
    assert perform(replaying(store), "third") == (True, "first")


def test_a_failure_stands_in_replay_and_is_tried_again_on_resume(store):
    perform(live(store), "down", ok=False)
    assert perform(replaying(store), "up") == (False, "down")
    assert perform(live(store), "up") == (True, "up")
    intents = [e.data["attempt"] for e in store.events("a") if e.type == "effect_requested"]
    assert intents == [1, 2]


def test_the_same_request_twice_is_two_effects(store):
    recorder = live(store)
    assert [perform(recorder, n)[1] for n in (1, 2)] == [1, 2]
    recorder = replaying(store)
    assert [perform(recorder, None)[1] for _ in range(2)] == [1, 2]
    with pytest.raises(NotRecordedError):
        perform(recorder, 3)


def test_an_intent_outlives_a_crash(store):
    with pytest.raises(KeyError):
        perform(live(store), KeyError())
    assert store.events("a")[-1].type == "effect_requested"
    with pytest.raises(NotRecordedError):
        perform(replaying(store), "never")
    assert perform(live(store), "again") == (True, "again")


def test_a_fork_copies_only_the_successes_of_its_stages(store):
    later, failed = Place("later", "later"), Place("stage", "failed")
    recorder = live(store)
    for place in (HERE, later, failed):
        perform(recorder, "old", place=place, ok=place != failed)
    fork = live(store, "b", ReuseSource(RunLog.load(store, "a"), ["stage"]))
    assert [perform(fork, "new", place=p)[1] for p in (HERE, later, failed)] == [
        "old",
        "new",
        "new",
    ]
    assert store.events("b")[1].data["reused_from"]["run"] == "a"


def test_reuse_copies_answers_and_reads_the_world_again(store):
    recorder = live(store)
    for kind in ("model", "tool"):
        perform(recorder, "old", kind=kind)
    again, moved = (
        live(store, "b", ReuseSource(RunLog.load(store, "a"), None)),
        Place("stage", "moved"),
    )
    assert [perform(again, "new", kind=k, place=moved)[1] for k in ("model", "tool")] == [
        "old",
        "new",
    ]
