import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from crossjudge.providers.evidence.probes import run_probe
from crossjudge.state.claim import Observed

TOKEN = "ghp_" + "a1" * 18


def run(argv, timeout=30, most_bytes=10_000, **options):
    probe = run_probe(argv, Path.cwd(), timeout=timeout, most_bytes=most_bytes, **options)
    return asyncio.run(probe)


def python(code, *arguments, **options):
    return run([sys.executable, "-ISc", f"import os, sys; {code}", *arguments], **options)


def test_it_runs_in_the_folder_with_no_shell_and_no_input():
    seen = python("print(os.getcwd(), sys.argv[1], repr(sys.stdin.read()))", "$HOME; ls *")
    assert seen == Observed(code=0, output=f"{Path.cwd()} $HOME; ls * ''\n")


def test_a_failing_program_gives_its_code_and_both_streams():
    seen = python("os.write(1, b'\\x1b[1mcaf\\xe9\\x1b[0m'); sys.exit('no such table')")
    assert seen == Observed(code=1, output="café\n[stderr]\nno such table\n")


def test_settings_pass_and_credentials_do_not(monkeypatch):
    passed = {"PGHOST": "db", "KUBECONFIG": "/k", "AWS_PROFILE": "staging"}
    withheld = {
        "OPENAI_API_KEY": "short",
        "GH_TOKEN": TOKEN,
        "CI_JOB_TOKEN": "j0b70k3n4567",
        "CI_REPOSITORY_URL": "https://ci:j0b70k3n4567@forge.example/a",
        "ANTHROPIC_CUSTOM_HEADERS": "x-gate: open",
        "MY_MODEL": "named by a seat",
    }
    for name, value in (passed | withheld).items():
        monkeypatch.setenv(name, value)
    seen = python("import json; print(json.dumps([*os.environ]))", key_names=["MY_MODEL"])
    assert set(json.loads(seen.output)) & {*passed, *withheld} == set(passed)


def test_a_file_in_the_folder_cannot_pass_for_a_program(monkeypatch):
    Path("lookalike").write_text("#!/bin/sh\necho ran")
    Path("lookalike").chmod(0o755)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.pathsep}{os.environ['PATH']}")
    assert "could not be started" in run(["lookalike"]).problem


def test_output_is_masked_and_then_cut():
    seen = python(f"print('x' * 90, '{TOKEN}', 'é' * 500)", most_bytes=101)
    assert seen.code == 0
    assert seen.output == "x" * 90 + " [MASKED] \n[The output was cut here, after 101 bytes.]\n"


def test_an_error_shows_after_long_output():
    seen = python("print('x' * 500); sys.exit('failed')", most_bytes=100)
    assert seen.output.endswith("after 93 bytes.]\n[stderr]\nfailed\n")


@pytest.mark.parametrize(
    ("code", "timeout", "problem"),
    [
        ("import time; time.sleep(60)", 0.1, "stopped after 0.1 seconds"),
        ("[print('y' * 999) for _ in iter(int, 1)]", 30, "printing more than"),
        ("os.kill(os.getpid(), 15)", 30, "signal 15"),
    ],
)
def test_a_program_that_does_not_finish_has_no_code(code, timeout, problem):
    seen = python(code, timeout=timeout)
    assert (seen.code, problem in seen.problem) == (None, True)
    assert len(seen.output) < 10_100


@pytest.mark.parametrize(
    "argv", [[], [""], "ls", ["no-such-program"], ["."], ["a\0"], ["true", "\ud800"], ["true", 1]]
)
def test_a_command_that_cannot_start_is_a_problem(argv):
    seen = run(argv)
    assert (seen.code, seen.output, bool(seen.problem)) == (None, "", True)
