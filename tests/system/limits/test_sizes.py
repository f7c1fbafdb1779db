"""Limits of size, scaled down. benchmarks/limits.py tries the real figures."""

import json
from pathlib import Path

import pytest

from benchmarks import limits_inputs as inputs
from crossjudge.providers.evidence.markup import read_html
from crossjudge.text.similarity import Remark, comparable
from tests.support.cli import crossjudge

DATA = "crossjudge.doccheck.numbers"


def trace(document="a.md", data="a.json", *more):
    for name, text in {"a.md": "Recall was 0.838.\n", "a.json": "[0.838]"}.items():
        if not Path(name).exists():
            Path(name).write_text(text)
    return crossjudge("trace", document, "--data", data, *more)


@pytest.mark.parametrize(
    ("limit", "most", "name", "make", "words"),
    [
        ("values.MOST_NODES", 9, "b.json", lambda n: str([0.838] * (n - 1)), "numbers and records"),
        ("values.MOST_NODES", 9, "b.jsonl", lambda n: "[]\n" * (n - 2) + "0.838", "records"),
        ("tables.MOST_CELLS", 20, "b.csv", lambda n: "\n" * (n // 2 + n % 2) + "0.838", "10 rows"),
        ("tables.MOST_CELLS", 20, "b.csv", lambda n: ",".join(["0.838"] * n), "cells"),
    ],
)
def test_data_is_refused_before_it_fills_memory(monkeypatch, limit, most, name, make, words):
    monkeypatch.setattr(f"{DATA}.{limit}", most)
    Path(name).write_text(make(most))
    assert trace(data=name).code == 0
    Path(name).write_text(make(most + 1))
    ran = trace(data=name)
    assert (ran.code, words in ran.err) == (2, True)


def test_a_workbook_of_one_endless_row_is_refused_unparsed(monkeypatch):
    monkeypatch.setattr(f"{DATA}.tables.MOST_ELEMENTS", 2_000)
    for blanks, code in ((1_000, 0), (2_000, 2)):
        row = f"<row><c><v>0.838</v></c>{'<c/>' * blanks}</row>"
        Path("b.xlsx").write_bytes(inputs.workbook([row]))
        assert (ran := trace(data="b.xlsx")).code == code
    assert "2,000 XML elements" in ran.err


def test_spans_count_as_cells_across_a_documents_tables(monkeypatch):
    monkeypatch.setattr("crossjudge.doccheck.numbers.passages.MOST_TABLE_CELLS", 100)
    for last, code in ((50, 0), (51, 2)):
        tables = (f"<table><td colspan={width}>0.838</table>" for width in (50, last))
        Path("b.html").write_text("".join(tables))
        assert (ran := trace("b.html")).code == code
    assert "100 cells" in ran.err


def test_latex_and_the_allow_file_have_smaller_limits_than_other_documents():
    Path("b.tex").write_text("a" * 5_000_001)
    assert "larger than 5 MB" in trace("b.tex").err
    assert "larger than 1 MB" in trace("a.md", "a.json", "--allow", "b.tex").err


def test_a_blob_that_no_ledger_could_give_back_is_not_imported(monkeypatch):
    monkeypatch.setattr("crossjudge.api.transfer.MAX_BLOB_BYTES", 2**20)
    Path("run.jsonl").write_text(json.dumps({"blob": "0", "text": "a" * (2**20 + 1)}))
    ran = crossjudge("import", "run.jsonl")
    assert (ran.code, "larger than 1 MiB" in ran.err) == (2, True)


def test_one_tools_findings_are_never_paired_with_each_other():
    remarks = [Remark("lint", "", "a.py")] * 10_000 + [Remark("seat", "", "a.py")]
    assert list(comparable(remarks)) == [(index, 10_000) for index in range(10_000)]


def test_tables_nested_by_the_thousand_keep_their_words():
    text, _ = read_html(inputs.nested(2_000, "<table><tr><td>word", "", core=""))
    assert text.count("word") == 2_000
