"""The command line with a PostgreSQL URL for its ledger."""

import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.ledger.lookup import without_password
from crossjudge.state.errors import UsageError
from tests.support.cli import crossjudge
from tests.support.postgres import PASSWORD

pytestmark = pytest.mark.xdist_group("postgres")


def run(ledger, *arguments, code=0):
    ran = crossjudge(*arguments, "--ledger", ledger)
    assert ran.code == code, ran.err
    assert PASSWORD not in ran.out + ran.err
    return ran


def test_a_run_goes_to_postgres_and_back_byte_for_byte(postgres_url, tmp_path):
    file, report = tmp_path / "run.jsonl", run("first.db", "demo", "--format", "json")
    exported = run("first.db", "export", "last").out
    file.write_text(exported)
    for ledger in (postgres_url, postgres_url, "second.db"):
        run(ledger, "import", file)
        run(ledger, "verify", report.json["run"], "--head", report.json["head"])
        assert run(ledger, "show", "--format", "json").out == report.out
        run(ledger, "export", "last", "--output", file)
        assert file.read_bytes() == exported.encode()


def test_every_log_command_works_and_none_repeats_the_password(postgres_url, tmp_path):
    url = postgres_url
    assert "--ledger postgresql://judge@127.0.0.1" in run(url, "demo").out
    report = run(url, "show", "--format", "json")
    first = report.json["run"]
    assert run(url, "replay", first[:6], "--format", "json").out == report.out
    paused = run(url, "fork", first, "--from", "r1", "--until", "r1", "--format", "json", code=3)
    second = run(url, "resume", "last", "--format", "json", code=1).json["run"]
    assert second == paused.json["run"]
    for arguments in (
        ["runs"],
        ["inspect", first, "--after", "r1"],
        ["inspect", first, "--step", "r2"],
        ["compare", first, second],
        ["walk", first],
        ["stats"],
        ["verify", second],
        ["export", second],
        ["prune", "--keep", 1, "--dry-run"],
    ):
        assert run(url, *arguments).out, arguments
    run(url, "prune", "--keep", 1)
    assert "has no run" in run(url, "show", first, code=2).err
    run(url, "verify", second)
    assert not list(tmp_path.cwd().iterdir())


def test_the_url_and_the_password_may_come_from_the_environment(postgres_url, monkeypatch):
    monkeypatch.setenv("CROSSJUDGE_LEDGER", without_password(postgres_url))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    made = crossjudge("demo", "--format", "json")
    assert run(postgres_url, "show", "--format", "json").out == made.out


@pytest.mark.parametrize("command", [["runs"], ["demo"], ["worker"], ["serve", "--port", 0]])
def test_a_url_that_does_not_work_is_explained_without_its_password(cluster, command):
    good = cluster.url("ledger")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        causes = {
            good.replace(PASSWORD, f"{PASSWORD}x"): "authentication failed",
            good.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}x": "authentication failed",
            cluster.url("absent"): "does not exist",
            good.replace(f":{cluster.port}/", f":{unused.getsockname()[1]}/"): "cannot be used",
            good.replace(PASSWORD, f"a@{PASSWORD}"): "not a valid",
            good.replace(PASSWORD, f"a/{PASSWORD}"): "not a valid",
            good.replace(PASSWORD, f"%zz{PASSWORD}"): "not a valid",
            f"{good}?{PASSWORD}": "not a valid",
            f"host=127.0.0.1 port={cluster.port} password={PASSWORD}": "not a valid",
            good.replace("postgresql:", "postgresql+psycopg:"): "not supported",
        }
        for url, cause in causes.items():
            assert cause in run(url, *command, code=2).err


@given(st.text("a:@/?&=%#,[] 5"), st.text("a:@/?&=%#,[] 5"))
def test_no_password_is_shown_however_badly_it_is_quoted(before, after):
    try:
        shown = without_password(f"postgresql://judge:{before}{PASSWORD}{after}@db:5432/ledger")
    except UsageError as error:
        shown = str(error)
    assert PASSWORD not in shown
