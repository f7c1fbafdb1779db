"""Decoys are false, stand on real lines, and are shaped like the findings beside them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossjudge.nodes.review.decoys import decoys_for
from crossjudge.nodes.review.decoys.phrases import WORDINGS
from crossjudge.state.findings import Draft
from crossjudge.text.diffs import new_lines, old_lines, parse_diff
from crossjudge.text.splitting import split_diff
from tests.nodes.review.decoys.judge import is_true
from tests.nodes.review.decoys.samples import CHANGES, diff_of, true_findings
from tests.support.reviews import finding


def made(diff, real=None, count=25, seed="seed"):
    files = parse_diff(diff)
    (part,) = split_diff(diff, files, 10**7).parts
    drafts = [Draft(**each) for each in real or [finding()]]
    return list(
        decoys_for(seed, "judge", part, {f.path: [f] for f in files}, drafts, count).values()
    )


def test_every_kind_in_every_wording_is_false_to_a_reader_of_the_diff():
    diffs = [*map(diff_of, CHANGES), diff_of("old.py", "-import os\n-HOME = os.getcwd()\n")]
    kinds = set()
    for diff in diffs:
        for length in (5, 25, 40, 70):
            for decoy in made(diff, [finding("`x`".ljust(length, "x"))], seed=str(length)):
                assert is_true(decoy.draft.model_dump(), diff) is False, decoy
                kinds.add(decoy.kind)
    assert kinds == set(WORDINGS)
    for path in CHANGES:
        assert all(is_true(each, diff_of(path)) for each in true_findings(path))


@pytest.mark.parametrize(
    ("kind", "path", "code"),
    [
        ("unused", "a.py", "def f():\n    total = 1\ndef g():\n    return total"),
        ("unused", "a.py", "total = 1\ntotal = 2"),
        ("unused", "a.py", "total = 1\ntotal += 2"),
        ("unused", "a.py", "total = 1\nfor total in rows:\n    show(total)"),
        ("unused", "a.py", "total = 1\nleft, total = pair"),
        ("unused", "a.py", "total = 1\nshow(total=2, text='total')  # total"),
        ("unused", "a.py", 'total = 1\nHELP = """\nshow(total)\n"""'),
        ("unused", "a.js", "let total = 1\nrows.map(total => total + 1)"),
        ("unused", "a.js", "let total = 1\n/*\nshow(total)\n*/"),
        ("unused", "a.go", "rows := load()\nrows = append(rows, 1)"),
        ("undefined", "a.py", "def f(total):\n    pass\ndef g():\n    return total"),
        ("undefined", "a.py", "if a:\n    total = 1\nelse:\n    show(total)"),
        ("undefined", "a.py", "class A:\n    total = 1\n    def f(self):\n        return total"),
        ("undefined", "a.py", 'total = 1\n"""\nshow(total)'),
        ("undefined", "a.py", "total = 1\ndel total\nshow(total)"),
        ("undefined", "a.go", "total = 1\nshow(total)"),
        ("unguarded", "a.py", "if user is None:\n    log()\nshow(user.name)"),
        ("unguarded", "a.py", "if user is None:\n    return user.name"),
        ("unguarded", "a.py", "if user is not None:\n    log()\nshow(user.name)"),
        ("unguarded", "a.py", "if user is None:\n    return\nuser = find()\nshow(user.name)"),
        ("unchecked", "a.go", "_, err := open()\nerr = read()\nif err == io.EOF {"),
        ("unreleased", "a.py", "log = open(a)\nlog = open(b)\nshow(1)"),
        ("not_awaited", "a.js", "await save(load(id))"),
        ("doubled", "a.py", "save(row)\nsave( row )"),
    ],
)
def test_what_could_be_true_is_never_a_decoy(kind, path, code):
    diff = diff_of(path, "".join(f"+{line}\n" for line in code.split("\n")), start=40)
    assert [each.draft.title for each in made(diff) if each.kind == kind] == []


def test_a_decoy_takes_its_shape_from_a_real_finding_but_none_of_its_words():
    terse = finding("secretword leak", severity="minor", category="perf", quote=None)
    terse["rationale"] = "secretword grows with each call"
    wordy = finding("`secretword` lets anyone in.", severity="critical", category="security")
    wordy |= {"rationale": "The `secretword` is not checked. " * 12, "quote": "  one\n  two"}
    decoys = [each.draft for each in made(diff_of("orders.py"), [terse, wordy], count=4)]
    assert sorted(each.category for each in decoys) == ["perf", "perf", "security", "security"]
    for draft in decoys:
        assert "secretword" not in draft.model_dump_json()
        if draft.category == "perf":
            assert (draft.severity, draft.quote, draft.title[0].isupper()) == ("minor", None, False)
            assert "`" not in draft.title + draft.rationale
            assert len(draft.rationale) < 60
        else:
            assert (draft.severity, draft.title[-1], draft.quote[0]) == ("critical", ".", " ")
            assert draft.quote.count("\n") == 1
            assert 250 < len(draft.rationale) < 450
    sentences = [s for each in decoys for s in each.rationale.rstrip(".").split(". ")]
    assert len(set(sentences)) == len(sentences)


LINES = st.sampled_from([line[1:] for body in CHANGES.values() for line in body.splitlines()])
ODD = st.text("ab1 =(){}[]`'\"\\#*/.,:|\t\r", max_size=30) | st.just("x = '" * 2000)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from("+- "), LINES | ODD), max_size=25),
    st.sampled_from([*CHANGES, "a.md"]),
)
def test_on_any_diff_they_quote_their_own_line_and_repeat_exactly(rows, path):
    diff = diff_of(path, "".join(f"{marker}{text}\n" for marker, text in [*rows, ("+", "end")]))
    (file,) = parse_diff(diff)
    decoys = made(diff, count=5)
    assert decoys == made(diff, count=5)
    for decoy in decoys:
        lines = old_lines(file) if decoy.kind == "left_behind" else new_lines(file)
        assert lines[decoy.draft.line].strip() == decoy.draft.quote
