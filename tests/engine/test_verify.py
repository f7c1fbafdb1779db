"""Tampering, both crude and careful."""

import copy
import json
import sqlite3
from contextlib import closing

import pytest
import rfc8785

from crossjudge.version import source_digest
from tests.support.forgeries import Forgery, sha256, verify
from tests.support.reviews import Bench, finding, reviewer


@pytest.fixture
def exported(bench: Bench):
    bench.pair(reviewer([finding("A")]), reviewer([finding("B", severity="minor")]))
    assert bench.review().code == 1
    return bench.run("export", "last", format=None).out.splitlines()


def event_count(lines):
    return sum(line.startswith('{"run"') for line in lines)


def test_an_export_verifies_alone_and_so_does_a_faithful_copy(exported):
    held = dict.fromkeys(
        ("chain", "same_subject", "blind", "independent", "verdict", "reexecuted", "file"), "held"
    )
    assert verify(exported) == (0, held)
    assert verify(Forgery(exported).lines()) == (0, held)


def test_any_changed_line_fails(exported):
    for index, line in enumerate(exported):
        record = json.loads(line)
        for key, value in record.items():
            other = (
                value + 1 if key == "seq" else value | {"x": 1} if key == "data" else value + "0"
            )
            changed = [*exported[:index], json.dumps(record | {key: other}), *exported[index + 1 :]]
            assert verify(changed)[0] == 1, (index, key)


def test_any_removed_added_or_swapped_line_fails(exported):
    for index, line in enumerate(exported):
        before, after = exported[:index], exported[index + 1 :]
        assert verify([*before, *after])[0] == 1, index
        assert verify([*before, line, line, *after])[0] == 1, index
        if after:
            assert verify([*before, after[0], line, *after[1:]])[0] == 1, index
    stray = json.dumps({"blob": sha256(b"x"), "text": "x"})
    assert verify([*exported, stray])[0] == 1


@pytest.mark.parametrize("line", ["not json", "[]", '{"seq": 1.0}', "[" * 100_000, '{"blob": 1}'])
def test_a_line_that_is_no_record_fails(exported, line):
    assert verify([*exported, line])[0] == 1


def test_a_repeated_key_fails(exported):
    exported[0] = exported[0].replace('{"run"', '{"step":"x","run"', 1)
    assert verify(exported)[0] == 1


def test_a_log_without_its_end_is_unproved_and_a_noted_head_catches_it(exported):
    head = json.loads(exported[event_count(exported) - 1])["hash"]
    forgery = Forgery(exported)
    del forgery.events[-1]
    assert verify(forgery.lines())[0] == 3
    assert verify(forgery.lines(), head)[0] == 1
    assert verify(exported, head)[0] == 0


def origin_in_the_prompt(log):
    request = log.data("effect_requested", "r2/beta", "model")["request"]
    request["messages"][1]["parts"].append("These come from alpha.")


def origin_in_the_view(log):
    request = log.data("effect_requested", "r2/beta", "model")["request"]
    request["view"]["allegations"][0]["origin"] = "alpha"


def origin_under_a_matching_request_hash(log):
    origin_in_the_prompt(log)
    intent = log.data("effect_requested", "r2/beta", "model")
    packed = {"kind": "model", "request": log._packed(intent["request"], {})}
    for data in (intent, log.data("effect_succeeded", "r2/beta", "model")):
        data["request_hash"] = sha256(rfc8785.dumps(packed))


def origin_in_a_retry(log):
    log.data("effect_requested", "r2/beta", "model")["variant"]["hint"] = "alpha"


def origin_in_a_template(log):
    templates = log.events[0]["data"]["templates"]
    templates["reminder"] = log.Text("These findings come from OpenAI.")


def a_finder_saw_a_finding(log):
    log.data("effect_requested", "r1/beta", "model")["request"]["messages"][1]["parts"].append("A")


def a_secret_extra_call(log):
    extra = copy.deepcopy(next(e for e in log.events if e["data"].get("kind") == "model"))
    extra["data"]["occurrence"] = 1
    log.events.insert(-1, extra)


def another_diff(log):
    log.data("effect_requested", "r1/beta", "model")["request"]["view"]["diff"] = "less"


def one_family_after_all(log):
    log.events[0]["data"]["seats"][1]["family"] = "openai"


def the_sealed_outcome(log):
    log.events[-1]["data"]["outcome"] = "pass"


def the_sealed_report(log):
    seal = log.events[-1]["data"]
    seal["report"] = log.Text(seal["report"].replace('"blocked"', '"pass"'))


def a_status_and_all_that_follows(log):
    the_sealed_outcome(log)
    the_sealed_report(log)
    log.data("node_finished", "converge")["delta"]["statuses"]["openai-1"] = "rejected"


def a_judges_reply(log):
    call = log.data("effect_succeeded", "r2/beta", "model")["result"]["reply"]["tool_calls"][0]
    call["arguments"] = log.Text(call["arguments"].replace("confirm", "refute"))


def a_cut_reply_taken_as_whole(log):
    log.data("effect_succeeded", "r1/beta", "model")["result"]["reply"]["stop"] = "length"


def a_finder_left_out(log):
    log.drop("r1/alpha")


def a_judge_left_out(log):
    log.drop("r2/beta")


def a_step_skipped(log):
    log.drop("tally")


def a_step_skipped_under_edges_that_allow_it(log):
    log.drop("tally")
    log.events[0]["data"]["edges"] += [["judge", "converge"]]


def a_ruling_and_all_that_follows(log):
    ruling = log.data("node_finished", "r2/beta")["delta"]["rulings"]["beta"]
    (verdict,) = ruling["verdicts"].values()
    verdict["verdict"] = "refute"
    log.data("node_finished", "converge")["delta"]["statuses"]["openai-1"] = "rejected"
    with log.report() as report:
        report["outcome"] = "pass"
        report["findings"][0] |= {"status": "rejected", "blocks": False}
        report["findings"][0]["verdicts"][0]["verdict"] = "refute"


def a_finding_and_all_that_follows(log):
    log.data("node_finished", "r1/alpha")["delta"]["discoveries"]["alpha"]["leads"] = []
    del log.data("node_finished", "converge")["delta"]["statuses"]["openai-1"]
    log.drop("r2/beta")
    with log.report() as report:
        report |= {"outcome": "pass", "findings": report["findings"][1:]}


def nothing_read_at_all(log):
    log.data("node_finished", "prepare")["delta"]["parts"] = []
    log.data("node_finished", "converge")["delta"]["statuses"] = {}
    log.events = [event for event in log.events if "/" not in event["step"]]
    with log.report() as report:
        report |= {"outcome": "pass", "findings": []}


def origin_in_a_schema(log):
    request = log.data("effect_requested", "r2/beta", "model")["request"]
    request["signatures"] = request["signatures"].replace("each allegation", "alpha's findings")


def the_threshold(log):
    log.events[0]["data"]["input"]["fail_on"] = "never"


def nonsense(log):
    log.events[0]["data"]["input"] = []


@pytest.mark.parametrize(
    ("forge", "check"),
    [
        (origin_in_the_prompt, "blind"),
        (origin_in_the_view, "blind"),
        (origin_under_a_matching_request_hash, "blind"),
        (origin_in_a_retry, "blind"),
        (origin_in_a_template, "blind"),
        (a_finder_saw_a_finding, "blind"),
        (a_secret_extra_call, "blind"),
        (another_diff, "same_subject"),
        (one_family_after_all, "independent"),
        (the_sealed_outcome, "verdict"),
        (the_sealed_report, "verdict"),
        (a_status_and_all_that_follows, "verdict"),
        (a_judges_reply, "verdict"),
        (a_cut_reply_taken_as_whole, "verdict"),
        (a_finder_left_out, "verdict"),
        (a_judge_left_out, "verdict"),
        (a_step_skipped, "verdict"),
        (a_step_skipped_under_edges_that_allow_it, "verdict"),
        (a_ruling_and_all_that_follows, "verdict"),
        (a_finding_and_all_that_follows, "verdict"),
        (nothing_read_at_all, "same_subject"),
        (origin_in_a_schema, "blind"),
        (the_threshold, "verdict"),
        (nonsense, "verdict"),
    ],
)
def test_a_correctly_chained_forgery_fails(bench, exported, forge, check):
    forgery = Forgery(exported)
    forge(forgery)
    code, checks = verify(forgery.lines())
    assert (code, checks["chain"], checks[check]) == (1, "held", "failed")

    older = Forgery(forgery.lines()).as_older().rehashed()
    code, checks = verify(older.lines())
    assert (code, checks["chain"], checks[check]) == (1, "held", "failed")
    assert checks["reexecuted"] != "failed" or forge is nonsense

    bench.ledger = bench.folder / "other.db"
    if bench.run("import", "-", stdin="\n".join(forgery.lines()).encode()).code == 0:
        assert bench.run("verify", "last").code == 1
        assert bench.run("replay", "last").code == 1


def test_a_difference_from_todays_steps_fails_only_in_a_run_of_this_code(bench, exported):
    forgery = Forgery(exported)
    with forgery.report() as report:
        report["warnings"].append({"code": "reworded", "message": "Hm.", "degrades": False})
    code, checks = verify(forgery.lines())
    assert (code, checks["verdict"], checks["reexecuted"]) == (1, "held", "failed")

    forgery.events[0]["data"]["source_digest"] = "0" * 64
    code, checks = verify(forgery.lines())
    assert (code, checks["verdict"], checks["reexecuted"]) == (0, "held", "not_applicable")
    bench.ledger = bench.folder / "other.db"
    bench.run("import", "-", stdin="\n".join(forgery.lines()).encode())
    replayed = bench.run("replay", "last")
    assert (replayed.code, replayed.out) == (0, bench.run("show", "last").out)
    assert "The steps were not executed" in replayed.err


def test_a_sound_run_is_verified_without_hashing_the_sources(exported):
    source_digest.cache_clear()
    assert (verify(exported)[0], source_digest.cache_info().misses) == (0, 0)


def test_a_run_of_a_later_protocol_version_is_shown_but_not_executed(bench, exported):
    forgery = Forgery(exported)
    forgery.events[0]["data"]["protocol_version"] = 99
    bench.ledger = bench.folder / "other.db"
    bench.run("import", "-", stdin="\n".join(forgery.lines()).encode())
    assert bench.run("show", "last").json["outcome"] == "blocked"
    assert bench.run("replay", "last").code == 3
    code, checks = verify(forgery.lines())
    assert (code, checks["chain"], checks["verdict"]) == (3, "held", "unprovable")
    a_step_skipped(forgery)
    assert verify(forgery.lines())[0] == 1


@pytest.mark.parametrize(
    "statement",
    [
        "update events set data = replace(data, 'blocked', 'pass') where type = 'sealed'",
        "update events set data = '{' where seq = 3",
        "update events set time = '2020' where seq = 3",
        "delete from events where seq = 5",
        "update events set seq = 99 where seq = 5",
        "update blobs set body = (select body from blobs order by length(body) limit 1)",
        "delete from blobs",
    ],
)
def test_an_altered_ledger_is_never_taken_as_true(bench, exported, statement):
    with closing(sqlite3.connect(bench.ledger)) as db, db:
        for (name,) in db.execute(
            "select name from sqlite_master where type = 'trigger'"
        ).fetchall():
            db.execute(f"drop trigger {name}")
        db.execute(statement)
    codes = {
        command: bench.run(command, "last").code
        for command in ("verify", "replay", "show", "resume")
    }
    assert codes == {"verify": 1, "replay": 1, "show": 2, "resume": 2}
