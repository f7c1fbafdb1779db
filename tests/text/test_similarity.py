"""Which findings are one defect."""

from hypothesis import given
from hypothesis import strategies as st

from crossjudge.state.findings import Draft
from crossjudge.text.similarity import Candidate, same_defects
from tests.support.reviews import finding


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
