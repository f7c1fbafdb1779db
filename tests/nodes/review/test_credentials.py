"""A credential that a change adds is a finding made by code."""

import base64
import random
import string
import textwrap

import pytest

from tests.support.models import Answer
from tests.support.reviews import finding, reviewer


def generated(length, seed=0, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=length))


def private_key(seed=0, size=600, kind="RSA PRIVATE KEY"):
    body = textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(size)).decode(), 64)
    return "\n".join([f"-----BEGIN {kind}-----", *body, f"-----END {kind}-----", ""])


TOKEN = "ghp_" + generated(36)
KEY = private_key()


def places(ran):
    return [(each["path"], each["line"]) for each in ran.json["findings"]]


def stage(bench, **files):
    for name, text in files.items():
        bench.repo.write(name, text)
    bench.repo.git("add", "-A")


def assert_kept_secret(bench, *values):
    said = [request.prompt for server in bench.servers.values() for request in server.requests]
    said.append(bench.run("export", "last", format=None).out)
    said += [file.read_text() for file in bench.ledger.parent.glob("runs/*/report.*")]
    assert not [value for value in values if value in "".join(said)]


def test_a_staged_key_and_token_block_in_every_format_and_reach_no_one(bench):
    bench.pair()
    stage(bench, deploy=KEY, settings=f'DEBUG = False\nclient = Client("{TOKEN}")\n')
    ran = bench.review("--staged")
    assert (ran.code, ran.json["complete"]) == (1, True)
    assert places(ran) == [("deploy", 2), ("settings", 2)]
    for each in ran.json["findings"]:
        said = [each[key] for key in ("status", "severity", "category", "verdicts", "blocks")]
        assert said == ["confirmed", "critical", "security", [], True]
    assert bench.calls() == {"alpha": ["r1"], "beta": ["r1"]}
    assert_kept_secret(bench, TOKEN[4:], *KEY.split("\n")[1:-2])
    for format in ("text", "markdown", "html", "sarif"):
        shown = bench.run("show", "last", format=format).out
        assert ("adds a GitHub token" in shown, "adds a private key" in shown) == (True, True)
    bench.assert_sound(ran)


def test_each_vendor_s_token_and_each_form_of_a_key_is_found(bench):
    bench.pair()
    values = [
        "github_pat_" + generated(22) + "_" + generated(59, 1),
        "glpat-" + generated(20),
        "AKIA" + generated(16, 0, string.ascii_uppercase + "234567"),
        "AIza" + generated(35),
        "xoxb-123456789012-1234567890123-" + generated(24),
        "https://hooks.slack.com/services/T024BE7LD/B024BE7LH/" + generated(24, 2),
        "sk_live_" + generated(24),
        "sk-ant-api03-" + generated(93) + "AA",
        "sk-proj-" + generated(156),
        "npm_" + generated(36),
        private_key(1, 48, "PRIVATE KEY").replace("\n", "\\n"),
    ]
    stage(
        bench,
        a="".join(f'x = "{value}"\n' for value in values),
        b=textwrap.indent(private_key(2, kind="OPENSSH PRIVATE KEY"), "  ").replace("\n", "\r\n"),
    )
    expected = [*(("a", n) for n in range(1, len(values) + 1)), ("b", 2)]
    assert places(bench.review("--staged")) == expected
    assert_kept_secret(bench, generated(20), generated(24, 2))


def test_examples_placeholders_and_what_was_there_before_pass(bench):
    bench.pair()
    other, third = ("ghp_" + generated(36, seed) for seed in (1, 2))
    stage(
        bench, moved=KEY, gone=private_key(1), near=f"{TOKEN}\nx = 1\n", edited=f"a = '{other}'\n"
    )
    stage(bench, first=f"{third}\n" + "one\n" * 9)
    bench.repo.commit()
    bench.repo.git("mv", "moved", "elsewhere")
    bench.repo.git("rm", "gone")
    harmless = [
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + string.ascii_lowercase + string.digits,
        "ghp_16C7e42F292c6912E7710c838347Ae178B4a",
        "ghp_" + generated(31, 3),
        "glpat-put-the-token-in-this-place",
        "sk_test_" + generated(24),
        "\n".join([*private_key(3).split("\n")[:2], "...", "-----END RSA PRIVATE KEY-----"]),
        private_key(4, kind="PUBLIC KEY"),
    ]
    stage(bench, near=f"{TOKEN}\nx = 2\n", edited=f'b = "{other}"\n', docs="\n".join(harmless))
    stage(bench, first="one\n" * 9, second=f"{third}\n")
    ran = bench.review("--staged")
    assert (ran.code, places(ran)) == (0, [])


def test_a_key_that_replaces_another_is_found_and_masked(bench):
    bench.pair()
    # After this last line, the mask that goes by shape sees no more of a key.
    stage(bench, deploy=private_key(1, 96).replace("\n-----END", "\nabcd\n-----END"))
    bench.repo.commit()
    stage(bench, deploy=KEY)
    assert places(bench.review("--staged")) == [("deploy", 2)]
    assert_kept_secret(bench, *KEY.split("\n")[1:-2])


def test_a_series_of_patches_that_takes_it_out_again_still_holds_it(bench):
    bench.pair()
    for text in (TOKEN, "none"):
        stage(bench, settings=f"{text}\n")
        bench.repo.commit()
    series = bench.repo.git("format-patch", "--stdout", "-2")
    assert places(bench.review("--diff", "-", stdin=series)) == [("settings", 1)]


def test_it_blocks_when_the_seats_fail_and_when_nothing_is_left_for_them(bench):
    bench.pair(*[lambda _: Answer("Invalid key", status=401)] * 2)
    stage(bench, **{"private/settings": f"unseen = 1\n{TOKEN}\n"})
    failed = bench.review("--staged", "--allow-degraded")
    assert (failed.code, failed.json["complete"]) == (1, False)
    bench.assert_sound(failed)

    ran = bench.review("--staged", "--exclude", "private/")
    assert (ran.code, ran.json["usage"]["calls"], "unseen" in ran.out) == (1, 0, False)
    assert "BLOCKED: 1 confirmed defect" in bench.run("show", "last", format="text").out
    bench.assert_sound(ran)


def test_a_waiver_covers_one_value(bench):
    bench.pair()
    stage(bench, settings=f'x = "{TOKEN}"\n')
    (found,) = bench.review("--staged").json["findings"]
    waiver = f'[[waivers]]\nfingerprint = "{found["fingerprint"]}"\nreason = "Revoked."\n'
    bench.repo.write("crossjudge-waivers.toml", waiver)
    bench.repo.git("add", "crossjudge-waivers.toml")
    bench.repo.git("commit", "-m", "Waive", "crossjudge-waivers.toml")
    ran = bench.review("--staged")
    assert (ran.code, ran.json["findings"][0]["waiver"]["reason"]) == (0, "Revoked.")
    bench.assert_sound(ran)
    stage(bench, settings=f'x = "ghp_{generated(36, 1)}"\n')
    assert bench.review("--staged").code == 1


@pytest.mark.slow
def test_the_other_commands_take_a_finding_that_no_seat_made(bench):
    bench.pair(reviewer([finding()]))
    stage(bench, settings=TOKEN)
    run = bench.review().json["run"]
    for again in (bench.run("fork", run, "--from", "r2"), bench.review("--reuse")):
        assert [each["id"] for each in again.json["findings"]] == ["credential-1", "openai-1"]
        bench.assert_sound(again)
        assert bench.run("compare", run, again.json["run"]).code == 0
    walked = bench.run("walk", run, "--accept", "credential-1", "--accept", "openai-1")
    assert len(walked.json["decisions"]) == 2
    figures = bench.run("stats").json
    assert (len(figures["seats"]), figures["damaged"]) == (2, [])
