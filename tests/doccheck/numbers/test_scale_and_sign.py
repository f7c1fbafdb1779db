"""The edges of scale and sign, where a stored value only looks like a document's number."""

import pytest

from crossjudge.doccheck.numbers.records import Evidence, Material
from crossjudge.doccheck.numbers.statuses import decide


@pytest.mark.parametrize(
    ("text", "field", "values", "supported"),
    [
        ("Cost is 1.5.", "cost", "1.5", True),
        ("Cost is 150.0.", "cost", "1.5", False),
        ("Cost is 100.0.", "cost", "1", True),
        ("Cost is 150%.", "cost", "1.5", True),
        ("Cost is 12.5%.", "cost", "12.46%", True),
        ("Cost is 72.5.", "cost", "0.718 0.719 0.725", True),
        ("Cost fell by 0.5 kg.", "cost", "0.5", False),
        ("Cost fell by 0.0 kg.", "cost", "0", True),
        ("Cost fell by 8%.", "cost", "-0.08 8", True),
        ("Cost fell by more than 8%.", "cost_drop", "0.09", True),
        ("Cost fell by more than 8%.", "cost_drop", "0.07", False),
        ("Cost is under 50%.", "cost", "1", False),
        ("Cost is under 50%.", "cost", "1.5", True),
        ("Cost is at most 50%.", "cost", "0.5", True),
        ("Cost is over 5%.", "cost", "0.4%", False),
        ("Cost is over 5%.", "cost_pct", "0.4", False),
        ("Cost is under 100%.", "cost", "1.5", False),
        ("Cost is over 100%.", "cost", "10", False),
        ("Cost is under 50.5.", "cost", "1% 60% 2", False),
        ("Cost is over 50%.", "cost", "0.6 0.7 0.8 0.9 2 60", False),
    ],
)
def test_a_value_counts_at_its_own_scale_and_sign(text, field, values, supported):
    stored = Evidence(source="r", fields=[field] * len(values.split()), values=values.split())
    (number,) = decide(Material("d", text, "markdown", [stored])).numbers
    assert (number.status == "supported") is supported


@pytest.mark.parametrize(
    ("written", "stored"),
    [("2 hundred", "200"), ("2B", "2e9"), ("2bn", "2e9"), ("2 mrd", "2e9"), ("2 trillion", "2e12")],
)
def test_a_word_for_a_power_of_ten(written, stored):
    evidence = Evidence(source="r", fields=["a"], values=[stored])
    (number,) = decide(Material("d", f"It has {written} rows.", "markdown", [evidence])).numbers
    assert number.status == "supported"
