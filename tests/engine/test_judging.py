"""Grounding, the verdict tables, retries and matching."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.engine.anonymity import without_names
from crossjudge.engine.calls import wait_before_retry
from crossjudge.engine.outcomes import is_low_signal, status_of
from crossjudge.state.calls import Failure
from crossjudge.state.findings import Draft
from crossjudge.state.seats import Seat
from crossjudge.text.quotes import FileText, ground
from crossjudge.text.similarity import Candidate, same_defects
from tests.support.reviews import finding

CODE = ["try:", "    save(a, b)", "except Error:", "    pass", "", "    close(a)", "    pass"]


def grounded(line, quote, code=CODE):
    file = FileText(dict(enumerate(code, 1)), {4: "    log(error)"}, {4})
    return ground(Draft(**finding(line=line, quote=quote)), file)


@pytest.mark.parametrize(
    ("line", "quote", "expected"),
    [
        (2, "save(a, b)", (True, 2, "new")),
        (9, "`save(a,b)`", (True, 2, "new")),
        (1, "+    save(a, b)", (True, 2, "new")),
        (1, "```python\npass\nclose(a)\n```", (True, 4, "new")),
        (6, "pass\n\nclose(a)", (True, 6, "new")),
        (7, "pass", (True, 7, "new")),
        (1, "pass", (False, 1, "new")),
        (2, "a", (False, 2, "new")),
        (2, "save(b, a)", (False, 2, "new")),
        (1, "log(error)", (True, 4, "old")),
        (5, None, (True, 5, "new")),
        (0, None, (False, 0, "new")),
    ],
)
def test_grounding(line, quote, expected):
    result = grounded(line, quote)
    assert (result.grounded, result.line, result.side) == expected


@given(st.integers(0, 20), st.sampled_from([None, "save", "save(a, b)"]))
def test_a_fingerprint_rests_on_the_code_alone(shift, quote):
    moved = grounded(2 + shift, quote if quote != "save" else "save(a", ["# more"] * shift + CODE)
    assert moved.fingerprint == grounded(2, None).fingerprint


def test_twin_lines_have_different_fingerprints():
    assert grounded(4, "pass").fingerprint != grounded(7, "pass").fingerprint


@given(st.lists(st.sampled_from(["confirm", "refute", "abstain"]), max_size=6))
def test_a_status_is_the_majority_and_abstentions_do_not_count(votes):
    confirms, refutes = votes.count("confirm"), votes.count("refute")
    assert (status_of(votes) == "confirmed") == (confirms > refutes)
    assert (status_of(votes) == "rejected") == (refutes > confirms)


@pytest.mark.parametrize(
    ("confirmed", "refuted", "low"),
    [
        (4, 0, False),
        (5, 0, True),
        (0, 5, True),
        (19, 1, True),
        (18, 1, False),
        (1, 19, True),
        (1, 18, False),
        (0, 0, False),
    ],
)
def test_low_signal(confirmed, refuted, low):
    assert is_low_signal(confirmed, refuted) is low


@pytest.mark.parametrize(
    ("codes", "wait"),
    [
        ("server", 0.5),
        ("server connection rate_limit", 2),
        ("server server server server", None),
        ("timeout", 0.5),
        ("timeout timeout", None),
        ("server malformed", 0),
        ("empty malformed", None),
        ("auth", None),
        ("length", None),
        ("budget", None),
    ],
)
def test_retries(codes, wait):
    failures = [Failure(code=code, message="", cure="") for code in codes.split()]
    assert wait_before_retry(failures, retries=3) == wait


def test_only_a_name_is_withheld():
    seat = Seat(
        name="local", model="claude-opus-4-5", family="anthropic", context_tokens=9, max_tokens=9
    )
    text = "Claude here. A local variable shadows the anthropic client."
    assert without_names(text, seat, "import anthropic") == text.replace("Claude", "[a reviewer]")


def candidate(id, title, **fields):
    return Candidate(id, id[0], Draft(**finding(title, **fields)))


def test_wording_groups_findings_and_a_shared_line_does_not():
    groups = same_defects(
        [
            candidate("a1", "parseDate ignores the time zone offset", line=10),
            candidate("a2", "Unclosed socket leaks descriptors", line=40),
            candidate("b1", "Time zone offset is ignored by parse_date", line=40),
            candidate("b2", "Unclosed socket leaks descriptors", path="other.py"),
        ]
    )
    assert groups == {"a1": ("b1",), "b1": ("a1",)}


def test_one_mistake_made_twice_is_two_defects():
    places = {"a1": 10, "a2": 90, "b1": 91, "b2": 11}
    groups = same_defects([candidate(id, "Missing await", line=n) for id, n in places.items()])
    assert (groups["a1"], groups["a2"]) == (("b2",), ("b1",))


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["null crash", "null leak", "slow loop"]))
    )
)
def test_groups_are_symmetric_and_hold_one_finding_of_a_finder(items):
    groups = same_defects([candidate(f"{who}{n}", title) for n, (who, title) in enumerate(items)])
    for id, others in groups.items():
        assert all({other, *groups[other]} == {id, *others} for other in others)
        assert len({each[0] for each in (id, *others)}) == len(others) + 1
