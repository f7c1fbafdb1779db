import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.text.answers import MalformedReplyError, extract_answer
from crossjudge.text.drafts import read_drafts, read_verdicts
from tests.support.reviews import finding

REAL, EMPTY = '{"findings": [{"a": 1}]}', '{"findings": []}'
AWKWARD = st.lists(st.sampled_from(["<think>", "</think>", "```", '"', "{", "}", "\n", EMPTY, "é"]))


@pytest.mark.parametrize(
    "text",
    [
        REAL,
        f"```json\n{REAL}\n```",
        f'Sure {{not json}} {{"other": 1}} here:\n{REAL}\nDone.',
        f"<think>{EMPTY}</think>{REAL}",
        f"<THINKING>{EMPTY}</THINKING>{REAL}",
        f"Perhaps {EMPTY}\n</think>\n{REAL}",
        f'Perhaps {{"findings": [...]}}\n</think>\n{REAL}',
        f"{REAL} and again {REAL}",
    ],
)
def test_wrapping_is_tolerated(text):
    assert extract_answer(text, "findings") == json.loads(REAL)


@pytest.mark.parametrize(
    "text",
    [
        "No problems found.",
        "[]",
        f"<think>{EMPTY}",
        f"<think>{EMPTY}</think>",
        f"{REAL} or maybe {EMPTY}",
        f'{{"findings": [{{"quote": "x = {EMPTY}"}}]}}',
        f'{{"note": "cut", "findings": [{{"a": 1}}, {EMPTY}',
        f'{{"error": {EMPTY}}}',
        '{"findings": [{"a": 1}], "findings": []}',
        '{"findings": ' + "[" * 40 + "]" * 40 + "}",
        '{"findings": ' + "[" * 100_000,
        '{"' * 100_000,
    ],
    ids=lambda text: text[:40],
)
def test_nothing_is_guessed_or_repaired(text):
    with pytest.raises(MalformedReplyError):
        extract_answer(text, "findings")


@given(AWKWARD)
def test_any_text_inside_a_string_survives(pieces):
    answer = {"findings": [{"fix": "".join(pieces)}]}
    assert extract_answer(f"Here:\n```\n{json.dumps(answer)}\n```", "findings") == answer


@given(AWKWARD, st.data())
def test_no_prefix_of_an_answer_is_an_answer(pieces, data):
    text = json.dumps({"findings": [{"a": 1}, {"fix": "".join(pieces)}]})
    with pytest.raises(MalformedReplyError):
        extract_answer(text[: data.draw(st.integers(0, len(text) - 1))], "findings")


def test_a_lone_surrogate_is_cleaned():
    assert extract_answer('{"findings": ["\\ud800"]}', "findings") == {"findings": ["\ufffd"]}


def test_case_synonyms_and_absent_options_are_normalised():
    item = finding(severity=" HIGH", category="Performance", line="12-14", quote=None)
    (draft,) = read_drafts({"findings": [item]})
    assert (draft.severity, draft.category, draft.line, draft.fix) == (
        "important",
        "perf",
        12,
        None,
    )


@pytest.mark.parametrize("key", ["path", "line", "severity", "category", "title", "rationale"])
@pytest.mark.parametrize("value", [None, True, [], "absent"])
def test_a_required_field_never_gets_a_default(key, value):
    item = finding(**{"title": "t"} | {key: value})
    if value == "absent":
        del item[key]
    with pytest.raises(MalformedReplyError):
        read_drafts({"findings": [finding(), item]})


@given(st.lists(st.tuples(st.sampled_from("abz"), st.sampled_from(["confirm", "Refute", "yes"]))))
def test_a_verdict_counts_only_if_it_is_known_and_unopposed(votes):
    answer = {"verdicts": [{"id": id, "verdict": word, "reason": ""} for id, word in votes]}
    ballot = read_verdicts(answer, ["a", "b"], "seat")
    said = {id: {word.lower() for i, word in votes if i == id} for id in "ab"}
    clear = {
        id: next(iter(words)) for id, words in said.items() if words in ({"confirm"}, {"refute"})
    }
    assert {id: verdict.verdict for id, verdict in ballot.verdicts.items()} == clear
