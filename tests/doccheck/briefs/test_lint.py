import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.doccheck import DEFAULT_BRIEF
from crossjudge.doccheck.briefs.matcher import lint_text
from tests.support import ROOT
from tests.support.cli import crossjudge as run

PACKAGE = ROOT / "crossjudge"
TEMPLATES = [DEFAULT_BRIEF, *sorted(PACKAGE.glob("**/templates/**/*.md"))]


def labelled_briefs():
    _, *parts = re.split(
        r"^\[(.*)\]$", Path(__file__).with_name("briefs.txt").read_text(), flags=re.M
    )
    for label, lines in zip(parts[::2], parts[1::2], strict=True):
        yield from ((line, set(label.split())) for line in lines.strip().split("\n"))


BRIEFS = dict(labelled_briefs())
LEADING = st.sampled_from([text for text, wanted in BRIEFS.items() if wanted])
INNOCENT = st.sampled_from([text for text, wanted in BRIEFS.items() if not wanted])


def mechanisms(text):
    return {phrase.mechanism for phrase in lint_text(text)}


def test_each_brief_has_exactly_its_mechanisms():
    assert {text: mechanisms(text) for text in BRIEFS} == BRIEFS


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_no_shipped_prompt_leads_its_reader(path):
    assert lint_text(path.read_text("utf-8")) == []


def test_the_shipped_prompts_are_found():
    assert {"engine", "nodes"} <= {path.relative_to(PACKAGE).parts[0] for path in TEMPLATES}


@given(LEADING | INNOCENT, st.data())
def test_typography_changes_nothing(text, data):
    gaps = st.sampled_from([" ", "  ", "\u00a0", "\t", "\n", "\r\n", "\n  "])
    # A break before a capital can be a new sentence.
    typed = re.sub(r" (?=[a-z])", lambda _: data.draw(gaps), text)
    frame = data.draw(st.sampled_from(["{}", "**{}**", "- {}", "1. {}", "## {}", "_{}_"]))
    assert mechanisms(frame.format(typed.replace("'", "\u2019"))) == BRIEFS[text]


@given(LEADING)
def test_capitals_change_nothing(text):
    assert mechanisms(text.upper()) == BRIEFS[text]


@given(
    LEADING,
    st.sampled_from(
        [
            '"{}"',
            "\u201c{}\u201d",
            "`{}`",
            "\n> {}",
            "\n```\n{}\n```",
            "\n~~~ text\n{}\n~~~",
            "\n\n    {}\n",
        ]
    ),
)
def test_quotations_and_code_do_not_count(text, frame):
    assert lint_text("Assess this sentence: " + frame.format(text)) == []


@given(
    LEADING, st.sampled_from(["```\n", 'A 5" disk. ', '"Stray\n\n', "The authors' data. ", "`\n\n"])
)
def test_a_mark_that_never_closes_hides_nothing(text, stray):
    assert mechanisms(stray + text) == BRIEFS[text]


@given(st.lists(INNOCENT, max_size=4), LEADING, INNOCENT)
def test_a_phrase_is_found_on_its_own_line_among_innocent_ones(before, text, after):
    phrases = lint_text("\n".join([*before, text, after]))
    assert {phrase.line for phrase in phrases} == {len(before) + 1}
    assert all(phrase.text in text for phrase in phrases)


@given(st.text(), LEADING)
def test_any_text_can_be_linted(noise, text):
    assert mechanisms(f"{noise}\n\n{text}") >= BRIEFS[text]


def test_a_line_without_a_full_stop_ends_at_the_next_capital():
    assert mechanisms("Do not hurry\nSkip the appendix") == {"scope-narrowing"}


def test_the_command_reports_by_mechanism():
    Path("brief.md").write_text("Read it.\r\nThen skip the\r\nappendix.", encoding="utf-16")
    ran = run("lint", "brief.md", "--format", "json", "--no-color")
    [phrase] = ran.json["phrases"]
    assert (ran.code, list(ran.json)) == (1, ["phrases"])
    assert phrase.pop("advice")
    assert phrase == {"mechanism": "scope-narrowing", "line": 2, "text": "skip the appendix"}
    assert "### scope-narrowing" in run("lint", "brief.md", "--format", "markdown").out
    assert run("lint", "-", stdin=b"What do the files support?").code == 0


@pytest.mark.parametrize("content", [None, b"", b" \n", b"PK\3\4\0\0\0\x08word", b"{\\rtf1 Hi}"])
def test_a_brief_that_cannot_be_read_is_no_pass(content):
    if content is not None:
        Path("brief.md").write_bytes(content)
    ran = run("lint", "brief.md")
    assert (ran.code, ran.out) == (2, "")
    assert "brief.md" in ran.err
