"""Reading and linting a brief."""

from pathlib import Path

from crossjudge.doccheck import DEFAULT_BRIEF
from crossjudge.doccheck.briefs import leak_notices, lint_text
from crossjudge.doccheck.numbers.noise import ordinary
from crossjudge.doccheck.packet_text import as_text
from crossjudge.providers.files import read_bytes
from crossjudge.state.doccheck import LintResult
from crossjudge.state.errors import UsageError

_MOST_BYTES = 10**6


def lint(path: str | Path) -> LintResult:
    """The phrases in a brief that tell its reader what to conclude. `-` is standard input."""
    return LintResult(phrases=tuple(lint_text(_read(Path(path)))))


def neutral_brief(path: str | Path | None) -> str:
    """The brief's text, or the shipped one's. Refuses a brief that leads its reader."""
    text = _read(DEFAULT_BRIEF if path is None else Path(path))
    # The tests lint the shipped one.
    for leak in () if path is None else leak_notices(text, f"The brief {path}"):
        raise UsageError(leak.message, leak.cure or "")
    return text


def _read(path: Path) -> str:
    text = as_text(read_bytes(path, "brief", _MOST_BYTES))
    if text is None or text.startswith("{\\rtf"):
        raise UsageError(f"The brief {path} is not plain text.", "Save it as text or Markdown.")
    if not text.strip():
        raise UsageError(f"The brief {path} is empty.", "Check the path.")
    return ordinary(text)
