import asyncio

import pytest
from langchain_core.messages import HumanMessage

from crossjudge.providers.seats import SeatRequest, backend_for
from crossjudge.providers.seats.litellm.catalog import is_grounded
from crossjudge.providers.seats.litellm.reply import cited_urls
from crossjudge.state.calls import Reply, Signature
from crossjudge.state.seats import Seat
from crossjudge.text.families import infer_family
from tests.support.models import Answer, ModelServer

VERDICT = Signature(name="evidence", description="", parameters={"type": "object"})
URLS = ["https://docs.example/a", "https://docs.example/b"]


def seat_of(**settings):
    return Seat(name="judge", family="x", context_tokens=9000, max_tokens=100, **settings)


def ask(format, domains):
    with ModelServer(lambda _: Answer("{}", citations=URLS)) as server:
        seat = seat_of(**server.seat(format))
        request = SeatRequest(seat.model, [HumanMessage("?")], VERDICT, domains=domains)
        call = backend_for(seat).complete(seat, request)
        return asyncio.run(call), server.requests[0].body


def test_domains_go_out_and_citations_come_back():
    reply, sent = ask(
        "perplexity", ["https://docs.example/a", *(f"{n}.example" for n in range(30))]
    )
    assert sent["search_domain_filter"] == ["docs.example", *(f"{n}.example" for n in range(19))]
    assert sent["response_format"]["json_schema"]["name"] == "evidence"
    assert reply.citations == tuple(URLS)
    assert Reply.model_validate(reply.model_dump(mode="json")) == reply


@pytest.mark.parametrize(("format", "domains"), [("perplexity", []), ("openai", ["a.example"])])
def test_no_filter_is_sent_otherwise(format, domains):
    assert "search_domain_filter" not in ask(format, domains)[1]


def test_citations_are_read_from_each_place_once():
    message = {"annotations": [{"url_citation": {"url": "c"}}]}
    body = {"citations": ["a", 1], "search_results": [{"url": "b"}, {"url": "a"}, None]}
    assert cited_urls(body | {"choices": [{"message": message}]}) == ["a", "b", "c"]
    assert cited_urls({"citations": "a", "search_results": None}) == []


def test_a_reply_with_no_citations_is_logged_without_the_field():
    assert "citations" not in Reply(text="", stop="complete").model_dump(mode="json")


@pytest.mark.parametrize(
    ("model", "family", "grounded"),
    [
        ("perplexity/sonar", "perplexity", True),
        ("perplexity/sonar-reasoning-pro", "perplexity", True),
        ("openrouter/perplexity/sonar-pro", "perplexity", True),
        ("perplexity/llama-3.1-sonar-large-128k-online", "perplexity", True),
        ("perplexity/sonar-small-chat", "perplexity", False),
        ("perplexity/anthropic/claude-opus-4-5", "anthropic", False),
        ("openai/my-sonar-llama", None, False),
    ],
)
def test_which_models_are_sonar(model, family, grounded):
    assert (infer_family(model), is_grounded(model)) == (family, grounded)
