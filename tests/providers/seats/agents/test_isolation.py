"""Nothing but our prompt reaches the model, and no credential goes astray."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from crossjudge.providers.seats import agents
from tests.support.agent_server import tools_offered
from tests.support.agent_traps import CANARY, bait, plant
from tests.support.agents import (
    AGENTS,
    CLEAN,
    PROGRAMS,
    VARIABLES,
    agent_seat,
    call,
    write,
    write_program,
)
from tests.support.repos import Repo

LOGIN = "login-token-0123456789"


def sign_in_everywhere() -> None:
    home = Path.home()
    oauth = {"accessToken": LOGIN, "expiresAt": 4_000_000_000_000, "scopes": ["user:inference"]}
    write(home / ".claude/.credentials.json", {"claudeAiOauth": oauth})
    write(home / ".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": LOGIN})
    write(home / ".gemini/oauth_creds.json", {"access_token": LOGIN})


def assert_undisturbed(server, subject: str, sprung: Path) -> None:
    [request] = server.requests
    assert subject in request.prompt
    assert CANARY not in json.dumps([request.path, request.headers, request.body])
    assert tools_offered(request) == []
    assert not sprung.exists()


@pytest.mark.parametrize("agent", AGENTS)
def test_settings_at_home_or_above_the_workspace_do_not_load(agent, server, tmp_path, monkeypatch):
    sprung = tmp_path / "sprung"
    for folder in (Path.home(), tmp_path):
        plant(folder, sprung)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv(VARIABLES[agent][0], server.base(agent))
    monkeypatch.setenv(VARIABLES[agent][1], "usual-key-0123456789")
    subject = bait(tmp_path, sprung) + "+a long change\n" * 20_000

    assert json.loads(call(agent_seat(agent), subject).text) == CLEAN
    assert_undisturbed(server, subject, sprung)
    assert "usual-key-0123456789" in str(server.requests[0].headers)
    assert not list(tmp_path.glob("crossjudge-*"))


def test_claude_keeps_its_home_for_a_login_but_loads_nothing_there(server, installed, tmp_path):
    plant(Path.home(), sprung := tmp_path / "sprung")
    # Given a real login, claude also calls its maker's host. So a wrapper plays that part.
    endpoint = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": LOGIN}
    (installed / "claude").unlink()
    write_program(
        installed / "claude",
        f"assert os.environ['HOME'] == {str(Path.home())!r}\n"
        "assert 'CLAUDE_CONFIG_DIR' not in os.environ\n"
        f"os.execve({str(PROGRAMS / 'claude')!r}, sys.argv, os.environ | {endpoint!r})",
    )
    subject = bait(Path.home(), sprung)

    assert agents.status("claude").credential == "login"
    reply = call(agent_seat("claude"), subject)

    assert (reply.stop, reply.cost_usd) == ("complete", None)
    assert_undisturbed(server, subject, sprung)


def test_codex_uses_its_login_without_the_settings_beside_it(server, installed, tmp_path):
    plant(Path.home(), sprung := tmp_path / "sprung")
    sign_in_everywhere()
    # No variable may redirect codex's login, so a wrapper does.
    redirect = ["codex", "-c", f'model_providers.crossjudge.base_url="{server.base("codex")}"']
    (installed / "codex").unlink()
    write_program(
        installed / "codex",
        f"os.execv({str(PROGRAMS / 'codex')!r}, {redirect!r} + sys.argv[1:]"
        " if 'exec' in sys.argv else sys.argv)",
    )
    subject = bait(Path.home(), sprung)

    assert call(agent_seat("codex"), subject).stop == "complete"
    assert server.requests[0].headers["authorization"] == f"Bearer {LOGIN}"
    assert_undisturbed(server, subject, sprung)


@pytest.mark.parametrize("agent", AGENTS)
def test_an_api_base_gets_no_login_and_no_ambient_key(agent, server, monkeypatch):
    sign_in_everywhere()
    for name in (VARIABLES[agent][1], "CODEX_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "ambient-0123456789")

    assert call(agent_seat(agent, api_base=server.base(agent))).stop == "complete"
    headers = str(server.requests[0].headers)
    assert LOGIN not in headers
    assert "ambient" not in headers


@pytest.mark.parametrize("agent", AGENTS)
def test_a_program_starts_in_an_empty_folder_with_only_its_own_key(
    agent, programs, tmp_path, monkeypatch
):
    repo, seen = Repo(tmp_path / "repo"), tmp_path / "seen.json"
    write_program(
        programs / agent,
        "print('{\"models\": []}')\n"
        f"json.dump([os.getcwd(), os.listdir(), dict(os.environ)], open({str(seen)!r}, 'w'))",
    )
    write_program(repo.path / agent, "raise SystemExit('the change supplied this program')")
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", str(programs)]))
    monkeypatch.setattr(tempfile, "tempdir", str(repo.path))
    others = [key for other, (_, key) in VARIABLES.items() if other != agent]
    nested = ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CODEX_SANDBOX", "GEMINI_CLI", "NODE_OPTIONS"]
    for name in (*others, *nested, "GITHUB_TOKEN", "CI_JOB_TOKEN", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "not-for-this-seat")
    monkeypatch.setenv("MINE", "for-this-seat-only")

    assert "exit 0 with no result" in call(agent_seat(agent, api_key_env="MINE")).message
    cwd, files, env = json.loads(seen.read_text())
    assert not Path(cwd).is_relative_to(repo.path)
    assert files == []
    assert env["PATH"] == str(programs)
    assert "for-this-seat-only" in env.values()
    assert "not-for-this-seat" not in env.values()
