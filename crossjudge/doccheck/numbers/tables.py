"""Values in rows and columns: delimited text, and what a workbook's sheets last showed."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from crossjudge.doccheck.numbers.values import (
    MOST_CELLS,
    TOO_MANY_CELLS,
    Digits,
    UnreadableError,
    Values,
    cell_values,
    is_dated,
    joined,
    labelled,
)
from crossjudge.text.wording import listed

Row = tuple[int, Sequence[str]]

_AMBIGUOUS = r"[^\d.,]*[1-9]\d?\d?[.,]\d{3}[^\d.,]*"

UNPACKED_BYTES = 200 * 10**6
MOST_ELEMENTS = 3_000_000


def read_delimited(text: str, values: Values, usual: str = ",") -> None:
    if text.count("\n") > MOST_CELLS // 2:
        raise UnreadableError(f"it has over {MOST_CELLS // 2:,} rows, the limit")
    text = text.rstrip("\x1a")
    delimiter = ""
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t]*(?=\n)', text):
        delimiter, text = declared[1], text[declared.end() :]
    text = _without_comments(text)
    delimiter = delimiter or _delimiter(text, usual)
    try:
        rows = list(_rows(text, delimiter, strict=True))
    except csv.Error as error:
        if "expected after" not in str(error):
            raise UnreadableError(f"it is not a table ({error}; check its quotes)") from None
        rows = list(_rows(text, delimiter, strict=False))
    _read_rows(rows, "", values, usual_commas=delimiter == ";")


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
        _read_rows(table, joined("", title), values)
        if missing := [
            f"row {line}"
            for line, (row, sources) in enumerate(zip(rows, written[title], strict=True), 1)
            if any(cell is None and source for cell, source in zip(row, sources, strict=False))
        ]:
            message = f"formulas in {title}, {listed(missing)}, have no saved value."
            values.warn("unread_data", f"{message} Open the workbook and save it again.")


def sheets_of(data: bytes, *, computed: bool) -> Iterator[tuple[str, list[tuple[Any, ...]]]]:
    import openpyxl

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


def _without_comments(text: str) -> str:
    """A first line such as `#,team,score` is a header."""
    first, newline, rest = text.partition("\n")
    if first.startswith("#") and re.search(r"\d", first):
        first = ""
    return first + newline + re.sub(r"(?m)^#(?!\d+[,;\t|]|N/A|DIV).*", "", rest)


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    spanned = 0
    for cells in reader:
        if (spanned := spanned + len(cells)) > MOST_CELLS:
            raise UnreadableError(TOO_MANY_CELLS)
        if any(cell.strip() for cell in cells):
            yield reader.line_num, cells


def _delimiter(text: str, usual: str) -> str:
    """The one that splits most rows alike. A comma comes last, since numbers hold commas too."""
    best, best_score = usual, 0.0
    for delimiter in "\t;|,":
        try:
            rows = [row for _, row in islice(_rows(text[:100_000], delimiter, strict=False), 200)]
        except csv.Error:
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        score = (widths.total() + max(widths.values(), default=0)) / (2 * len(rows) or 1)
        if score > best_score + 0.1:
            best, best_score = delimiter, score
    if best == "," and text.strip() and "," not in text.lstrip().partition("\n")[0]:
        # One column of decimal commas under its heading.
        body = text.strip().split("\n")[1:]
        if body and all(re.fullmatch(r"-?\d+(?:,\d+)?|", line.strip()) for line in body):
            return ";"
    if not best_score and re.search(r"\d +-?\d+\.", text):
        lines = text.count("\n") + 1
        if len(text.split(maxsplit=lines)) > lines:
            return " "
    return best


def _read_rows(rows: Sequence[Row], field: str, values: Values, usual_commas: bool = False) -> None:
    start, header = _header(rows)
    body = rows[start:]
    commas = _decimal_commas(body, values, usual_commas)
    for line, cells in rows[: max(start - 1, 0)]:
        # Above the header, only a setting such as `samples,120` is data.
        if len(filled := [cell for cell in cells if cell.strip()]) == 2:
            for value in _values(filled[1], usual_commas):
                values.add(joined(joined(field, f"[line {line}]"), filled[0]), value)
    if _is_row_index(header, body):
        header, body = header[1:], [(line, cells[1:] or [""]) for line, cells in body]
        commas = {column - 1: uses for column, uses in commas.items()}
    numeric = {n for _, cells in body[:200] for n, cell in enumerate(cells) if _values(cell, False)}
    for line, cells in body:
        found = [_values(cell, commas.get(n, False)) for n, cell in enumerate(cells)]
        labels = [cell for cell, own in zip(cells, found, strict=True) if not own and cell.strip()]
        if found[0] and header and len(cells) > 1 and re.fullmatch(r"\d+\w?", cells[0].strip()):
            labels.insert(0, cells[0] if cells[0][-1].isalpha() else f"{header[0]} {cells[0]}")
        place = labelled(joined(field, f"[line {line}]"), labels)
        for column, own in enumerate(found):
            key = header[column].strip() if column < len(header) else ""
            if key and not own and column in numeric:
                values.lack(joined(place, key))
            for value in () if is_dated(key) else own:
                values.add(joined(place, key or f"[column {column + 1}]"), value)


def _is_row_index(header: Sequence[str], body: Sequence[Row]) -> bool:
    """pandas and R number their rows in a column without a name."""
    if len(header) < 2 or header[0].strip() not in ("", "Unnamed: 0"):
        return False
    firsts = [cells[0].strip() for _, cells in body]
    return any(firsts == [str(n + start) for n in range(len(body))] for start in (0, 1))


def _values(cell: str, commas: bool) -> list[str]:
    return [str(cell)] if type(cell) is Digits else cell_values(cell, commas)


def _header(rows: Sequence[Row]) -> tuple[int, Sequence[str]]:
    """Where the data starts, and the names of its columns if it has any."""
    filled = [[cell for cell in cells if cell.strip()] for _, cells in rows[:200]]
    counted = [cells for cells in filled if any(map(cell_values, cells))]
    width = Counter(map(len, reversed(counted))).most_common(1)[0][0] if counted else 0
    start = 0
    for index, cells in enumerate(filled):
        numbers = [cell.strip() for cell in cells if cell_values(cell)]
        # Years and the like head columns too: `region,2023,2024`.
        are_names = all(re.fullmatch(r"(?:19|20)\d\d|\d+-?[A-Za-z]{4,}.*", n) for n in numbers)
        if not numbers or (are_names and not start and len(cells) > len(numbers) > 1):
            if len(cells) >= width - 1 and (not start or len(cells) > len(filled[start - 1])):
                start = index + 1
        elif len(cells) >= width or (start and len(filled[start - 1]) >= max(width, 2)):
            break
    return start, rows[start - 1][1] if start else ()


def _decimal_commas(rows: Sequence[Row], values: Values, usual: bool) -> dict[int, bool]:
    """For each column, by its own clear cases, or else the table's."""
    votes: dict[int, Counter[bool]] = {}
    unclear: dict[int, tuple[int, str]] = {}
    for line, cells in rows:
        for column, cell in enumerate(cells):
            if type(cell) is Digits or not ("," in cell or "." in cell):
                continue
            if re.fullmatch(_AMBIGUOUS, cell):
                unclear.setdefault(column, (line, cell.strip()))
            elif (
                mark := re.fullmatch(r"[^\w.,]*[\d.,'\s]*([.,])\d+(?:[eE][-+]?\d+)?\D*", cell)
            ) and (cell_values(cell)):
                is_grouping = cell.count(mark[1]) > 1
                votes.setdefault(column, Counter())[(mark[1] == ",") != is_grouping] += 1
    overall = sum(votes.values(), Counter[bool]())
    commas = {column: own[True] > own[False] for column, own in votes.items()}
    for column, (line, cell) in unclear.items():
        if column not in commas:
            commas[column] = overall[True] > overall[False] if overall else usual and "," in cell
            if not overall and (usual or "," in cell) and not re.search(r"[$£]", cell):
                read = " ".join(cell_values(cell, commas[column]))
                message = f"{cell} on line {line} can be read two ways, and was read as {read}."
                if read:
                    values.warn("ambiguous_number", f"{message} Save it without grouping marks.")
    return commas


def _check_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never yields more than the size that an entry declares.
        if sum(entry.file_size for entry in archive.infolist()) > UNPACKED_BYTES:
            raise UnreadableError(f"it unpacks to over {UNPACKED_BYTES // 10**6} MB, the limit")
        # openpyxl builds a whole row, and all shared strings, before we can count a cell.
        parts = map(archive.read, archive.infolist())
        if sum(part.count(b"<") - part.count(b"</") for part in parts) > MOST_ELEMENTS:
            raise UnreadableError(f"it holds over {MOST_ELEMENTS:,} XML elements, the limit")


def _text(cell: object, values: Values) -> str:
    if type(cell) in (int, float):
        return Digits(cell)
    return values.hidden(cell) if isinstance(cell, str) else ""
