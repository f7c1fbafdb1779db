"""The text of an HTML page, as light Markdown that keeps tables and code.

The main text is not guessed at, since a price or a limit often looks like boilerplate.
"""

import re
import warnings
from collections import defaultdict

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

_UNSEEN = ("script", "style", "template", "title", "nav", "iframe", "noscript")
# Their marks would only come between the words of a quote.
_PLAIN = ["a", "b", "strong", "i", "em", "sub"]
# The converter would run these into their neighbours.
_BLOCKS = ("main", "header", "footer", "aside", "details", "summary", "figure", "form", "address")
_SET_APART = ("button", "label", "option")
_TABLE_PARTS = ("thead", "tbody", "tfoot", "tr", "td", "th")
_LONGEST_SPAN = 100

warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def read_html(markup: str) -> tuple[str, str]:
    """The text and the title."""
    page = BeautifulSoup(markup, "lxml")
    heading = page.select_one("head > title") or page.h1
    title = heading.get_text(" ", strip=True) if heading else ""
    for picture in page.find_all(["img", "svg"]):
        _put_in_words(picture)
    for unseen in page.find_all(_UNSEEN):
        unseen.extract()
    for raised in page.find_all("sup"):
        raised.insert(0, "^")
    for block in page.find_all(_BLOCKS):
        block.name = "div"
    for control in page.find_all(_SET_APART):
        control.insert_after(" ")
    _prepare_tables(page)
    converter = MarkdownConverter(
        strip=_PLAIN,
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    try:
        text = converter.convert_soup(page)
    except RecursionError:  # Hundreds of tags were left open. The words matter more than the form.
        text = page.get_text("\n", strip=True)
    text = text.replace("\xa0", " ").replace("\xad", "")
    return re.sub(r"\n{3,}", "\n\n", text).strip(), title


def _put_in_words(picture: Tag) -> None:
    """In a table of features, a tick is often an icon with a label."""
    label = picture.get("alt") or picture.get("aria-label")
    label = label or (picture.title.get_text() if picture.title else "")
    picture.replace_with(f" {label} " if label else "")


def _prepare_tables(page: Tag) -> None:
    # Searching each table in turn would take the square of their depth.
    within: dict[int, list[Tag]] = defaultdict(list)
    for tag in page.find_all([*_TABLE_PARTS, "pre", "table"]):
        within[id(tag.find_parent("table"))].append(tag)
    for table in page.find_all("table"):
        parts = [tag for tag in within[id(table)] if tag.name in _TABLE_PARTS]
        if len(parts) < len(within[id(table)]):
            # A Markdown cell is one line, which would flatten code or another table.
            for part in (table, *parts):
                part.name = "div"
        else:
            _repeat_spans([part for part in parts if part.name == "tr"])


def _repeat_spans(rows: list[Tag]) -> None:
    """Writes a merged cell in each place that it covers, so that columns stay in line."""
    covered: dict[tuple[int, int], str] = {}
    for y, row in enumerate(rows):
        x = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while (y, x) in covered:
                cell.insert_before(_cell(covered[y, x]))
                x += 1
            height, width = _take_span(cell, "rowspan"), _take_span(cell, "colspan")
            if height * width > 1:
                text = cell.get_text(" ", strip=True)[:200]
                below = range(y, min(y + height, len(rows)))
                covered |= {(down, x + over): text for down in below for over in range(width)}
            x += 1
        while (y, x) in covered:
            row.append(_cell(covered[y, x]))
            x += 1


def _take_span(cell: Tag, name: str) -> int:
    span = str(cell.attrs.pop(name, "")).strip()
    return min(max(int(span[:4]), 1), _LONGEST_SPAN) if span.isdecimal() else 1


def _cell(text: str) -> Tag:
    cell = Tag(name="td")
    cell.string = text
    return cell
