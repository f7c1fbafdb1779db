"""Every fault is one request, one code and one short line with a cure."""

import asyncio
import json
import socket
import time
from email.utils import formatdate

import pytest

from tests.support.models import FORMATS, Answer, ModelServer
from tests.support.wire_calls import (
    FINDINGS,
    READ_FILE,
    ask,
    complete,
    conversation,
    failure_of,
    seat_of,
)

every_format = pytest.mark.parametrize("format", FORMATS)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def failing(server, answer, format="openai", options=None, **settings):
    server.respond = lambda _: answer
    before = len(server.requests)
    failure = failure_of(server.seat(format, **settings), **(options or {"schema": FINDINGS}))
    assert len(server.requests) == before + 1
    return failure


@every_format
def test_each_status_has_its_code(server, format):
    codes = {400: "bad_request", 401: "auth", 402: "quota", 403: "auth", 404: "not_found"}
    codes |= {408: "timeout", 413: "context", 422: "bad_request", 429: "rate_limit"}
    codes |= {500: "server", 503: "server", 529: "server"}
    for status, code in codes.items():
        failure = failing(server, Answer("It went\nwrong.", status=status), format)
        assert (failure.code, failure.message) == (code, f"HTTP {status}: It went wrong.")
        assert failure.cure


@every_format
def test_a_garbled_success_is_a_server_fault(server, format):
    for raw in (b"", b"<html>Sign in</html>", b'{"choices": [{"mess', b"{}", b"[]", b"\xff\xfe"):
        assert failing(server, Answer(raw=raw), format).code == "server"


@every_format
def test_a_dropped_connection_is_not_sent_again(server, format):
    assert failing(server, Answer(disconnect=True), format).code == "connection"


@pytest.mark.parametrize("format", ["openai", "anthropic", "ollama"])
def test_a_refused_connection_names_the_endpoint(server, format):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        failure = failure_of(server.seat(format, api_base=f"http://{address}"))
    assert failure.code == "connection"
    assert address in failure.message
    assert "api_base" in failure.cure


@pytest.mark.parametrize("format", ["openai", "responses", "anthropic", "bedrock"])
@pytest.mark.parametrize(
    "answer", [Answer(hang=True), Answer("x", drip=True)], ids=["hang", "drip"]
)
def test_the_time_limit_covers_the_whole_call(server, format, answer):
    server.respond = lambda _: answer
    failure = failure_of(server.seat(format, timeout=0.3))
    assert (failure.code, failure.cure) == ("timeout", "Raise the seat's timeout.")
    assert len(server.requests) <= 1


def test_a_cancelled_call_is_cancelled_and_the_next_one_works(server):
    async def cancel():
        seat = seat_of(server.seat("anthropic"))
        call = asyncio.create_task(complete(seat, seat.model, conversation()))
        while not server.requests and not call.done():
            await asyncio.sleep(0.01)
        call.cancel()
        await call

    server.respond = lambda _: Answer(hang=True)
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    server.respond = lambda _: "Fine."
    assert ask(server.seat("anthropic")).text == "Fine."


@pytest.mark.parametrize("format", ["openai", "anthropic"])
def test_a_redirect_is_not_followed(server, format):
    with ModelServer() as elsewhere:
        moved = Answer(status=307, headers={"location": f"{elsewhere.url}/v1/messages"})
        assert "api_base" in failing(server, moved, format).cure
    assert elsewhere.requests == []


@every_format
def test_retry_after_is_read_in_every_format(server, format):
    assert (
        failing(server, Answer(status=429, headers={"Retry-After": "5"}), format).retry_after == 5
    )


def test_retry_after_in_other_forms(server):
    def wait(content="", status=429, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return failing(server, Answer(content, status=status, headers=named)).retry_after

    assert wait(retry_after_ms="1500", retry_after="2") == 1.5
    assert wait(status=503, retry_after="3") == 3
    assert 3000 < wait(retry_after=formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert wait(retry_after=formatdate(0, usegmt=True)) == 0
    assert wait({"error": {"message": "Slow down", "details": [{"retryDelay": "7s"}]}}) == 7
    assert [wait(retry_after=value) for value in ("soon", "nan", "inf")] == [None] * 3


@pytest.mark.parametrize(
    ("format", "status", "said", "code"),
    [
        ("openai", 429, {"error": {"message": "x", "code": "insufficient_quota"}}, "quota"),
        ("anthropic", 400, "Your credit balance is too low to access the API.", "quota"),
        ("gemini", 429, "You exceeded your current quota, check your billing.", "rate_limit"),
        ("gemini", 400, "API key not valid. Please pass a valid API key.", "auth"),
        ("bedrock", 400, "The provided model identifier is invalid.", "not_found"),
        ("openai", 400, "This model's maximum context length is 8192 tokens.", "context"),
        ("anthropic", 400, "prompt is too long: 250000 tokens > 200000 maximum", "context"),
        ("gemini", 400, "The input token count (9) exceeds the maximum allowed", "context"),
        ("bedrock", 400, "Input is too long for requested model.", "context"),
        ("ollama", 400, "the input length exceeds the context length", "context"),
        ("compatible", 400, "'response_format' is unavailable now", "schema_refused"),
        ("anthropic", 400, "output_format: Extra inputs are not permitted", "schema_refused"),
        ("bedrock", 400, "This model doesn't support the outputConfig field.", "schema_refused"),
        ("azure", 400, "The prompt triggered the content management policy.", "filter"),
    ],
)
def test_what_providers_say(server, format, status, said, code):
    assert failing(server, Answer(said, status=status), format).code == code


@pytest.mark.parametrize(
    ("format", "status", "said"),
    [
        ("ollama", 400, "registry.ollama.ai/library/gemma3:1b does not support tools"),
        ("openrouter", 404, "No endpoints found that support tool use."),
        ("compatible", 400, '"auto" tool choice requires --enable-auto-tool-choice'),
        ("compatible", 500, "tools param requires --jinja flag"),
    ],
)
def test_refused_tools(server, format, status, said):
    failure = failing(server, Answer(said, status=status), format, {"tools": [READ_FILE]})
    assert failure.code == "tools_refused"


@pytest.mark.parametrize(
    ("said", "setting"),
    [
        ("Unsupported value: 'temperature' does not support 0.2", "params.temperature"),
        ("max_tokens: 2000 > 1024, the maximum allowed", "max_tokens"),
    ],
)
def test_a_refused_setting_is_named(server, said, setting):
    failure = failing(server, Answer(said, status=400), params={"temperature": 0.2, "seed": 1})
    assert (failure.code, failure.cure) == ("bad_request", f"Change the seat's {setting}.")


def test_a_setting_that_litellm_refuses_is_named_and_nothing_is_sent(server):
    failure = failure_of(server.seat(model="openai/gpt-5", params={"temperature": 0}))
    assert (failure.code, failure.cure) == ("bad_request", "Change the seat's params.temperature.")
    assert "litellm" not in failure.message.lower()
    assert server.requests == []


def test_a_model_without_a_provider_is_told_to_name_one(server):
    failure = failure_of(server.seat(model="my-model"))
    assert failure.code == "not_ready"
    assert "openai/" in failure.cure


def test_an_error_inside_a_success(server):
    body = json.dumps({"error": {"code": 429, "message": "Slow down"}}).encode()
    assert failing(server, Answer(raw=body), "openrouter").code == "rate_limit"


def test_a_long_error_page_becomes_one_short_line(server):
    page = b"<html>\x1b[2J<h1>Bad gateway</h1>\n" + b"word " * 5000
    message = failing(server, Answer(status=502, raw=page)).message
    assert "Bad gateway" in message
    assert len(message) <= 300
    assert message.isprintable()
