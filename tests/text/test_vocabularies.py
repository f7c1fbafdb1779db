"""Entries of the rules' tables that decide a number's size, a family or an unread file."""

import pytest

from crossjudge.doccheck.numbers.records import Evidence, Material
from crossjudge.doccheck.numbers.statuses import decide
from crossjudge.evaluation.intervals import wilson
from crossjudge.text.diffs.parser import read_notice
from crossjudge.text.families import canonical_family, infer_family


@pytest.mark.parametrize(
    ("written", "stored"),
    [("2 hundred", "200"), ("2B", "2e9"), ("2bn", "2e9"), ("2 mrd", "2e9"), ("2 trillion", "2e12")],
)
def test_a_word_for_a_power_of_ten(written, stored):
    evidence = Evidence(source="r", fields=["a"], values=[stored])
    (number,) = decide(Material("d", f"It has {written} rows.", "markdown", [evidence])).numbers
    assert number.status == "supported"


@pytest.mark.parametrize(
    ("declared", "model"),
    [
        ("DeepMind", "gemini-2.5-pro"),
        ("NVIDIA", "nemotron-4-340b"),
        ("z.ai", "glm-4.6"),
        ("MistralAI", "mistral-large-latest"),
        ("Perplexity", "sonar-pro"),
    ],
)
def test_a_declared_family_and_an_inferred_one_never_count_as_two(declared, model):
    assert canonical_family(declared) == infer_family(model)


def test_a_notice_says_what_became_of_a_file_that_the_diff_does_not_show():
    unread = read_notice("Files a/x.py and b/x.py differ", 0)
    assert (unread.path, unread.unread) == ("x.py", True)
    assert read_notice("Binary files a/x.png and /dev/null differ", 0).change == "deleted"
    assert read_notice("=== added file 'x.py'", 0).change == "added"


def test_wilsons_interval_for_eight_of_ten():
    interval = wilson(8, 10)
    assert (interval.low, interval.high) == (0.4902, 0.9433)
