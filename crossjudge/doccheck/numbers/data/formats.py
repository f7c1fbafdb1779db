"""Choosing a data file's reader. Each is imported only when its format is met."""

import re

from crossjudge.doccheck.numbers.data.trees import json_documents, read_json, read_toml
from crossjudge.doccheck.numbers.data.values import UnreadableError, Values
from crossjudge.doccheck.numbers.noise import is_binary, is_own_report, ordinary
from crossjudge.text.encoding import decode_document

_JSON = (".json", ".jsonl", ".ndjson", ".jsonc")
_TABLES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_WORKBOOKS = (".xlsx", ".xlsm")
# What is read in a folder. A file that is named outright is read whatever it is called.
SUFFIXES = (
    *(*_JSON, *_TABLES, *_WORKBOOKS),
    *(".yaml", ".yml", ".toml", ".ipynb", ".txt", ".log", ".out", ".dat"),
)


def read_file(data: bytes, suffix: str, values: Values) -> None:
    suffix = suffix.lower()
    if suffix in _WORKBOOKS:
        from crossjudge.doccheck.numbers.data.workbooks import read_workbook

        return read_workbook(data, values)
    text = decode_document(data)
    if is_binary(text):
        raise UnreadableError("it is not text or XLSX")
    if text.startswith("version https://git-lfs"):
        raise UnreadableError("it is a Git LFS pointer, not the data")
    if is_own_report(text):
        return values.warn("unread_data", "crossjudge wrote it, so it is no evidence.")
    text = _as_typed(values.hidden(text))
    if suffix in _JSON:
        return read_json(text, values)
    if suffix == ".toml":
        return read_toml(text, values)
    if suffix in _TABLES:
        from crossjudge.doccheck.numbers.data.tables import read_delimited

        return read_delimited(text, values, _TABLES[suffix])
    if suffix in (".yaml", ".yml"):
        from crossjudge.doccheck.numbers.data.yaml_files import read_yaml

        return read_yaml(text, values)
    if suffix == ".ipynb":
        from crossjudge.doccheck.numbers.data.texts import read_notebook

        return read_notebook(text, values)
    return read_output(text, values)


def read_output(text: str, values: Values) -> None:
    """Text with no name to say what it is: JSON, a table, or else lines."""
    from crossjudge.doccheck.numbers.data.tables import read_delimited
    from crossjudge.doccheck.numbers.data.texts import read_text

    if _is_json(text):
        read_json(text, values)
    elif _is_table(text):
        read_delimited(text, values)
    else:
        read_text(text, values)


def _as_typed(text: str) -> str:
    """Undoes what copying from a page or a chat adds: a code fence, and no-break spaces."""
    if fenced := text.lstrip().startswith("```") and re.fullmatch(
        r"(?s)(\s*)```\w*(\n.*)```\s*", text
    ):
        text = fenced[1] + fenced[2]
    return ordinary(text.replace("\u00a0", " "))


def _is_json(text: str) -> bool:
    try:
        return text.lstrip()[:1] in ("{", "[") and bool(json_documents(text))
    except UnreadableError:
        return False


def _is_table(text: str) -> bool:
    """A header of bare names, over rows of the same width."""
    header, *rows = text.strip().split("\n")
    return bool(rows) and any(
        mark in header
        and all(re.fullmatch(r'"?[A-Za-z][\w@%()/.-]*"?', name) for name in header.split(mark))
        and all(row.count(mark) == header.count(mark) for row in rows)
        for mark in ",;\t"
    )
