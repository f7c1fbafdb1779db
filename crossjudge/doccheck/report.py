"""Laying out what `lint` and `render` found, and what `packet` wrote."""

from pathlib import Path
from typing import get_args

from crossjudge.doccheck import blind_spot
from crossjudge.state.base import Json
from crossjudge.state.doccheck import CURES, LintResult, Mechanism, Packet, Problem, RenderResult
from crossjudge.state.document import Block, Bullets, Document, Heading, Paragraph, Table
from crossjudge.text.wording import listed, plural

_LINT_LIMIT = "lint knows English wordings, not meanings: a brief can lead in words that it misses."


def lint_document(result: LintResult) -> Document:
    if not result.phrases:
        return Document(_lint_blocks(result), "PASS: no leading phrase was found.", "good")
    headline = f"BLOCKED: {plural(len(result.phrases), 'leading phrase')}."
    return Document(_lint_blocks(result), headline, "bad")


def render_document(result: RenderResult) -> Document:
    checked = f"{plural(result.texts, 'text')} of {plural(result.figures, 'figure')}"
    if not result.problems:
        return Document(_render_blocks(result), f"PASS: no problem in {checked}.", "good")
    headline = f"BLOCKED: {plural(len(result.problems), 'problem')} in {checked}."
    return Document(_render_blocks(result), headline, "bad")


def packet_summary(packet: Packet, output: Path) -> Json:
    warnings = [f"Not shown: {gap}." for gap in packet.left_out]
    warnings += [
        f"Secrets were masked in {file.name}, line {listed(list(map(str, file.masked_lines)))}."
        for file in packet.files
        if file.masked_lines
    ]
    if not any(file.role == "data" for file in packet.files):
        warnings.append("There is no data, so the reader can check the document only with itself.")
    return {
        "output": str(output),
        "size": packet.size,
        "sha256": packet.sha256,
        "files": [file.name for file in packet.files],
        "warnings": warnings,
    }


def packet_document(packet: Packet, output: Path) -> Document:
    blocks: list[Block] = [Paragraph(f"sha256 {packet.sha256}")]
    blocks += [Paragraph(each, "warning") for each in packet_summary(packet, output)["warnings"]]
    place = "standard output" if str(output) == "-" else output
    files = plural(len(packet.files), "file")
    return Document(blocks, f"Wrote the brief and {files} to {place}: {packet.size} bytes.")


def _lint_blocks(result: LintResult) -> list[Block]:
    blocks: list[Block] = []
    for mechanism in get_args(Mechanism):
        if phrases := [each for each in result.phrases if each.mechanism == mechanism]:
            places = [f'line {phrase.line}: "{phrase.text}"' for phrase in phrases]
            blocks += [Heading(mechanism), Bullets(places), Paragraph(phrases[0].advice)]
    return [*blocks, Paragraph(_LINT_LIMIT, "quiet")]


def _render_blocks(result: RenderResult) -> list[Block]:
    """Ends with the blind spot."""
    blocks: list[Block] = []
    for rule, cure in CURES.items():
        if problems := [problem for problem in result.problems if problem.rule == rule]:
            blocks += [Heading(f"{rule} ({len(problems)})"), _listing(problems), Paragraph(cure)]
    if result.outlines:
        blocks.append(Paragraph(f"Outlined in {listed(result.outlines)}."))
    return [*blocks, Paragraph(blind_spot("render"), "quiet")]


def _listing(problems: list[Problem]) -> Block:
    """Every tick label of an axis has the same problem, so those share a row."""
    texts: dict[str, list[str]] = {}
    for problem in problems:
        texts.setdefault(problem.detail, []).append(f'"{problem.text}"')
    return Table(("problem", "text"), [(detail, listed(each, 8)) for detail, each in texts.items()])
