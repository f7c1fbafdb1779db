"""Which key goes where, and that none comes back."""

import json
from pathlib import Path

import pytest

from crossjudge.providers.seats.litellm.target import not_ready
from crossjudge.state.seats import SeatSettings
from tests.support.models import FORMATS, VERTEX_TOKEN, Answer, ModelServer
from tests.support.wire_calls import READ_FILE, ask, failure_of

KEY = "plain-looking-value-42"
AMBIENT = (
    "OPENAI_API_KEY OPENAI_ORGANIZATION OPENAI_ORG_ID OPENAI_PROJECT_ID OPENAI_ADMIN_KEY"
    " ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_API_KEY"
    " AZURE_API_KEY AZURE_OPENAI_API_KEY AZURE_AD_TOKEN AZURE_OPENAI_AD_TOKEN OLLAMA_API_KEY"
    " AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK"
)
KEYED = [format for format in FORMATS if format != "vertex"]


@pytest.fixture
def server():
    with ModelServer(lambda _: "Fine.") as server:
        yield server


@pytest.fixture
def ambient(monkeypatch):
    for name in AMBIENT.split():
        monkeypatch.setenv(name, f"ambient-{name}")
    monkeypatch.setenv("SEAT_VALUE", KEY)


def everything(request):
    return json.dumps([request.path, request.headers, request.body])


def readiness(model, **settings):
    return not_ready(SeatSettings(model=model, **settings), model)


def write(path, text):
    file = Path.home() / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.mark.parametrize("format", FORMATS)
def test_a_custom_endpoint_gets_nothing_ambient(server, ambient, format):
    ask(server.seat(format))
    assert "ambient" not in everything(server.requests[0])
    assert "AWS4" not in everything(server.requests[0])


@pytest.mark.parametrize("format", KEYED)
def test_a_custom_endpoint_gets_the_key_that_its_seat_names(server, ambient, format):
    ask(server.seat(format, api_key_env="SEAT_VALUE", params={"extra_headers": {"X-Team": "a"}}))
    (request,) = server.requests
    assert KEY in json.dumps(request.headers)
    assert request.headers["x-team"] == "a"
    assert "ambient" not in everything(request)


@pytest.mark.parametrize(
    ("model", "base", "key"),
    [
        ("gpt-4o", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        ("gpt-5-codex", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        ("claude-opus-4-5", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
        ("claude-opus-4-5", "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"),
        ("gemini/gemini-2.5-pro", "GEMINI_API_BASE", "GOOGLE_API_KEY"),
        ("openrouter/qwen/qwen3-coder", "OPENROUTER_API_BASE", "OPENROUTER_API_KEY"),
        ("azure/prod", "AZURE_API_BASE", "AZURE_API_KEY"),
        ("azure/prod", "AZURE_API_BASE", "AZURE_AD_TOKEN"),
        (
            "bedrock/amazon.nova-pro-v1:0",
            "AWS_BEDROCK_RUNTIME_ENDPOINT",
            "AWS_BEARER_TOKEN_BEDROCK",
        ),
    ],
)
def test_a_providers_own_endpoint_gets_its_usual_key(server, monkeypatch, model, base, key):
    monkeypatch.setenv(base, server.url)
    monkeypatch.setenv(key, KEY)
    assert ask({"model": model}).text == "Fine."
    assert KEY in json.dumps(server.requests[0].headers)


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("/", "/openai/deployments/gpt-4o/chat/completions?api-version=2024-10-21"),
        ("/openai/deployments/d", "/openai/deployments/d/chat/completions?api-version=2024-10-21"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
    ],
)
def test_azure_endpoints_in_their_usual_forms(server, suffix, path):
    ask(server.seat("azure", api_base=server.url + suffix, params={"api_version": "2024-10-21"}))
    assert server.requests[0].path == path


def test_bedrock_signs_with_the_profile_that_the_seat_names(server, ambient):
    write(".aws/credentials", "[work]\naws_access_key_id = NAMED\naws_secret_access_key = s\n")
    ask(server.seat("bedrock", params={"aws_profile_name": "work", "aws_region_name": "eu-west-1"}))
    assert "Credential=NAMED/" in server.requests[0].headers["authorization"]
    assert "ambient" not in everything(server.requests[0])


def test_vertex_takes_credentials_from_the_named_variable_and_masks_its_token(server, monkeypatch):
    monkeypatch.setenv("SEAT_VALUE", Path(server.service_account).read_text())
    server.respond = lambda request: request.headers["authorization"]
    seat = server.seat("vertex", api_key_env="SEAT_VALUE") | {"params": {}}
    assert VERTEX_TOKEN not in ask(seat).text
    assert server.requests[0].headers["authorization"] == f"Bearer {VERTEX_TOKEN}"


def test_a_fallback_shares_the_seats_endpoint_only_on_its_route(server, ambient, monkeypatch):
    params = {"temperature": 0.5, "extra_body": {"provider": {"sort": "price"}}}
    seat = server.seat("openrouter", api_key_env="SEAT_VALUE", params=params)
    with ModelServer(lambda _: "Fine.") as other:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", other.url)
        ask(seat, model="openrouter/anthropic/claude-opus-4.5")
        ask(seat, model="anthropic/claude-opus-4-5")
    (same,), (different,) = server.requests, other.requests
    assert KEY in same.headers["authorization"]
    assert same.body["provider"] == {"sort": "price"}
    assert different.headers["x-api-key"] == "ambient-ANTHROPIC_API_KEY"
    assert different.body["temperature"] == 0.5
    assert "price" not in everything(different)


@pytest.mark.parametrize("format", KEYED)
def test_an_echoed_key_is_masked(server, ambient, format):
    seat = server.seat(format, api_key_env="SEAT_VALUE")
    shaped = "AIza" + "Sy1x" * 8 + "abc"
    for said in (f"Bad key {KEY} at /v1?key={shaped}", "x" * 275 + f" {KEY} and more"):
        server.respond = lambda _, said=said: Answer(said, status=401)
        failure = failure_of(seat)
        assert "plain-look" not in failure.message
        assert shaped not in failure.message
        assert "SEAT_VALUE" in failure.cure
    calls = [("read_file", {"path": KEY})]
    server.respond = lambda _: Answer(f"{KEY} {shaped}", tool_calls=calls, reasoning=KEY, model=KEY)
    reply = ask(seat, tools=[READ_FILE])
    assert KEY not in reply.model_dump_json()
    assert shaped in reply.text


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("gpt-5", "OPENAI_API_KEY"),
        ("openai/anything", "OPENAI_API_KEY"),
        ("claude-opus-4-5", "ANTHROPIC_API_KEY"),
        ("claude-opus-99", "ANTHROPIC_API_KEY"),
        ("gemini/gemini-2.5-pro", "GEMINI_API_KEY"),
        ("openrouter/openai/gpt-5", "OPENROUTER_API_KEY"),
        ("mistral/mistral-large-latest", "MISTRAL_API_KEY"),
        ("deepseek/deepseek-chat", "DEEPSEEK_API_KEY"),
        ("xai/grok-4", "XAI_API_KEY"),
        ("groq/llama-3.3-70b-versatile", "GROQ_API_KEY"),
        ("together_ai/x/y", "TOGETHER_API_KEY"),
        ("bedrock/amazon.nova-pro-v1:0", "AWS_BEARER_TOKEN_BEDROCK"),
    ],
)
def test_a_missing_key_is_named(monkeypatch, model, variable):
    assert variable in readiness(model).cure
    monkeypatch.setenv(variable, KEY)
    assert readiness(model) is None


@pytest.mark.parametrize("value", [None, "", " ", f"{KEY}\n", f"{KEY}\r", f"“{KEY}”"])
def test_an_unusable_named_key_stops_the_call(server, monkeypatch, value):
    if value is not None:
        monkeypatch.setenv("SEAT_VALUE", value)
    failure = failure_of(server.seat(api_key_env="SEAT_VALUE"))
    assert failure.code == "not_ready"
    assert "SEAT_VALUE" in failure.cure
    assert KEY not in failure.message
    assert server.requests == []


def test_a_key_pasted_in_place_of_a_name_is_not_repeated():
    assert KEY not in readiness("gpt-5", api_key_env=KEY).model_dump_json()


def test_what_needs_no_key_or_is_unknown_is_left_to_the_call():
    assert readiness("ollama/x") is None
    assert readiness("newcomer/x") is None
    assert readiness("openai/x", api_base="http://127.0.0.1:1/v1") is None
    assert "http://" in readiness("openai/x", api_base="127.0.0.1:1/v1").cure


def test_azure_needs_a_key_and_an_endpoint(monkeypatch):
    assert "AZURE_API_KEY" in readiness("azure/prod").cure
    monkeypatch.setenv("AZURE_API_KEY", KEY)
    assert "AZURE_API_BASE" in readiness("azure/prod").cure


def test_bedrock_is_ready_with_a_profile_or_by_opting_into_the_instance_role(monkeypatch):
    model = "bedrock/amazon.nova-pro-v1:0"
    write(".aws/config", "[default]\nregion = eu-west-1\n[profile sso]\nsso_session = work\n")
    write(".aws/credentials", "not a config file")
    assert "instance_role" in readiness(model).cure
    assert readiness(model, params={"instance_role": True}) is None
    assert "'absent'" in readiness(model, params={"aws_profile_name": "absent"}).message
    monkeypatch.setenv("AWS_PROFILE", "sso")
    assert readiness(model) is None


def test_vertex_is_ready_with_a_login_but_never_lends_it_to_a_custom_endpoint(monkeypatch):
    model = "vertex_ai/gemini-2.5-pro"
    assert "instance_role" in readiness(model).cure
    assert "gemini/" in readiness("gemini-2.5-pro").cure
    assert readiness(model, params={"instance_role": True}) is None
    write(".config/gcloud/application_default_credentials.json", "{}")
    assert readiness(model) is None
    assert "vertex_credentials" in readiness(model, api_base="http://127.0.0.1:1").cure
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "missing.json")
    assert "names no file" in readiness(model).message
