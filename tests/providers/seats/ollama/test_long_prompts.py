"""Left to itself, Ollama drops the middle of a long prompt and answers as if it had not."""

import pytest

from tests.providers.seats.ollama.server import OPTIONS, THIN_MODEL
from tests.providers.seats.ollama.truth import assert_truthful, model_calls, replies_in

pytestmark = pytest.mark.xdist_group("ollama")

# The model spends a token on each digit, so these take more tokens than their size suggests.
DIGITS_PER_LINE = 8


def review_a_table(bench, seat: dict, lines: int):
    bench.repo.write("table.py", "".join(f"{10_000_000 + n * 7919},\n" for n in range(lines)))
    bench.repo.commit("Add a table")
    bench.seats["local"] = seat
    bench.seat("other", "openai")
    bench.settings = {"tool_turns": 0}
    return bench.review()


@pytest.mark.slow
def test_a_prompt_far_past_the_default_context_is_read_whole(ollama, bench):
    lines = 800
    ran = review_a_table(bench, ollama.seat("one", THIN_MODEL, max_tokens=5), lines)

    calls = [call for call in model_calls(bench, "r1") if call["request"]["seat"] == "local"]
    sent = [
        {"role": each["role"], "content": each["content"]}
        for each in calls[0]["request"]["messages"]
    ]
    options = OPTIONS | {"num_predict": 1}
    unguarded = ollama.post(
        "/api/chat", model=THIN_MODEL, messages=sent, options=options, stream=False
    )
    assert unguarded["prompt_eval_count"] < lines * DIGITS_PER_LINE
    assert replies_in(calls), calls[-1]["result"]
    assert replies_in(calls)[0]["input_tokens"] > lines * DIGITS_PER_LINE
    assert_truthful(bench, ran)


def test_a_context_that_the_model_lacks_makes_the_run_incomplete(ollama, bench):
    ran = review_a_table(bench, ollama.seat("one", context_tokens=100_000), lines=3000)

    calls = [call for call in model_calls(bench, "r1") if call["request"]["seat"] == "local"]
    assert replies_in(calls) == []
    assert calls[-1]["result"]["failure"]["code"] == "context"
    assert (ran.code, ran.json["outcome"]) == (3, "incomplete")
    assert "context_tokens" in ran.json["banner"]
    assert_truthful(bench, ran)
