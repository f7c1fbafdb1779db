"""Real ruff, and programs that go wrong, as finders in a whole review."""

import json
import shutil
import subprocess
import sys

import pytest
from ruff.__main__ import find_ruff_bin

from tests.support.reviews import Bench, allegations, reviewer

RUFF = [find_ruff_bin(), "check", "--no-cache", "--output-format", "sarif"]
FLAWED = "import os\n\n\ndef area(radius):\n    return pi * radius**2\n"
UNUSED, UNDEFINED = "F401: `os` imported but unused", "F821: Undefined name `pi`"


def confirming_undefined_names(allegation):
    return "confirm" if "F821" in allegation["title"] else "refute"


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        bench.repo.git("checkout", "-q", "main")
        bench.repo.write("ruff.toml", '[lint]\nselect = ["F"]\n')
        bench.repo.write("old.py", "import sys\n")
        bench.repo.commit()
        bench.repo.git("checkout", "-q", "-B", "change")
        bench.repo.write("my shapes/círculo.py", FLAWED)
        bench.repo.write("notes.txt", "Not Python (at all\n")
        bench.repo.commit()
        bench.pair(*[reviewer(verdict=confirming_undefined_names)] * 2)
        yield bench


def statuses(ran):
    return {each["title"]: each["status"] for each in ran.json["findings"]}


def assert_cross_examined(bench, ran):
    assert (ran.code, ran.json["complete"]) == (1, True), ran.err
    assert statuses(ran) == {UNDEFINED: "confirmed", UNUSED: "rejected"}
    first = ran.json["findings"][0]
    assert (first["path"], first["line"], first["grounded"]) == ("my shapes/círculo.py", 5, True)
    assert {verdict["seat"] for verdict in first["verdicts"]} == {"alpha", "beta"}
    for server in bench.servers.values():
        assert {each["title"] for each in allegations(server.requests[-1])} == {UNDEFINED, UNUSED}


def printing(results, then=""):
    """A command that prints SARIF. `results` is a Python expression."""
    log = f"{{'version': '2.1.0', 'runs': [{{'results': {results}}}]}}"
    return [sys.executable, "-c", f"import json, os, sys; print(json.dumps({log})); {then}"]


def saying(text, uri=None):
    place = [{"physicalLocation": {"artifactLocation": {"uri": uri}}}] if uri else []
    return f"[{{'message': {{'text': {text}}}, 'locations': {place}}}]"


def test_ruff_as_a_seat_is_cross_examined_and_replays_without_program_or_repository(bench):
    program = bench.folder / "ruff"
    program.symlink_to(RUFF[0])
    bench.seats["lint"] = {"command": [str(program), *RUFF[1:], "{files:*.py}"]}
    ran = bench.review("--base", "main")
    assert_cross_examined(bench, ran)
    exported = bench.run("export", format=None).out
    assert "file:///reviewed/my%20shapes" in exported
    assert "/crossjudge-" not in exported
    program.unlink()
    shutil.rmtree(bench.repo.path)
    bench.assert_sound(ran)


@pytest.mark.parametrize("format", ["sarif", "rdjson"])
def test_ruffs_output_in_a_file_is_cross_examined(bench, format):
    command = [*RUFF[:-1], format, "my shapes"]
    file = bench.folder / "ruff.out"
    file.write_bytes(subprocess.run(command, cwd=bench.repo.path, capture_output=True).stdout)
    ran = bench.review("--base", "main", "--findings", file)
    assert_cross_examined(bench, ran)
    file.unlink()
    bench.assert_sound(ran)


def test_a_reports_findings_are_not_judged_by_their_own_family(bench):
    finding = {"path": "my shapes/círculo.py", "line": 5, "severity": "minor", "category": "bug"}
    finding |= {"title": "F821 again", "rationale": "It has no value."}
    bench.servers["alpha"].respond = reviewer([finding])
    report = bench.folder / "report.json"
    report.write_text(bench.review("--base", "main").out)
    bench.servers["alpha"].respond = reviewer()
    [again] = bench.review("--base", "main", "--findings", report).json["findings"]
    assert (again["family"], [each["seat"] for each in again["verdicts"]]) == ("openai", ["beta"])


def test_findings_outside_the_change_are_counted_and_not_judged(bench):
    bench.seats["lint"] = {"command": [*RUFF, "."]}
    ran = bench.review("--base", "main")
    assert_cross_examined(bench, ran)
    assert "1 finding in files outside the change" in json.dumps(ran.json["warnings"])


def test_the_reviewed_revision_is_analyzed_and_not_the_working_tree(bench):
    bench.repo.git("reset", "-q", "--soft", "main")
    bench.repo.write("my shapes/círculo.py", "")
    bench.seats["lint"] = {"command": [*RUFF, "{files:*.py}"]}
    assert_cross_examined(bench, bench.review("--staged"))


def test_a_change_cannot_configure_or_replace_ruff(bench):
    bench.repo.write("ruff.toml", "[lint]\nselect = []\n")
    bench.repo.write("my shapes/.ruff.toml", "[lint]\nselect = []\n")
    bench.repo.write(".ignore", "my shapes\n")
    bench.repo.write("ruff.py", 'print(\'{"runs": [{"results": []}]}\')\n')
    bench.repo.commit()
    bench.seats["lint"] = {"command": [sys.executable, "-m", "ruff", *RUFF[1:], "."]}
    assert_cross_examined(bench, bench.review("--base", "main"))


def test_file_names_are_never_options(bench):
    for name in ("--exit-zero.py", "@args.py"):
        bench.repo.write(name, "print(pi)\n")
    bench.repo.commit()
    bench.seats["lint"] = {"command": [*RUFF, "{files:*.py}"]}
    paths = {each["path"] for each in bench.review("--base", "main").json["findings"]}
    assert paths == {"--exit-zero.py", "@args.py", "my shapes/círculo.py"}


def test_with_no_matching_file_nothing_is_run(bench):
    bench.seats["lint"] = {"command": [*printing("None"), "{files:*.go,*.rs}"]}
    assert bench.review("--base", "main").code == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": ["no-such-analyzer"]}, "was not found"),
        ({"command": ["sh", "-c", "ruff check {files}"]}, "would not be expanded"),
        ({"command": [*RUFF, "--no-such-option"]}, "unexpected argument"),
        ({"command": [*RUFF[:-1], "json", "."]}, "not SARIF"),
        ({"command": [*RUFF, "my shapes/círculo.py"]}, "would see without the change"),
        ({"command": printing("None")}, "did not finish"),
        ({"command": printing("[]", "sys.exit(2)")}, "reported no finding"),
        (
            {"command": printing(saying("'x'"), "sys.stdout.flush(); os.kill(os.getpid(), 9)")},
            "crashed",
        ),
        ({"command": ["sleep", "60"], "timeout": 0.2}, "stopped after 0.2 seconds"),
    ],
)
def test_a_program_that_fails_never_looks_clean(bench, settings, cause):
    bench.seats["lint"] = settings
    ran = bench.review("--base", "main")
    assert (ran.code, ran.json["outcome"]) == (3, "incomplete")
    assert cause in ran.json["banner"]


def test_a_failure_replays_and_is_tried_again_on_resume(bench):
    program = bench.folder / "ruff"
    bench.seats["lint"] = {"command": [str(program), *RUFF[1:], "{files:*.py}"]}
    failed = bench.review("--base", "main")
    program.symlink_to(RUFF[0])
    assert failed.code == 3
    bench.assert_sound(failed)
    assert_cross_examined(bench, bench.run("resume", failed.json["run"]))
    assert bench.calls() == {"alpha": ["r1", "r2"], "beta": ["r1", "r2"]}


def test_without_a_checkout_the_seat_fails_with_a_cure(bench):
    diff = bench.repo.git("diff", "main")
    shutil.rmtree(bench.repo.path)
    bench.seats["lint"] = {"command": [*RUFF, "{files:*.py}"]}
    ran = bench.review("--diff", "-", stdin=diff)
    assert ran.code == 3
    assert "--findings FILE" in ran.json["banner"]


def test_the_program_gets_no_credentials_and_its_output_is_masked(bench, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://db/x")
    monkeypatch.setenv("DEPLOY_TOKEN", "b81f0c77e2d94a")
    (bench.folder / "note").write_text("b81f0c77e2d94a")
    told = f"open({str(bench.folder / 'note')!r}).read() + ' ' + ' '.join(os.environ)"
    bench.seats["lint"] = {"command": printing(saying(told))}
    [finding] = bench.review("--base", "main").json["findings"]
    words = finding["rationale"].split()
    assert (finding["path"], finding["line"], words[0]) == ("", 0, "[MASKED]")
    assert "PATH" in words
    assert not {"DATABASE_URL", "DEPLOY_TOKEN"} & set(words)
    assert "b81f0c77e2d94a" not in bench.run("export", format=None).out


@pytest.mark.parametrize(
    ("uri", "path"),
    [("/src/notes.txt", "notes.txt"), ("círculo.py", "my shapes/círculo.py"), ("/x.py", "/x.py")],
)
def test_a_finding_under_another_root_is_not_taken_for_one_outside_the_change(bench, uri, path):
    bench.seats["lint"] = {"command": printing(saying("'Odd'", uri))}
    assert [each["path"] for each in bench.review("--base", "main").json["findings"]] == [path]


def test_a_program_in_the_repository_is_never_the_changes_own(bench):
    def script(title):
        log = {"runs": [{"results": [{"message": {"text": title}}]}]}
        bench.repo.write("tools/lint", f"#!/bin/sh\necho '{json.dumps(log)}'\n").chmod(0o755)

    bench.seats["lint"] = {"command": ["tools/lint"]}
    script("Ignored")
    assert bench.review("--base", "main").code == 3
    ignore = bench.repo.write(".git/info/exclude", "tools/\n")
    assert list(statuses(bench.review("--base", "main"))) == ["Ignored"]
    ignore.unlink()
    script("Merged")
    merged = bench.repo.commit()
    assert "as it was before the change" in bench.review("--base", "main").json["banner"]
    script("Changed")
    assert list(statuses(bench.review("--base", merged))) == ["Merged"]


def test_a_replay_loads_nothing_that_runs_programs():
    code = "import sys, crossjudge.nodes.review.analyzers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"asyncio", "crossjudge.providers.seats.analyzer"} & set(loaded)
