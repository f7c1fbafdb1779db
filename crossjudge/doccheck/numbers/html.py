"""The text of HTML, alone or inside Markdown."""

from html.parser import HTMLParser

from crossjudge.doccheck.numbers.numerals import plain_spellings
from crossjudge.doccheck.numbers.passages import Builder


def read_html(text: str, builder: Builder, first_line: int) -> None:
    reader = _Reader(builder, first_line)
    if (start := text.rfind("<!--")) > text.rfind("-->"):
        builder.unread(first_line + text.count("\n", 0, start), "a comment has no end")
        text = text[:start]
    # Python's parser gives up on a marked section that it does not know.
    reader.feed(text.replace("<![", "<! ["))
    reader.close()


class _Reader(HTMLParser):
    def __init__(self, builder: Builder, first_line: int) -> None:
        super().__init__()
        self._builder, self._lines_above = builder, first_line - 1

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        spans = {name: int(n) for name, n in attrs if n and n.isdecimal() and len(n) < 5}
        self._builder.open(tag, self._line(), spans.get("colspan", 1), spans.get("rowspan", 1))

    def handle_endtag(self, tag: str) -> None:
        self._builder.close(tag)

    def handle_data(self, data: str) -> None:
        self._builder.text(plain_spellings(data), self._line())

    def _line(self) -> int:
        return self._lines_above + self.getpos()[0]
