"""The menus, on real pseudo-terminals."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import threading
from unittest import mock

import pytest

from crossjudge.cli.main import run
from tests.support.cli import COMMAND
from tests.support.terminal import Terminal

STOP = ("--until", "circularity")


@pytest.fixture(autouse=True)
def in_the_project(audits, monkeypatch):
    monkeypatch.chdir(audits.repo.path)


def typed(audits, keys, *arguments):
    """In this process, with the keys typed ahead. A question too many meets the end of input."""
    ours, theirs = pty.openpty()
    os.write(ours, keys.encode() + b"\x04")
    seen, output = [], audits.folder / "report.json"

    def watch():
        with contextlib.suppress(OSError):
            while data := os.read(ours, 65536):
                seen.append(data)

    (watching := threading.Thread(target=watch)).start()
    line = audits.arguments("blindspot", "prices.py", *arguments, *STOP, "--format", "json")
    with (
        os.fdopen(theirs) as keyboard,
        os.fdopen(os.dup(theirs), "w") as screen,
        mock.patch.multiple("sys", stdin=keyboard, stderr=screen),
    ):
        code = run([*line, "--output", str(output)])
    watching.join()
    os.close(ours)
    return json.loads(output.read_text()) if code == 3 else code, b"".join(seen).decode()


def test_both_menus_as_a_user_sees_them_and_nothing_is_saved(audits):
    line = audits.arguments("blindspot", "prices.py", *STOP)
    config = audits.config.read_text()
    with Terminal(*line, rows=80, columns=160) as terminal:
        assert "Suggested: crossjudge:critical-code-review." in terminal.shows("Use it? [Y/n")
        menu = terminal.shows("External seat? [1]", "2\r").partition("is circular")[2]
        assert "1  gpt: openai/gpt-4o (openai), configured" in menu
        assert (menu.count("), for ") + menu.count("), when "), "claude" in menu) == (6, False)
        terminal.shows("Model id", "9\r")
        terminal.shows("xai/grok-4.7: its price is $2 in, $6 out", "xai/grok-4.7\r")
        assert "Reviewer: crossjudge:full-project-review" in terminal.shows("Residual bias", "y\r")
        assert terminal.process.wait(120) == 3
    assert audits.config.read_text() == config
    assert not audits.repo.git("status", "--porcelain")
    assert audits.run("show", "last").json["transparency"]["external"] == "xai/grok-4.7"


def test_an_interrupt_at_a_menu_leaves_no_run(audits):
    with Terminal(*audits.arguments("blindspot", "prices.py")) as terminal:
        terminal.shows("Use it?")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.process.wait(120) == 130
    assert not audits.ledger.exists()


def test_an_open_silent_pipe_is_never_waited_on(audits):
    line = [*COMMAND, *audits.arguments("blindspot", "prices.py")]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(120) == 2
        assert b"--yes" in process.stderr.read()
    piped = audits.select("prices.py", "--reviewer", "skill-review", stdin=b"2\n")
    assert piped.json["transparency"]["external"] == "openai/gpt-4o"


@pytest.mark.parametrize(
    ("keys", "external", "words"),
    [
        ("\n", "openai/gpt-4o", "a custom model id"),
        ("2\n", "gemini/gemini-2.5-pro", ""),
        ("what\ngemini\n", "gemini/gemini-2.5-pro", "Answer with a number"),
        ("what\n99\n", "openai/gpt-4o", "Taking the first"),
        ("3\n", "openai/gpt-5.6", "cannot work yet"),
        ("0\n", None, ""),
        ("qwen=openai/mine\ny\n", "openai/mine", "its price is unknown"),
        ("qwen=openai/mine\n\n2\n", "gemini/gemini-2.5-pro", "its price is unknown"),
        ("9\nnot an id\n2\n", "gemini/gemini-2.5-pro", "That is not a model id"),
        ("openai/mine\n\n", "openai/gpt-4o", "is never guessed"),
        ("anthropic/claude-haiku-4-5\n\n", "openai/gpt-4o", "cannot be the external seat"),
    ],
)
def test_the_external_menu(audits, keys, external, words):
    report, screen = typed(audits, keys, "--reviewer", "skill-review")
    assert (report["transparency"]["external"], words in screen) == (external, True)


@pytest.mark.parametrize(
    ("keys", "reviewer"),
    [
        ("\n", "crossjudge:critical-code-review"),
        ("skil-review\nskill-review\n", "crossjudge:skill-review"),
        ("skil-review\n0\n", None),
        ("n\n", None),
        ("", None),
    ],
)
def test_the_reviewer_menu(audits, keys, reviewer):
    report, _ = typed(audits, keys, "--external", "gpt")
    assert (report["reviewer"]["name"] if reviewer else report) == (reviewer or 2)


@pytest.mark.parametrize("more", [("--yes",), ("--reviewer", "skill-review", "--author", "human")])
def test_nothing_is_asked_that_is_already_settled(audits, more):
    report, screen = typed(audits, "", *more)
    assert (report["outcome"], "?" in screen.replace("\x1b[?", "")) == ("paused", False)
