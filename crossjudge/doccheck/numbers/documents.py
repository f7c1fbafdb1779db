"""Choosing a document's reader. Each is imported only when its format is met."""

import json
import re

from crossjudge.doccheck.numbers.markdown import read_markdown
from crossjudge.doccheck.numbers.noise import ordinary
from crossjudge.doccheck.numbers.passages import Builder
from crossjudge.doccheck.numbers.records import DocumentFormat
from crossjudge.doccheck.numbers.tex import plain_spellings
from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import well_formed

FORMATS: dict[str, DocumentFormat] = {
    **dict.fromkeys(("", ".md", ".markdown", ".mdx", ".qmd", ".rmd"), "markdown"),
    **dict.fromkeys((".tex", ".latex", ".ltx"), "latex"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".ipynb": "notebook",
}
# A cell of any other type must not be passed over as if it made no claim.
_HOLDS_PROSE = {"markdown": True, "code": False, "raw": False}
_ITEM = r"\s*(?:[-*•]\s|(?:\d{1,3}[.)]|\(\d{1,3}\))\s)"


def read_document(text: str, format: DocumentFormat) -> Builder:
    builder, text = Builder(), ordinary(text)
    if format == "markdown":
        read_markdown(text, builder)
    elif format == "latex":
        from crossjudge.doccheck.numbers.latex import read_latex

        read_latex(text, builder)
    elif format == "html":
        from crossjudge.doccheck.numbers.html import read_html

        read_html(text, builder)
    elif format == "notebook":
        _read_notebook(text, builder)
    else:
        _read_plain(text, builder)
    builder.finish()
    return builder


def _read_plain(text: str, builder: Builder) -> None:
    text = re.sub(r"(?ms)^```[^\n]*\n.*?^```", lambda code: "\n" * code[0].count("\n"), text)
    above = ""
    for number, line in enumerate(plain_spellings(text).split("\n"), 1):
        item = re.match(_ITEM, line)
        # A wrapped sentence can put its last number at the start of a line.
        if item and re.search(r"[a-z,]$", above) and not re.match(rf"{_ITEM}|\s*\W?1\D", above):
            item = item if re.match(r"\s*(?:[-*•]|\(?1\D)", line) else None
        is_heading = not above and re.fullmatch(r"#+ .*|\d+(?:\.\d+)*\.? +[A-Z][^.]{0,60}", line)
        if item or not above or not line.strip():
            builder.open("h1" if is_heading and not item else "p", number)
        builder.text((line[item.end() :] if item else line.lstrip("#")) + "\n", number)
        above = line.strip()


def _read_notebook(text: str, builder: Builder) -> None:
    """Only Markdown cells make claims. Lines are those of the file."""
    try:
        cells = [cell for cell in json.loads(text)["cells"] if _HOLDS_PROSE[cell["cell_type"]]]
        sources = ["".join(cell["source"]) for cell in cells]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError("The document is not a notebook.", "Save it as nbformat 4.") from None
    cursor, line = 0, 1
    for source in sources:
        lines = []
        for piece in source.split("\n"):
            # The longest stretch that every writer of JSON spells alike.
            sought = max(re.findall(r"[ !#-%(-.0-;=?-\[\]-~]*", piece), key=len)
            if (found := text.find(sought, cursor)) >= 0:
                line += text.count("\n", cursor, found)
                cursor = found + len(sought)
            lines.append(line)
        cell = Builder()
        read_markdown(ordinary(well_formed(source)).replace("\r\n", "\n").replace("\r", " "), cell)
        cell.finish()
        builder.warnings += [
            warning._replace(message=f"In the cell at line {lines[0]}: {warning.message}")
            for warning in cell.warnings
        ]
        for passage in cell.passages:
            marks = [(offset, lines[min(n, len(lines)) - 1]) for offset, n in passage.marks]
            builder.passages.append(passage._replace(marks=marks))
