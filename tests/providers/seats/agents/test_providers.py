"""A seat goes where its program would go, or nowhere."""

from pathlib import Path

import pytest

from crossjudge.providers.seats import agents
from tests.support.agent_server import AgentServer
from tests.support.agents import CLEAN, VARIABLES, agent_seat, write
from tests.support.cli import crossjudge

KEY = "a-key-0123456789"
# Each cloud's variable for its endpoint, and what else it needs.
CLOUDS = {
    "MANTLE": ("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", {"AWS_REGION": "us-east-1"}),
    "ANTHROPIC_AWS": (
        "ANTHROPIC_AWS_BASE_URL",
        {"AWS_REGION": "us-east-1", "ANTHROPIC_AWS_WORKSPACE_ID": "wrkspc_1"},
    ),
    "ANTHROPIC_GOOGLE_CLOUD": (
        "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
        {"ANTHROPIC_GOOGLE_CLOUD_PROJECT": "p", "ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID": "wrkspc_1"},
    ),
    "FOUNDRY": ("ANTHROPIC_FOUNDRY_BASE_URL", {"ANTHROPIC_FOUNDRY_API_KEY": "foundry-0123456789"}),
}


@pytest.fixture
def company(server, monkeypatch):
    """`server` stands for the vendors, and each program has a key for it."""
    monkeypatch.setenv("HTTP_PROXY", server.url)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for agent, (url, key) in VARIABLES.items():
        monkeypatch.setenv(url, server.base(agent))
        monkeypatch.setenv(key, KEY)
    with AgentServer(lambda _: CLEAN) as company:
        yield company
    assert not server.requests


def review(agent: str, folder: Path):
    diff = b"--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+total = 1\n"
    return crossjudge(
        "review", "--diff", "-", "--seat", agent, "--single-family", stdin=diff, cwd=folder
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cloud", "true", "in_file"),
    [
        ("MANTLE", "1", False),
        ("ANTHROPIC_AWS", "TRUE", False),
        ("ANTHROPIC_GOOGLE_CLOUD", " on ", False),
        ("FOUNDRY", "yes", False),
        ("FOUNDRY", 1, True),
    ],
)
def test_claude_goes_to_the_chosen_cloud(cloud, true, in_file, company, monkeypatch, tmp_path):
    url, needs = CLOUDS[cloud]
    switches = {f"CLAUDE_CODE_USE_{cloud}": true, f"CLAUDE_CODE_SKIP_{cloud}_AUTH": "1"}
    env = needs | switches | {url: company.url}
    if in_file:
        write(Path.home() / ".claude/settings.json", {"env": env})
    else:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
    ran = review("claude", tmp_path)
    assert (ran.code, len(company.requests)) == (0, 1), ran.err


@pytest.mark.slow
def test_codex_goes_to_the_provider_of_its_config(company, monkeypatch, tmp_path):
    provider = f'[model_providers.ours]\nbase_url = "{company.base("codex")}"\nenv_key = "OURS"\n'
    write(Path.home() / ".codex/config.toml", f'model_provider = "ours"\n{provider}')
    monkeypatch.setenv("OURS", "ours-0123456789")
    ran = review("codex", tmp_path)
    assert (ran.code, len(company.requests)) == (0, 1), ran.err
    assert "ours-0123456789" in str(company.requests[0].headers)


@pytest.mark.parametrize(
    ("agent", "setting", "value", "named"),
    [
        ("claude", "CLAUDE_CODE_USE_NEW_CLOUD", "yes", "CLAUDE_CODE_USE_NEW_CLOUD"),
        ("claude", ".claude/settings.json", {"env": {"CLAUDE_CODE_USE_GATEWAY": 1}}, "GATEWAY"),
        ("claude", ".claude/settings.json", "{", "settings.json"),
        ("codex", ".codex/config.toml", 'model_provider = "amazon-bedrock"', "model_provider"),
        ("codex", ".codex/config.toml", "model_provider =", "config.toml"),
        ("gemini", "GOOGLE_GENAI_USE_ENTERPRISE", "true", "GOOGLE_GENAI_USE_ENTERPRISE"),
        ("gemini", ".gemini/settings.json", {"selectedType": "cloud-shell"}, "cloud-shell"),
    ],
)
def test_an_unknown_switch_refuses_the_seat(
    agent, setting, value, named, company, monkeypatch, tmp_path
):
    if "/" in setting:
        write(Path.home() / setting, value)
    else:
        monkeypatch.setenv(setting, value)
    ran = review(agent, tmp_path)
    assert (ran.code in (2, 3), named in ran.out + ran.err) == (True, True), ran.err


def test_only_a_providers_switch_that_is_on_counts(company, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1")
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "0")
    assert agents.status("claude").key == KEY


def test_a_seats_own_key_does_not_take_it_past_a_switch(company, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_MANTLE", "1")
    keyed, backend = {"api_key_env": "ANTHROPIC_API_KEY"}, agents.AgentBackend()
    assert "api_base" in backend.not_ready(agent_seat("claude", **keyed)).cure
    assert backend.not_ready(agent_seat("claude", api_base=company.url, **keyed)) is None
