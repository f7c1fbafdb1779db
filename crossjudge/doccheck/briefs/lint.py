"""`lint`: reading a brief, and refusing or warning of one that leads its reader."""

import re
from pathlib import Path
from typing import get_args

from crossjudge.doccheck import DEFAULT_BRIEF
from crossjudge.doccheck.briefs.matcher import lint_text
from crossjudge.doccheck.numbers.noise import ordinary
from crossjudge.providers.files import read_bytes
from crossjudge.state.doccheck import LintResult, Mechanism
from crossjudge.state.document import Block, Bullets, Document, Heading, Paragraph
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice
from crossjudge.text.encoding import Decoded, decode
from crossjudge.text.wording import listed, plural

_CONTROLS = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
_MOST_BYTES = 10**6
_LINT_LIMIT = "lint knows English wordings, not meanings: a brief can lead in words that it misses."


def lint(path: str | Path) -> LintResult:
    """The phrases in a brief that tell its reader what to conclude. `-` is standard input."""
    return LintResult(phrases=tuple(lint_text(_read(Path(path)))))


def lint_document(result: LintResult) -> Document:
    blocks: list[Block] = []
    for mechanism in get_args(Mechanism):
        if phrases := [each for each in result.phrases if each.mechanism == mechanism]:
            places = [f'line {phrase.line}: "{phrase.text}"' for phrase in phrases]
            blocks += [Heading(mechanism), Bullets(places), Paragraph(phrases[0].advice)]
    blocks.append(Paragraph(_LINT_LIMIT, "quiet"))
    if not result.phrases:
        return Document(blocks, "PASS: no leading phrase was found.", "good")
    return Document(blocks, f"BLOCKED: {plural(len(result.phrases), 'leading phrase')}.", "bad")


def neutral_brief(path: str | Path | None) -> str:
    """The brief's text, or the shipped one's. Refuses a brief that leads its reader."""
    text = _read(DEFAULT_BRIEF if path is None else Path(path))
    # The tests lint the shipped one.
    for leak in () if path is None else leak_notices(text, f"The brief {path}"):
        raise UsageError(leak.message, leak.cure or "")
    return text


def leak_notices(text: str, name: str) -> list[Notice]:
    """The warning for a user's lens or brief, if it leads a judge."""
    if not (phrases := lint_text(text)):
        return []
    found = [f'"{each.text}" (line {each.line}, {each.mechanism})' for each in phrases]
    return [
        Notice(
            code="leading_brief",
            message=f"{name} tells a judge what to conclude: {listed(found)}.",
            cure="Reword it; `crossjudge lint` gives advice on each phrase.",
        )
    ]


def as_text(decoded: Decoded, path: Path) -> str | None:
    """None if the bytes are not text in any encoding."""
    text = decoded.document(path)
    is_binary = "\0" in text or len(_CONTROLS.findall(text[:4096])) > 40
    return None if is_binary or text.startswith("%PDF-") else text


def _read(path: Path) -> str:
    text = as_text(decode(read_bytes(path, "brief", _MOST_BYTES)), path)
    if text is None or text.startswith("{\\rtf"):
        raise UsageError(f"The brief {path} is not plain text.", "Save it as text or Markdown.")
    if not text.strip():
        raise UsageError(f"The brief {path} is empty.", "Check the path.")
    return ordinary(text)
