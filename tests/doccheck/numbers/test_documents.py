"""Each document format."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.doccheck.numbers.documents import read_parsed, read_simple
from crossjudge.doccheck.numbers.passages import Builder
from crossjudge.state.errors import UsageError
from tests.support.cli import crossjudge

PAPER = r"""\documentclass[11pt]{article}
\newcommand{\best}{91.5\%}
\setlength{\parskip}{6pt}
\begin{document}
\section{Results}\label{sec:1}
We reach \best{} on \num{12000} cases~\cite[p.~4]{li2020}, % was 88
in 10--20\,ms (Table~\ref{t:2}), with $p < 10^{-3}$ and $y = 1 - x^2$.
\includegraphics[width=0.5\linewidth]{f3.png}\vspace{-2mm}
\begin{verbatim}
77
\end{verbatim}
\begin{tabular}{lp{3cm}r}
\toprule
 & \multicolumn{2}{c}{Test} \\ \cmidrule(lr){2-3}
Model & Size & Recall \\[2pt]
\multirow{2}{*}{Ash} & big & \textbf{0.61} \\
 & small & $0.52_{\pm 0.03}$ \\
\end{tabular}
\end{document}
99
"""


def places(result):
    return [(number.text, number.line) for number in result.numbers]


def test_latex_shows_its_text_and_not_its_settings(traced):
    runs = "model,size,recall\nash,big,0.52\nash,small,0.61\nelm,small,0.52"
    result = traced(PAPER, name="paper.tex", runs_csv=runs)
    assert places(result) == [
        *[("91.5%", 6), ("12000", 6), ("10", 7), ("20", 7), ("10^{-3}", 7)],
        *[("0.61", 16), ("0.52", 17), ("0.03", 17)],
    ]
    assert [n.nearest[0].value for n in result.numbers[5:7]] == ["0.52", "0.61"]


def test_html_tables_keep_their_spans(traced):
    page = """<html><head><style>b {top: 1px}</style></head><h2>2.1 Runs</h2><!-- 5 -->
    <table><tr><th>Model<th>Split<th>Loss
    <tr><td rowspan=2>ash<td>train<td>0.1
    <tr><td>test<td>0.1</table><p>Of 4<b>0</b>, <code>x = 9</code>"""
    runs = "model,split,loss,n\nash,train,0.1,40\nash,test,0.3,40\nelm,test,0.1,40"
    result = traced(page, name="page.html", runs_csv=runs)
    assert places(result) == [("0.1", 3), ("0.1", 4), ("40", 4)]
    assert [n.status for n in result.numbers] == ["supported", "unsupported", "supported"]


def test_markdown_lines_survive_wrapped_markup(traced):
    text = "A `long\ncall()` 1.5 <!-- a\nb --> 2.5 [x](u\n't') 3.5\n\n> - *4.5\n>   5.5*"
    assert places(traced(text)) == [("1.5", 2), ("2.5", 3), ("3.5", 4), ("4.5", 6), ("5.5", 7)]


def test_plain_text_has_no_markup_but_has_numbering(traced):
    text = "2.1 Results\n\n1. It is <b 3.5>\n2. And\n\n    4.5 too, and we kept\n17. Then more."
    assert places(traced(text, name="notes.txt")) == [("3.5", 3), ("4.5", 6), ("17", 7)]


def test_a_notebook_claims_only_in_markdown_and_is_not_its_own_evidence(traced):
    output = {"output_type": "stream", "name": "stdout", "text": ["0.75"]}
    cells = [
        {"cell_type": "code", "source": ["x = 3"], "outputs": [output]},
        {"cell_type": "markdown", "source": ["# Café\n", "It is 0.75 here."]},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    result = traced(text, name="fit.ipynb", other_json="[1]", fit_ipynb=text)
    [(number, line)] = places(result)
    assert number == "0.75"
    assert "0.75 here" in text.split("\n")[line - 1]
    assert result.failed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "```\ncode\n\nIt is 5."),
        ("a.md", "<!-- note\n\nIt is 5."),
        ("a.html", "<pre>code<p>It is 5."),
        ("a.tex", r"\input{results}"),
        ("a.tex", r"\begin{comment} It is 5."),
    ],
)
def test_text_that_was_not_traced_is_named_and_is_no_pass(traced, name, text):
    result = traced(text, name=name)
    assert "unread_text" in [warning.code for warning in result.warnings]
    assert (result.failed, result.complete) == (True, False)
    arguments = ("trace", name, "--data", "results.json")
    assert [crossjudge(*arguments, *more).code for more in ([], ["--allow-degraded"])] == [3, 0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "> " * 150 + "5"),
        ("a.tex", "{" * 2000 + "5" + "}" * 2000),
        ("a.tex", "".join(rf"\def\{'a' * n}{{\{'a' * (n + 1)}}}" for n in range(1, 30)) + r"\a"),
        ("a.ipynb", "[]"),
        ("a.pdf", "%PDF-1.7 5"),
        ("a.md", " \n"),
    ],
    ids=["quotes", "braces", "macros", "notebook", "pdf", "empty"],
)
def test_a_document_that_cannot_be_read_is_refused(traced, name, text):
    with pytest.raises(UsageError):
        traced(text, name=name)


LINES = ["", "", "# Top 5", "- an item 2.5", "It is 7 < 9", "12 runs  ", "3.5% > x_y", "- 4 more"]


@given(st.lists(st.sampled_from(LINES)))
def test_the_shortcut_for_simple_markdown_agrees_with_the_parser(lines):
    quick, full = Builder(), Builder()
    assert read_simple("\n".join(lines), quick)
    read_parsed("\n".join(lines), full)

    def words(builder):
        return [
            (
                p.is_heading,
                p.text.split(),
                [p.line_at(n) for n, c in enumerate(p.text) if c.strip()],
            )
            for p in builder.passages
        ]

    assert words(quick) == words(full)
