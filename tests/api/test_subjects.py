"""`verify --subject` exits 0 only for a check of those bytes that passed."""

import base64
import json
from pathlib import Path

import pytest

from tests.api.test_signed_records import by_example, make_keys, pytestmark, written  # noqa: F401
from tests.support.blindspots import auditor
from tests.support.challenges import red_team
from tests.support.claims import LIMIT, judge, sub_claim
from tests.support.cli import crossjudge
from tests.support.reviews import finding, reviewer


def saved(bench, name: str, text: str) -> Path:
    """As an editor on Windows saves it."""
    path = bench.repo.path / name
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return path


def diff_of(bench) -> Path:
    (path := bench.folder / "change.diff").write_bytes(bench.repo.git("diff", "main"))
    return path


def signed(bench) -> tuple[Path, Path]:
    key, public = make_keys(bench.folder / "keys")
    export = bench.folder / "run.jsonl"
    assert bench.run("export", "last", "--sign", key, "-o", export, format=None).code == 0
    return export, public


def is_accepted(export: Path, public: Path, subject: Path) -> bool:
    """The exit code, the JSON's outcome and the independent verifier must agree."""
    ran = crossjudge("verify", export, "--key", public, "--subject", subject, "--format", "json")
    assert ran.code == by_example(export, public, subject).returncode, ran.out
    assert (ran.json["outcome"] == "pass") is (ran.code == 0)
    return ran.code == 0


def test_neither_a_blocked_review_nor_its_walk_is_accepted(bench):
    bench.pair(reviewer([finding()]))
    assert bench.review("--diff", diff := diff_of(bench)).code == 1
    assert not is_accepted(*signed(bench), diff)
    assert bench.run("walk", "--dismiss", "all", "--note", "Meant.").json["outcome"] == "pass"
    export, public = signed(bench)
    assert not is_accepted(export, public, diff)
    assert crossjudge("verify", export, "--key", public).code == 0


@pytest.mark.parametrize("flags", [("--until", "r1"), ("--exclude", "*.py")])
def test_a_review_that_paused_or_asked_no_seat_is_not_accepted(bench, flags):
    bench.pair()
    bench.review("--diff", diff := diff_of(bench), *flags)
    assert not is_accepted(*signed(bench), diff)


def test_a_claim_that_nobody_checked_is_not_accepted(bench):
    bench.pair(judge(sub_claim()))
    bench.run("claim", "--file", file := saved(bench, "claim.txt", LIMIT), "--mode", "quick")
    assert not is_accepted(*signed(bench), file)


def test_one_line_of_several_does_not_speak_for_the_file(bench):
    bench.pair(judge(sub_claim()), judge(sub_claim()))
    file, limits = saved(bench, "claims.txt", "One.\nTwo.\n"), saved(bench, "limits.md", LIMIT)
    ran = bench.run("claim", "--file", file, "--each", "--mode", "full", "--evidence", limits)
    assert ran.code == 0
    assert not is_accepted(*signed(bench), file)


@pytest.mark.parametrize("protocol", ["review", "claim", "audit", "challenge", "blindspot"])
def test_the_file_that_was_given_is_a_subject_as_it_was_saved(bench, protocol):
    text = diff_of(bench).read_text() if protocol == "review" else "We count each item.\n"
    file, other = saved(bench, "given.md", text), saved(bench, "limits.md", LIMIT)
    respond, arguments = {
        "review": (reviewer(), ["--diff", file]),
        "claim": (judge(sub_claim()), ["--file", file, "--mode", "full", "--evidence", other]),
        "audit": (reviewer(), [file, "--data", other]),
        "challenge": (red_team(), [file]),
        "blindspot": (auditor(), [file, "--yes"]),
    }[protocol]
    bench.pair(respond, respond)
    ran = bench.run(protocol, *arguments)
    assert ran.code == 0, ran.out
    export, public = signed(bench)
    assert is_accepted(export, public, file)
    assert not is_accepted(export, public, other)
    other.write_text(text)
    assert bench.run("verify", "last", "--subject", other).code == 1


def test_an_envelope_may_be_url_safe_and_have_other_signers_first(bench):
    bench.pair()
    bench.review("--diff", diff := diff_of(bench))
    export, public = signed(bench)
    *lines, envelope = map(json.loads, export.read_text().splitlines())

    def url_safe(text: str) -> str:
        return base64.urlsafe_b64encode(base64.b64decode(text)).decode().rstrip("=")

    others = [{"sig": url_safe("+/" * 48)}, {"keyid": "theirs", "sig": "?"}]
    ours = {"sig": url_safe(envelope["signatures"][0]["sig"])}
    envelope["payload"] = url_safe(envelope["payload"])
    for signatures, accepted in (([*others, ours], True), (others, False)):
        export = written([*lines, envelope | {"signatures": signatures}])
        assert is_accepted(export, public, diff) is accepted
