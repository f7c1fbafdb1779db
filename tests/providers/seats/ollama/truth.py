"""Holding a report against the recorded replies, whatever a model happened to say."""

import json

from tests.support.cli import Ran
from tests.support.reviews import Bench


def model_calls(bench: Bench, stage: str) -> list[dict]:
    steps = bench.run("inspect", "last").json["steps"]
    if not any(step["stage"] == stage for step in steps):
        return []
    attempts = bench.run("inspect", "last", "--step", stage).json
    return [attempt for attempt in attempts if attempt["kind"] == "model"]


def replies_in(calls: list[dict]) -> list[dict]:
    return [call["result"]["reply"] for call in calls if "reply" in call["result"]]


def assert_truthful(bench: Bench, ran: Ran) -> None:
    report = ran.json
    calls = [call for stage in ("r1", "r2", "escalate") for call in model_calls(bench, stage)]
    assert report["usage"]["calls"] == sum(call["status"] != "not sent" for call in calls)
    for count in ("input_tokens", "output_tokens"):
        assert report["usage"][count] == sum(reply[count] or 0 for reply in replies_in(calls))

    last_calls = {call["step"]: call for call in calls}.values()
    failed = [call for call in last_calls if "failure" in call["result"]]
    blamed = [warning for warning in report["warnings"] if warning["code"] == "seat_failed"]
    assert {each["seat"] for each in blamed} == {call["request"]["seat"] for call in failed}
    for call in failed:
        assert call["result"]["failure"]["message"].rstrip(".") in report["banner"]

    answered = [call for call in last_calls if call not in failed]
    assert all(reply["native_stop"] == "stop" for reply in replies_in(answered))
    answers = [(call["request"]["seat"], _answer(call)) for call in answered]
    finders = {seat for seat, said in answers if said.get("findings")}
    assert {each["origin"] for each in report["findings"]} == finders
    for finding in report["findings"]:
        _assert_status(finding, answers)

    if failed:
        assert not report["complete"]
    assert report["complete"] == (not any(each["degrades"] for each in report["warnings"]))
    if any(each["blocks"] for each in report["findings"]):
        assert (report["outcome"], ran.code) == ("blocked", 1)
    elif report["complete"]:
        assert (report["outcome"], ran.code) == ("pass", 0)
    else:
        assert (report["outcome"], ran.code) == ("incomplete", 3)


def _answer(call: dict) -> dict:
    reply = call["result"]["reply"]
    text = reply["tool_calls"][0]["arguments"] if reply["tool_calls"] else reply["text"]
    return json.loads(text, strict=False)


def _assert_status(finding: dict, answers: list[tuple[str, dict]]) -> None:
    """Every verdict in the report was really given, and no status comes without one."""
    given = {(seat, each["verdict"]) for seat, said in answers for each in said.get("verdicts", ())}
    reported = {(each["seat"], each["verdict"]) for each in finding["verdicts"]}
    assert reported <= given
    assert finding["origin"] not in {seat for seat, _ in reported}
    votes = {vote for _, vote in reported}
    if finding["status"] == "confirmed":
        assert "confirm" in votes
    elif finding["status"] == "rejected":
        assert "refute" in votes or not finding["grounded"]
    assert not finding["blocks"] or finding["status"] == "confirmed"
