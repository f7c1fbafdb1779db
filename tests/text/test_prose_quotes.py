"""A quote of prose is made of whole words and whole numbers."""

import random

import pytest

from crossjudge.state.findings import Draft
from crossjudge.text.documents import ground_in, whole_file
from crossjudge.text.quotes import ground, is_quoted_in
from tests.support.reviews import finding

WORDS = ["limit", "unsupported", "société", "невозможно", "περιορισμός", "non-toxic", "Größe"]
NUMBERS = ["100", "1000", "1,000", "12,345.67", "0.5", ".75", "-15", "+3", "1e-5", "10:30", "-$40"]
DRESSES = ["{}", "**{}**", "“{}”", "`{}`", "[{}](a.md)", "<em>{}</em>", r"\textbf{{{}}}"]


def grounded(quote, text, line=1):
    draft = Draft(**finding(line=line, quote=quote))
    return ground(draft, whole_file(text, as_prose=True), nearest=True)


def holds(quote, text):
    """Evidence and findings are held to one rule."""
    assert is_quoted_in(quote, text) is grounded(quote, text).grounded
    return is_quoted_in(quote, text)


@pytest.mark.parametrize(
    ("quote", "source", "counts"),
    [
        ("workers: 12", "workers: 1\n2 failed", False),
        ("12 rows", "| 1 | 2 | rows |", False),
        ("took 1 2 seconds", "It took 12 seconds.", False),
        ("workers: 1 2 failed", "workers: 1\n2 failed", True),
        ("up to 10000 rows", "It holds up to 10\u202f000 rows.", True),
        ("up to 10 500 rows", "It holds up to 10\u202f500 rows.", True),
        ("limit is 100", "The limit is 1000.", False),
        ("limit is 100", "The limit is 100 000.", False),
        ("limit is 100", "The limit is 100k.", False),
        ("limit is 1.000", "The limit is 1.000,5.", False),
        ("step 1.5 rows", "step 1. 5 rows", False),
        ("area is 102", "The area is 10².", False),
        ("size is 23", "The size is 2*3.", False),
        ("5 points", "down \u2212**5** points", False),
        ("-5 errors", "3-5 errors", False),
        ("orchards,0.66", "orchards,0.66,0.58", True),
        ("supported here", "un-\nsupported here", False),
        ("but slow to start", "fast\u2014but slow to start", True),
        ("fast - but slow", "fast\u2014but slow", True),
        ("a wrapped sentence", "> Here is a wrapped\n> sentence.", True),
        ("基本料金は月額です", "この基本料金は月額ですが", True),
    ],
)
def test_numbers_and_words_stay_whole(quote, source, counts):
    assert holds(quote, source) is counts


@pytest.mark.parametrize(
    ("quote", "source", "counts"),
    [
        ("see the full results for more", "see [the full results](a_(b).md 'T') for more", True),
        ("see the results(a.md) for more", "see [the results](a.md) for more", True),
        ("see [the results](b.md) for more", "see [the results](a.md) for more", False),
        ("see the results for more", "see [the **results**][r] for more", True),
        ("it rose to 66% in May", "it rose[^1] to [66%](#t) in May", True),
        ("at https://a.example/b today", "at <https://a.example/b> today", True),
        ("see the results for more", "see `the results <https://a.example>`_ for more", True),
        ("R&D cost < 5 ms", "R&amp;D cost &lt; 5&nbsp;ms", True),
        ("it is much faster now", 'it is <a href="x>y"><B>much</B></a><br/>faster now', True),
        ("heron 0.91 0.77", "<tr><td>heron</td><td>0.91</td><td>0.77</td></tr>", True),
        ("name score heron 0.91", "| name | score |\n|:--|--:|\n| heron | 0.91 |", True),
        ("gains 66.0% on Table 3", r"gains \textbf{66.0\,\%}~\cite{a} on Table~3", True),
        (r"gains 66.0\% overall", r"\emph{gains} $66.0\%$ overall", True),
        ("is 4.2 ± 0.3 at p ≤ 0.05", r"is $4.2 \pm 0.3$ at \(p \leq 0.05\)", True),
        ("heron 0.91 0.77", r"heron & \textbf{0.91} & 0.77 \\", True),
        ("over 1,000 rows", "over $1{,}000$ rows", True),
        ("the limit is 1", "the limit is 1{,}000", False),
        ("the limit is 10", r"the limit is 10\,500", False),
        ("the limit is 100", "the limit is [1000](a.md)", False),
        ("supported here", "[unsupported](a.md) here", False),
        ("the area is 102", "the area is 10<sup>2</sup>", False),
        ("it rose to 5.1", "it rose to 5.[1]", False),
        ("it rose to 0.51", "it rose to 0.5[1](a.md)", False),
        ("it costs 5 or 6", "it costs $5 or $6", False),
        ("it is safe here", "it is <not> safe here", False),
        ("it is safe here", r"it is $\neg$ safe here", False),
    ],
)
def test_prose_may_be_quoted_as_it_is_rendered(quote, source, counts):
    assert holds(quote, source) is counts
    assert holds(source, source)


def test_markup_that_spans_lines_keeps_their_numbers():
    text = '<a\nhref="x">one</a> [two](a.md\n"title") &#10;\n\nthe [last](b.md) words\n'
    assert grounded("the last words", text).line == 5


def sentence(chance):
    return [chance.choice(kind) for _ in range(3) for kind in (WORDS, NUMBERS)]


def test_a_run_of_whole_words_is_found_at_its_line_however_it_is_dressed():
    chance = random.Random(1)
    for _ in range(300):
        words = [*sentence(chance), "landmark", *sentence(chance)]
        start, stop = chance.randint(0, 6), chance.randint(7, len(words))
        dressed = [chance.choice(DRESSES).format(each) for each in words]
        pieces = [each + chance.choice([" ", "  ", "\n", "\r\n", "\n\n"]) for each in dressed]
        quote, text = " ".join(words[start:stop]), "".join(pieces)
        assert holds(quote.upper(), text), (quote, text)
        assert grounded(quote, text).line == "".join(pieces[:start]).count("\n") + 1


def test_a_quote_that_cuts_a_word_or_a_number_or_drops_a_sign_is_never_found():
    chance = random.Random(2)
    for token in WORDS + NUMBERS:
        for cut in range(1, len(token)):
            middle = f"landmark {' '.join(sentence(chance))} landmark"
            text = f"{token} {middle} {token} end"
            assert not holds(f"{token[cut:]} {middle}", text), (token, cut)
            assert token[:cut] == "." or not holds(f"{middle} {token[:cut]}", text), (token, cut)


def test_separate_numbers_never_join_and_one_never_splits():
    chance = random.Random(3)
    for _ in range(300):
        a, b = (chance.randrange(1, 10 ** chance.randint(1, 4)) for _ in "ab")
        between = chance.choice([" ", "\n", " | ", "|", "*", "** **", ", ", ". "])
        for joint in ("", ".", ","):
            assert not holds(f"rows {a}{joint}{b} in all", f"rows {a}{between}{b} in all")
        assert not holds(f"rows {a}\n{b} in all", f"rows {a}{b} in all")


def test_the_nearest_of_several_places_is_taken_and_a_wrapped_word_keeps_the_count():
    text = "the same words\nan inter-\nrupted line\n\nthe same words\n"
    assert [grounded("same words", text, line).line for line in (2, 4, 9)] == [1, 5, 5]
    assert grounded("interrupted line", text, 3).grounding is None


def test_only_files_of_prose_are_matched_as_prose():
    texts = dict.fromkeys(["a.md", "a.py"], "limit = 1000\n")
    drafts = [Draft(**finding(path=path, line=1, quote="limit = 100")) for path in texts]
    assert [each.grounded for each in ground_in(texts, drafts)] == [False, True]
