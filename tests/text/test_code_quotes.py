"""Where a finding's quote stands in a change, and the fingerprint that follows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.state.findings import Draft
from crossjudge.text.quotes import FileText, ground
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
