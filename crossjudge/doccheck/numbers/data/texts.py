"""Values in logs, printed output and notebooks."""

import re
from typing import Any

from crossjudge.doccheck.numbers.data.trees import json_documents, read_tree
from crossjudge.doccheck.numbers.data.values import (
    UnreadableError,
    Values,
    cell_values,
    is_dated,
    joined,
    labelled,
    stored,
)
from crossjudge.doccheck.numbers.noise import ordinary, without_noise
from crossjudge.doccheck.numbers.numerals import spelt_numbers, uses_decimal_commas

_KEY = r"([A-Za-z][\w@/-]*(?: [A-Za-z][\w-]*){0,2})(?: ?\([^()]*\))?[\"']?[\s:=$]*$"


def read_text(text: str, values: Values, field: str = "") -> None:
    """Each number is filed under the words before it."""
    text = ordinary(text)
    commas = uses_decimal_commas(text)
    for number, line in enumerate(text.split("\n"), 1):
        line = without_noise(re.sub(r"^\s*(?:#|//).*|\s#\s.*", "", line))
        place, end = joined(field, f"[line {number}]"), 0
        for spelt in spelt_numbers(line, commas):
            key = re.search(_KEY, line[max(end, spelt.start - 80) : spelt.start])
            end = spelt.end + len(spelt.unit)
            if spelt.unit not in ("st", "nd", "rd", "th") and not (key and is_dated(key[1])):
                value = stored(spelt.decimal, spelt.percent, line[spelt.end : spelt.end + 12])
                values.add(joined(place, key[1]) if key else place, value)


def read_notebook(text: str, values: Values) -> None:
    """Outputs only: source, errors and images are no results."""
    try:
        [(_, notebook)] = json_documents(text)
        for number, cell in enumerate(notebook["cells"], 1):
            for output in cell.get("outputs", ()):
                _read_output(output, f"[cell {number}]", values)
    except (KeyError, TypeError, AttributeError, ValueError):
        raise UnreadableError("it is not a notebook in nbformat 4") from None


def _read_output(output: dict[str, Any], field: str, values: Values) -> None:
    data = output.get("data", {})
    if output["output_type"] == "stream":
        if output.get("name") != "stderr":
            read_text("".join(output["text"]), values, field)
    elif "application/json" in data:
        read_tree(data["application/json"], field, values)
    elif "<table" in (html := "".join(data.get("text/html", ""))):
        _read_html(html, field, values)
    else:
        shown = "".join(data.get("text/markdown") or data.get("text/plain", ""))
        # `<Figure size 640x480 with 1 Axes>` describes an object.
        read_text(re.sub(r"<[A-Za-z][\w.]*[ :][^<>\n]*>", "", shown), values, field)


def _read_html(html: str, field: str, values: Values) -> None:
    from crossjudge.doccheck.numbers.documents import read_document

    for passage in read_document(html, "html").passages:
        if not (cell := passage.cell):
            read_text(passage.text, values, field)
        # A data frame numbers its rows in a column with no heading.
        elif not cell.is_heading and (cell.column or cell.headings or not cell.row[1:]):
            place = field
            for label in [text for text in cell.row if text and not cell_values(text)][:6]:
                place = labelled(place, label)
            for heading in cell.headings:
                place = joined(place, heading)
            for value in cell_values(passage.text):
                values.add(place, value)
