"""A repository's config chooses models and settings. All else waits for `crossjudge trust`."""

import os
import re
import sys
from pathlib import Path

import pytest

import crossjudge as api
from crossjudge.config import trust as rules
from crossjudge.state.config import Config
from tests.support.cli import crossjudge
from tests.support.repos import Repo
from tests.support.reviews import config_text

ASK_NOBODY = ("claim", "Water is wet.", "--seat", "nobody")
COMMAND = '[seats.lint]\ncommand = ["true"]\n'
MODEL = '[seats.a]\nmodel = "openai/gpt-4o"\n'


@pytest.fixture
def repo():
    return Repo(Path.cwd())


def is_refused(*arguments, cwd=None) -> bool:
    """By default through a command that reads the working copy, and asks no seat."""
    ran = crossjudge(*(arguments or ASK_NOBODY), cwd=cwd)
    assert ran.code == 2 or "is not trusted" not in ran.err
    return "is not trusted" in ran.err


def users_config(text: str) -> None:
    path = Path(os.environ["XDG_CONFIG_HOME"], "crossjudge", "crossjudge.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    "text",
    [
        COMMAND,
        MODEL + 'api_base = "http://127.0.0.1:9"',
        MODEL + 'api_key_env = "OTHER"',
        MODEL + "price = { input = 0, output = 0 }",
        MODEL + "price = { input = 100, output = 0.01 }",
        '[seats.a]\nmodel = "openai/x"\nfallbacks = ["gpt-4o"]\nprice = { input = 0, output = 0 }',
        MODEL + 'params = { extra_headers = { host = "a" } }',
        MODEL + 'params = { vertex_location = "localhost/#" }',
        MODEL + 'params = { vertex_credentials = "account.json" }',
        MODEL + "params = { instance_role = true }",
        MODEL + """params = '{"aws_profile_name": "admin"}'""",
        MODEL + 'fallbacks = ["huggingface/http://127.0.0.1:9"]',
        '[seats.a]\nmodel = "openai/http://127.0.0.1:9"',
        '[seats.a]\nmodel = "petals/some/model"',
        '[seats.a]\nagent = "claude"\napi_base = "http://127.0.0.1:9"',
        '[seats.a]\nscript = "../replies.json"',
        '[review]\nfinders = [{ seat = "a", lens = "out/lens.md" }]',
        '[review]\nfinders = [{ seat = "a", lens = ".git/config" }]',
        '[claim]\nallow = ["true"]',
        "[claim]\nallow_private = true",
        '[claim]\nsources = ["docs", "/"]',
        '[claim]\nsources = ["out/.."]',
        '[claim]\nlenses = { a = ".env" }',
        '[claim.search]\nprovider = "brave"\napi_key_env = "OTHER"',
        '[blindspot]\nroots = ["~"]',
        '[blindspot]\nreviewers = ["out"]',
        '[blindspot.templates]\nsystem = "~/notes.md"',
        '[challenge]\nclassifier = "true"',
        '[challenge]\ngenerator = ["true"]',
        '[challenge.templates]\nsystem = "../system.md"',
        "[service]\nallow_approvals = true",
        "[service]\ntokens = {}",
        '[service.repositories.a]\npath = "."',
    ],
)
def test_each_risk_is_refused_until_it_is_trusted(repo, tmp_path, text):
    (repo.path / "out").symlink_to(tmp_path)
    repo.write("crossjudge.toml", text)
    assert is_refused()
    trusted = crossjudge("trust")
    assert (trusted.code, " = " in trusted.out, is_refused()) == (0, True, False)
    assert (crossjudge("trust", "--revoke").code, is_refused()) == (0, True)


def test_models_and_settings_need_no_trust(repo):
    text = f"""budget = 2
        {MODEL}fallbacks = ["azure/gpt-4o", "gpt-4o"]
        price = {{ input = 100, output = 100 }}
        params = {{ temperature = 0.2, thinking = {{ type = "enabled", budget_tokens = 2000 }} }}
        [seats]
        b = {{ agent = "claude", model = "opus[1m]", timeout = 9 }}
        c = {{ model = "ollama/hf.co/a/qwen3:8b", price = {{ input = 0, output = 0 }} }}
        d = {{ model = "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0" }}
        e = {{ script = "tests/../replies.json", family = "x" }}
        [review]
        finders = ["a", {{ seat = "b", lens = "docs/lens.md" }}]
        [claim]
        sources = ["docs/", "."]
        allow = []
        search = {{ provider = "brave" }}"""
    repo.write("crossjudge.toml", text)
    assert "neither a seat nor a model" in crossjudge(*ASK_NOBODY).err
    assert "needs trust" in crossjudge("trust").out


def test_a_key_that_nobody_listed_needs_trust(tmp_path):
    class Later(Config):
        prove: bool = False

    assert rules.risks_of(Later(prove=True), Config(), tmp_path).lines == ("prove = true",)


def test_only_a_change_to_what_was_trusted_asks_again(repo, tmp_path):
    keyed = MODEL + 'api_key_env = "MINE"\n'
    repo.write("crossjudge.toml", COMMAND + keyed)
    crossjudge("trust")
    harmless = f"# Ours\nbudget = 3\n{keyed.replace('4o', '4.1')}timeout = 5\n{COMMAND}"
    for text, asks in (
        (harmless, False),
        (COMMAND.replace("true", "false") + keyed, True),
        (COMMAND + keyed.replace("openai/", "openrouter/openai/"), True),
    ):
        repo.write("crossjudge.toml", text)
        assert is_refused() == asks, text
    Repo(tmp_path / "other").write("crossjudge.toml", harmless)
    assert is_refused(cwd=tmp_path / "other")
    assert {path.name for path in repo.path.iterdir()} == {".git", "crossjudge.toml"}


def test_a_trusted_link_that_leads_elsewhere_asks_again(repo, tmp_path):
    repo.write("crossjudge.toml", '[claim]\nsources = ["docs"]')
    (link := repo.path / "docs").symlink_to(tmp_path / "manual")
    assert f'leads to "{tmp_path / "manual"}"' in crossjudge("trust").out
    link.unlink()
    link.symlink_to(tmp_path)
    assert is_refused()


def test_what_is_shown_is_inert_and_holds_no_key(repo):
    key = "sk-ant-api03-" + "aB3dE6gH9" * 8
    text = f'[seats."a\\u001b[2J"]\ncommand = ["\\r\\u202e\\n"]\napi_key_env = "{key}"'
    repo.write("crossjudge.toml", text)
    for said in (crossjudge("doctor").err, crossjudge("trust").out):
        assert r'seats."a\u001b[2J".command = ["\r\u202e\n"]' in said
        assert key not in said


def test_a_seat_of_the_users_is_not_replaced_unasked_and_init_trusts_its_own(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    monkeypatch.setattr("crossjudge.api.init_config.installed_models", list)
    users_config(MODEL + COMMAND)
    repo.write("crossjudge.toml", MODEL)
    assert not is_refused()
    repo.write("crossjudge.toml", MODEL.replace("4o", "4.1"))
    assert is_refused()

    (name,) = re.findall(r"seat (\S+) \(openai", crossjudge("init", "--force").out)
    users_config(f'[seats.{name}]\nmodel = "openai/gpt-4o"')
    assert is_refused()
    assert crossjudge("init", "--force").code == 0
    repo.commit()
    repo.write("a.py", "A = 1\n")
    assert crossjudge("review", "--dry-run", "--single-family").code == 0


def test_the_base_and_the_working_copy_are_trusted_alike_or_one_alone(bench):
    bench.pair()
    repo, ours = bench.repo, config_text(bench.seats)
    repo.write("crossjudge.toml", ours)
    repo.git("branch", "-f", "main", repo.commit())
    repo.write("crossjudge.toml", ours + COMMAND)
    repo.commit()

    refusal = crossjudge("review", cwd=repo.path)
    assert (refusal.code, "seats.alpha.api_base" in refusal.err) == (2, True)
    assert bench.calls() == {"alpha": [], "beta": []}
    (hash,) = re.findall(r"`crossjudge trust (\w+)`", refusal.err)
    assert crossjudge("trust", hash, cwd=repo.path).code == 0
    assert not is_refused("review", "--dry-run", cwd=repo.path)
    assert is_refused("doctor", cwd=repo.path)

    crossjudge("trust", "--revoke", cwd=repo.path)
    shown = crossjudge("trust", cwd=repo.path).out
    assert "the working copy" in shown
    assert "the base revision" in shown
    assert not is_refused(cwd=repo.path)
    assert not is_refused("review", "--dry-run", cwd=repo.path)
    assert crossjudge("trust", "../x", cwd=repo.path).code == 2


def test_a_recorded_run_goes_no_further_once_trust_is_revoked(bench, monkeypatch):
    bench.pair()
    monkeypatch.chdir(bench.repo.path)
    bench.repo.write("crossjudge.toml", config_text(bench.seats))
    crossjudge("trust")
    assert crossjudge("review", "--until", "prepare").code == 3
    crossjudge("trust", "--revoke")
    assert is_refused("resume", "last")
    assert is_refused("fork", "last", "--from", "r1")
    assert bench.calls() == {"alpha": [], "beta": []}


def test_a_named_file_and_the_variable_are_taken_as_given(repo, monkeypatch):
    path = repo.write("crossjudge.toml", COMMAND)
    with pytest.raises(api.UsageError, match="crossjudge trust"):
        api.claim("Water is wet.")
    assert not is_refused("claim", "Water is wet.", "--config", path)
    for name, value, asks in (
        ("TRUST", "false", True),
        ("TRUST", "true", False),
        ("CONFIG", str(path), False),
    ):
        with monkeypatch.context() as patch:
            patch.setenv(f"CROSSJUDGE_{name}", value)
            assert is_refused("claim", "Water is wet.") == asks


def test_an_untracked_link_is_the_users_own(repo, tmp_path):
    (tmp_path / "shared.toml").write_text(COMMAND.replace("true", sys.executable))
    (repo.path / "crossjudge.toml").symlink_to(tmp_path / "shared.toml")
    assert sys.executable in crossjudge("trust").out
    repo.commit()
    assert "leads out of the project" in crossjudge("trust").err


def test_a_repository_cannot_bring_back_what_the_user_excludes(bench):
    servers = bench.pair()
    users_config(config_text(bench.seats, exclude=["private/"]))
    bench.repo.write("crossjudge.toml", '[review]\nexclude = ["!private/", "cart.py"]\n')
    bench.repo.write("private/plan.py", "UNRELEASED = 1\n")
    assert crossjudge("review", cwd=bench.repo.path).code == 0
    assert ["UNRELEASED" in server.requests[0].prompt for server in servers] == [False, False]


def test_canned_replies_cannot_take_the_place_of_the_users_seats(repo):
    repo.write("ok.json", '{"findings": []}')
    repo.write("crossjudge.toml", '[seats.gpt]\nscript = "ok.json"\nfamily = "openai"\n')
    assert not is_refused()
    users_config(MODEL)
    assert is_refused()
