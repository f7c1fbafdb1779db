"""XLSX workbooks: the values that each sheet last showed."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl

from crossjudge.doccheck.numbers.tables import Row, read_rows
from crossjudge.doccheck.numbers.values import (
    MOST_CELLS,
    TOO_MANY_CELLS,
    Digits,
    UnreadableError,
    Values,
    joined,
)
from crossjudge.text.wording import listed

UNPACKED_BYTES = 200 * 10**6
MOST_ELEMENTS = 3_000_000


def read_workbook(data: bytes, values: Values) -> None:
    try:
        _check_size(data)
        shown, written = dict(sheets_of(data, computed=True)), dict(sheets_of(data, computed=False))
    except UnreadableError:
        raise
    # openpyxl raises whatever its parts happen to.
    except Exception as error:
        raise UnreadableError(f"it is not an XLSX workbook ({error})") from None
    for title, rows in shown.items():
        table: list[Row] = [
            (line, [_text(cell, values) for cell in row])
            for line, row in enumerate(rows, 1)
            if any(cell is not None for cell in row)
        ]
        read_rows(table, joined("", title), values)
        if missing := [
            f"row {line}"
            for line, (row, sources) in enumerate(zip(rows, written[title], strict=True), 1)
            if any(cell is None and source for cell, source in zip(row, sources, strict=False))
        ]:
            message = f"formulas in {title}, {listed(missing)}, have no saved value."
            values.warn("unread_data", f"{message} Open the workbook and save it again.")


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never yields more than the size that an entry declares.
        if sum(entry.file_size for entry in archive.infolist()) > UNPACKED_BYTES:
            raise UnreadableError(f"it unpacks to over {UNPACKED_BYTES // 10**6} MB, the limit")
        # openpyxl builds a whole row, and all shared strings, before we can count a cell.
        parts = map(archive.read, archive.infolist())
        if sum(part.count(b"<") - part.count(b"</") for part in parts) > MOST_ELEMENTS:
            raise UnreadableError(f"it holds over {MOST_ELEMENTS:,} XML elements, the limit")


def sheets_of(data: bytes, *, computed: bool) -> Iterator[tuple[str, list[tuple[Any, ...]]]]:
    cells = 0
    with warnings.catch_warnings(action="ignore"):
        book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
        for sheet in book.worksheets:
            # Some writers declare the wrong extent, which would cut the sheet short.
            sheet.reset_dimensions()
            rows = []
            for row in sheet.iter_rows(values_only=True):
                if (cells := cells + len(row) + 1) > MOST_CELLS:
                    raise UnreadableError(TOO_MANY_CELLS)
                rows.append(row)
            yield sheet.title, rows


def _text(cell: object, values: Values) -> str:
    if type(cell) in (int, float):
        return Digits(cell)
    return values.hidden(cell) if isinstance(cell, str) else ""
