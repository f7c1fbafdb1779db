"""The quick rows of benchmarks/limits.py, in this process and without the caps."""

import re
import tomllib

import pytest

from benchmarks.limits import Ended, fault_of
from benchmarks.limits_cases import ATTEMPTS, REFUSED
from crossjudge.text.nesting import check_nesting, load_toml
from tests.support.cli import crossjudge

NESTED = [each for each in ATTEMPTS if re.search("depth|dotted|waivers, nesting", each.name)]


@pytest.mark.parametrize("attempt", NESTED, ids=lambda each: each.name)
def test_nesting_is_read_up_to_its_limit_and_refused_past_it(attempt, tmp_path):
    ran = crossjudge(*attempt.prepare(tmp_path), cwd=tmp_path)
    assert fault_of(attempt, Ended(ran.code, " ".join((ran.out + ran.err).split()), 0, 0)) is None


@pytest.mark.parametrize(
    ("code", "printed"),
    [(0, "1 MB"), (4, "1 MB"), (-9, ""), (2, "no"), (2, "1 MB Traceback (most recent call last)")],
)
def test_the_benchmark_fails_anything_but_a_refusal_that_names_the_limit(code, printed):
    attempt = next(each for each in ATTEMPTS if each.exits == REFUSED and each.words == "1 MB")
    assert fault_of(attempt, Ended(code, printed, 0, 0))


@pytest.mark.parametrize(
    "form", ['a = "{}"', "a = '{}'", 'a = """\n"{}"""', "a = '''\n'{}'''", "#{}"]
)
def test_dots_in_a_string_or_a_comment_are_no_key(form):
    text = form.format("b." * 40)
    assert load_toml(text, 32) == tomllib.loads(text)


def test_a_dotted_key_may_be_as_deep_as_the_limit():
    assert load_toml("a . 'b'.c = 1.5", 3) == {"a": {"b": {"c": 1.5}}}
    with pytest.raises(RecursionError):
        load_toml("a . 'b'.c = 1.5", 2)


def test_a_list_that_aliases_repeat_is_measured_once():
    value = []
    for _ in range(20):
        value = [value] * 100
    check_nesting(value, 21)
    with pytest.raises(RecursionError):
        check_nesting(value, 20)
