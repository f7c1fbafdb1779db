"""A trace, laid out for a person."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crossjudge.rules.text import plural
from crossjudge.rules.tracing.records import Outcome, Traced
from crossjudge.state.document import (
    Block,
    Bullets,
    Card,
    Document,
    Heading,
    Paragraph,
    Remark,
    Table,
)

if TYPE_CHECKING:
    from crossjudge.state.trace import TracedNumber, TraceResult

BLIND_SPOT = (
    "Blind spot: trace shows that a number is stored, not that its sentence is true."
    " A right number in a false sentence passes."
)


def trace_summary(result: "TraceResult | Outcome") -> str:
    counts = Counter(number.status for number in result.numbers)
    parts = [f"{counts['supported']:,} supported"] + [
        f"{counts[status]:,} {status}"
        for status in ("unsupported", "uncheckable", "allowed")
        if counts[status]
    ]
    return f"{plural(len(result.numbers), 'number')}: {', '.join(parts)}."


def trace_blocks(result: "TraceResult | Outcome", verbose: bool = False) -> list[Block]:
    """The numbers that need attention, the warnings and the blind spot."""
    numbers = result.numbers
    blocks: list[Block] = [_card(each) for each in numbers if each.status == "unsupported"]
    if in_words := [each for each in numbers if each.status == "uncheckable"]:
        items = [f'Line {each.line}: "{each.text}"' for each in in_words]
        blocks += [Heading("In words, so not checked"), Bullets(items)]
    if verbose and (passed := [each for each in numbers if each.source]):
        rows = [(str(each.line), each.text, each.status, each.source or "") for each in passed]
        blocks += [Heading("Traced"), Table(("line", "number", "status", "source"), rows)]
    if result.warnings:
        blocks += [Heading("Warnings"), Bullets([each.message for each in result.warnings])]
    return [*blocks, Paragraph(BLIND_SPOT, "quiet")]


def trace_document(name: str, result: "TraceResult | Outcome", verbose: bool) -> Document:
    verdict = "FAILED" if result.failed else "PASS"
    if result.warnings:
        verdict += f" ({plural(len(result.warnings), 'warning')})"
    headline = f"{verdict}: {name} has {trace_summary(result)}"
    return Document(trace_blocks(result, verbose), headline, "bad" if result.failed else "good")


def _card(number: "TracedNumber | Traced") -> Card:
    return Card(number.text, "unsupported", f"line {number.line}", "bad", None, [*_remarks(number)])


def _remarks(number: "TracedNumber | Traced") -> Iterator[Remark]:
    if isinstance(number, Traced):
        yield Remark("In", number.context)
        if number.why:
            yield Remark("Why", number.why)
    if number.nearest:
        yield Remark("Nearest", "; ".join(f"{n.value} ({n.source})" for n in number.nearest))
