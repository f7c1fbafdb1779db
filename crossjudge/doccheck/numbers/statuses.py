"""From a document and its evidence to a status for each number."""

import re
from collections.abc import Iterator
from decimal import Context, Decimal, localcontext

from crossjudge.doccheck.numbers.claims import Claim, claims_in, quantities_in_words
from crossjudge.doccheck.numbers.documents import read_document
from crossjudge.doccheck.numbers.names import Names
from crossjudge.doccheck.numbers.numerals import spelt_numbers, uses_decimal_commas
from crossjudge.doccheck.numbers.passages import Passage
from crossjudge.doccheck.numbers.records import Caution, Material, Near, Outcome, Traced
from crossjudge.doccheck.numbers.support import (
    Pool,
    Selection,
    holds,
    nearest,
    supporter,
    telling_values,
)
from crossjudge.text.wording import plural

CROWDED_POOL = 2_000
_CONTEXT = 45


def decide(material: Material) -> Outcome:
    document = read_document(material.text, material.format)
    commas = uses_decimal_commas("\n".join(p.text for p in document.passages if not p.is_heading))
    judge = _Judge(Pool(material.evidence), commas)
    # Wide enough to be exact, and never the caller's.
    with localcontext(Context(prec=1000)):
        numbers = [
            number
            for passage in document.passages
            for _, number in sorted(judge.numbers_in(passage, material.vague), key=lambda n: n[0])
        ]
    numbers, unused = _with_allowances(numbers, material)
    warnings = [*material.warnings, *document.warnings, *judge.warnings, *unused]
    if (size := len(judge.pool.values)) > CROWDED_POOL:
        message = f"Among {plural(size, 'value')}, a number can match by coincidence."
        warnings.append(Caution("crowded_pool", f"{message} Prefer summary files."))
    if not numbers:
        warnings.append(Caution("no_numbers", f"No number was found in {material.name}."))
    return Outcome(numbers, warnings, any(number.fails(material.strict) for number in numbers))


class _Judge:
    def __init__(self, pool: Pool, commas: bool) -> None:
        self.pool, self._commas = pool, commas
        self.warnings: list[Caution] = []
        self._names = Names(pool)

    def numbers_in(self, passage: Passage, vague: bool) -> Iterator[tuple[int, Traced]]:
        for claim in claims_in(passage, self._commas):
            yield claim.number.start, self._traced(claim, passage)
        for match in quantities_in_words(passage.text) if vague else ():
            text, context = " ".join(match[0].split()), _context(passage, *match.span())
            line = passage.line_at(match.start())
            yield match.start(), Traced(text, line, "uncheckable", context=context)

    def _traced(self, claim: Claim, passage: Passage) -> Traced:
        number = claim.number
        line = passage.line_at(number.start)
        named = self._named_by_table(claim, passage)
        among = named or self.pool.everything
        why = "Its row and column name another value." if named else ""
        if named and not named.indexes:
            why = "Its row and column name a result that is missing."
        if claim.bound:
            index, closest, why = self._bound(claim, passage, named)
        else:
            index = supporter(claim, self.pool, among)
            closest = nearest(claim, self.pool, among) if index is None else []
        if index is not None:
            return Traced(number.text, line, "supported", self.pool.source(index))
        near = [Near(self.pool.values[each], self.pool.source(each)) for each in closest]
        context = _context(passage, number.start, number.end)
        return Traced(number.text, line, "unsupported", None, near, context, why)

    def _named_by_table(self, claim: Claim, passage: Passage) -> Selection | None:
        """Only a cell's first number is its value: what follows is a deviation or a remark."""
        cell = passage.cell
        if not cell or cell.is_heading or re.search(r"\w", passage.text[: claim.start]):
            return None
        return self._names.of_cell(cell)

    def _bound(
        self, claim: Claim, passage: Passage, named: Selection | None
    ) -> tuple[int | None, list[int], str]:
        """The value that supports it; or else those that break it, and why."""
        found = (named, True) if named else self._names.of_sentence(passage.text, claim)
        among, is_sure = found or (self.pool.everything, False)
        telling = telling_values(claim, among)
        holding = [index for index in telling if holds(claim, self.pool, index)]
        if found and (broken := [index for index in telling if index not in holding]):
            why = "The value that it names breaks the bound."
            return None, list(dict.fromkeys(broken))[:3], why
        if not holding:
            return None, nearest(claim, self.pool, among), "No value is within the bound."
        if not is_sure:
            message = (
                f"Line {passage.line_at(claim.number.start)}: the bound {claim.bound}"
                f" {claim.number.text} names no whole key. It holds for"
                f" {self.pool.source(holding[0])}, which may be unrelated."
            )
            self.warnings.append(Caution("unnamed_bound", message))
        return holding[0], [], ""


def _with_allowances(
    numbers: list[Traced], material: Material
) -> tuple[list[Traced], list[Caution]]:
    entries = {_allow_key(entry.number): entry for entry in reversed(material.allowances)}
    used, result = set(), []
    for number in numbers:
        if entries and number.status != "supported":
            key = _allow_key(number.text)
            if entry := entries.get(key) or entries.get(key.removesuffix("%")):
                used.add(entry)
                source = f"{entry.source}: {entry.reason}"
                number = Traced(number.text, number.line, "allowed", source)
        result.append(number)
    return result, [
        Caution("unused_allowance", f"{entry.source} allows {entry.number}, which nothing needs.")
        for entry in material.allowances
        if entry not in used
    ]


def _allow_key(written: str) -> str:
    """`1,200` and `1200` are one entry, and `5` and `5.0` are two."""
    numbers = list(spelt_numbers(written))
    if len(numbers) != 1:
        return " ".join(written.lower().split())
    return str(Decimal(numbers[0].decimal)) + "%" * numbers[0].percent


def _context(passage: Passage, start: int, end: int) -> str:
    if passage.cell:
        return " ".join(" | ".join(passage.cell.row).split())[: 4 * _CONTEXT]
    first, last = max(start - _CONTEXT, 0), end + _CONTEXT
    words = " ".join(passage.text[first:last].split())
    return "…" * (first > 0) + words + "…" * (last < len(passage.text))
