"""The matcher behind same_as, its benchmark, and telling which known defect a finding is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import matching as benchmark
from crossjudge.evaluation.matchers import described_defect, token_links, tokens
from crossjudge.evaluation.models import Defect
from crossjudge.state.findings import Grounded
from crossjudge.text.diffs import parse_diff
from crossjudge.text.similarity import Remark, grouped, likeness, links, wording
from tests.support.reviews import finding

UNAWAITED = "`saveOrder` is not awaited, so a failed write is silently lost"


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (UNAWAITED, "Missing await on save_order() loses failed writes", True),
        ("Division by zero for an empty list", "Empty lists cause a ZeroDivisionError", True),
        ("Утечка сокета при тайм-ауте", "утечка сокета после ошибки", True),
        (UNAWAITED, "`saveOrder` builds its SQL from unescaped user input", False),
        ("It is not as it should be", "It is not as it should be", False),
        ("", "", False),
    ],
)
def test_one_defect_in_other_words_and_two_in_one_function(a, b, same):
    assert bool(links([Remark("one", a), Remark("other", b)])) is same


@given(st.text(), st.text())
def test_likeness_is_symmetric_and_a_share(a, b):
    a, b = wording(a), wording(b)
    assert 0 <= likeness(a, b) == likeness(b, a) <= 1


TEXTS = st.sampled_from(["socket leak", "socket leak on timeout", "cache race"])
REMARKS = st.builds(Remark, st.sampled_from("abc"), TEXTS, st.sampled_from([None, "x", "y"]))


@given(st.lists(REMARKS, max_size=8), st.sampled_from([links, token_links]))
def test_groups_hold_each_finding_once_and_no_finder_twice(remarks, matcher):
    groups = grouped([each.finder for each in remarks], matcher(remarks))
    assert sorted(index for group in groups for index in group) == list(range(len(remarks)))
    for group in groups:
        assert len({remarks[index].finder for index in group}) == len(group)
        assert len({remarks[index].text[:5] for index in group}) == 1


def test_the_baseline_is_plain_token_cosine_taken_in_turn():
    assert tokens("The userAccounts_v2 is a NULL") == {"user", "accoun", "v2", "null"}
    texts = ["socket leak", "socket leak timeout retry", "socket leak"]
    assert token_links(list(map(Remark, "abb", texts))) == [(0, 1), (0, 2)]


def test_the_benchmark_chooses_no_threshold_on_the_pull_request_that_it_scores():
    rows = [(0.9, "p", True), (0.8, "q", True), (0.7, "q", False), (0.6, "p", True)]
    ranking = [(score, benchmark.Pair(pr, "", "", same)) for score, pr, same in rows]
    answers = list(benchmark.held_out([ranking], benchmark.strict_recall))
    # q's threshold misses one of p's pairs, and p's lets in q's false one.
    assert [(pair.pr, said) for said, pair in answers] == [
        ("p", True),
        ("p", False),
        ("q", True),
        ("q", True),
    ]
    assert benchmark.row("x", answers).count("0.667") == 2


DIFF = "--- a/prices.py\n+++ b/prices.py\n@@ -50,3 +30,2 @@\n a\n-b\n c\n"
DEFECTS = [
    Defect(id="range", path="prices.py", line=10, end_line=12),
    Defect(id="next", path="prices.py", line=15, text="Rounds the tax down"),
    Defect(id="removed", path="cart.py", line=1, also=[{"path": "prices.py", "line": 31}]),
    Defect(id="anywhere", text="The socket leaks on timeout"),
]


@pytest.mark.parametrize(
    ("title", "fields", "id"),
    [
        ("Wrong", {"line": 8}, "range"),
        ("Wrong", {"line": 7}, None),
        ("Wrong", {"line": 13}, "range"),
        ("Tax is rounded down", {"line": 13}, "next"),
        ("Tax is rounded down", {"line": 90}, "next"),
        ("Tax is rounded down", {"line": 15, "path": "other.py"}, None),
        ("Wrong", {"line": 51, "side": "old"}, "removed"),
        ("Wrong", {"line": 51}, None),
        ("Leaked socket after a timeout", {"path": "other.py"}, "anywhere"),
    ],
)
def test_a_finding_earns_one_defect_by_place_or_by_wording(title, fields, id):
    found = Grounded.model_construct(**finding(title, **{"side": "new"} | fields))
    defect = described_defect(found, DEFECTS, parse_diff(DIFF))
    assert (defect and defect.id) == id
