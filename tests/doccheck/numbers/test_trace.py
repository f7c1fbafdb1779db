"""The command, the allow file and the Python API."""

from pathlib import Path

import pytest

from crossjudge.doccheck.numbers.trace import trace
from tests.support.cli import crossjudge, crossjudge_process

TRACE = ("trace", "report.md", "--data", "a.json")


@pytest.fixture(autouse=True)
def files(isolated):
    Path("report.md").write_text("Recall is 61%.\n\nIt takes 0.4s, which is twice as long.\n")
    Path("a.json").write_text('{"recall": 0.612}')
    Path("b.csv").write_text("run,seconds\nash,0.41\n")


def test_a_failure_names_the_number_its_line_and_the_nearest_value():
    ran = crossjudge_process(*TRACE, "--no-color")
    assert ran.code == 1
    for expected in ("FAILED", "line 3", "It takes 0.4s", "0.612 (a.json: recall)", "Blind spot"):
        assert expected in ran.out


def test_the_json_is_the_python_result():
    ran = crossjudge(*TRACE, "b.csv", "--format", "json")
    assert ran.code == 0
    assert ran.json == trace("report.md", ["a.json", "b.csv"]).model_dump()
    assert ran.json["numbers"][1] == {
        "text": "0.4",
        "line": 3,
        "status": "supported",
        "source": "b.csv: [line 2](ash).seconds",
        "nearest": [],
    }
    assert "Blind spot" in ran.err


def test_markdown_goes_to_a_file_and_verbose_lists_sources():
    ran = crossjudge(*TRACE, "--data", "b.csv", "-v", "--format", "markdown", "-o", "out.md")
    assert (ran.code, ran.out) == (0, "")
    assert "| 1 | 61% | supported | a.json: recall |" in Path("out.md").read_text()


def test_words_fail_only_when_strict_and_can_be_hidden():
    assert crossjudge(*TRACE, "b.csv", "--strict").code == 1
    assert "twice" not in crossjudge(*TRACE, "b.csv", "--no-vague").out


@pytest.mark.parametrize(("format", "name"), [("json", "old.json"), ("text", "old.txt")])
def test_an_earlier_result_does_not_vouch_for_the_document(format, name):
    Path("b.csv").unlink()
    assert crossjudge(*TRACE, "--format", format, "-o", name).code == 1
    ran = crossjudge("trace", "report.md", "--data", ".")
    assert (ran.code, f"{name}: crossjudge wrote it" in ran.out) == (1, True)


def test_a_command_prints_evidence():
    assert crossjudge(*TRACE, "--derive", "echo took 0.38").code == 0
    assert crossjudge(*TRACE, "--derive", "echo took 0.38 >&2").code == 1


def test_a_command_has_a_time_limit(monkeypatch):
    monkeypatch.setattr("crossjudge.doccheck.numbers.trace.DERIVE_SECONDS", 0.1)
    ran = crossjudge(*TRACE, "--derive", "echo 0.4; sleep 30")
    assert (ran.code, "stopped after 0.1 seconds" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("trace", "report.md"), "no evidence"),
        (("trace", "report.md", "--data", "report.md"), "never evidence"),
        (("trace", "gone.md", "--data", "a.json"), "gone.md"),
        (("trace", "--data", "a.json", "b.csv", "report.md"), "second document"),
        ((*TRACE, "gone.json"), "gone.json"),
        ((*TRACE, "--allow", "gone.txt"), "gone.txt"),
        ((*TRACE, "--derive", "echo 0.4; exit 3"), "exit code 3"),
    ],
)
def test_bad_input_exits_2(arguments, said):
    ran = crossjudge(*arguments)
    assert (ran.code, ran.out) == (2, "")
    assert said in ran.err


@pytest.mark.parametrize(
    ("lines", "code", "warnings"),
    [
        ("# Why\nreport.md 0.4 by stopwatch # once", 0, []),
        ('*.md 0.4s by stopwatch\n*.md "twice" a figure of speech', 0, []),
        ("0.4 by stopwatch", 0, ["allow_without_glob"]),
        ("other.md 0.4 by stopwatch", 1, []),
        ("report.md 0.40 by stopwatch", 1, ["unused_allowance"]),
    ],
)
@pytest.mark.parametrize("name", ["crossjudge-allow.txt", "doubleblind-allow.txt"])
def test_the_allow_file_exempts_and_is_never_evidence(name, lines, code, warnings):
    Path(name).write_text(lines)
    Path("b.csv").unlink()
    ran = crossjudge("trace", "report.md", "--data", ".", "--format", "json")
    assert (ran.code, [c for c in ran.codes if c != "unread_data"]) == (code, warnings)
    assert ran.json["numbers"][1]["status"] == ("unsupported" if code else "allowed")


@pytest.mark.parametrize("line", ["0.4", "report.md 0.4 # because", "report.md because"])
def test_an_allowance_needs_a_number_and_a_reason(line):
    Path("allow.txt").write_text(f"\n{line}")
    ran = crossjudge(*TRACE, "--allow", "allow.txt")
    assert ran.code == 2
    assert "allow.txt:2" in ran.err
