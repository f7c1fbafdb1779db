"""Reading and linting a brief."""

from pathlib import Path

from crossjudge import nodes
from crossjudge.providers.files import read_bytes
from crossjudge.rules.linting import lint_text
from crossjudge.rules.packets import as_text
from crossjudge.rules.text import listed
from crossjudge.state.briefs import LintResult
from crossjudge.state.errors import UsageError

DEFAULT_BRIEF = Path(nodes.__file__).parent / "audit" / "templates" / "brief.md"
_MOST_BYTES = 10**6


def lint(path: str | Path) -> LintResult:
    """The phrases in a brief that tell its reader what to conclude. `-` is standard input."""
    return LintResult(phrases=tuple(lint_text(_read(Path(path)))))


def neutral_brief(path: str | Path | None) -> str:
    """The brief's text, or the shipped one's. Refuses a brief that leads its reader."""
    text = _read(DEFAULT_BRIEF if path is None else Path(path))
    if phrases := lint_text(text):
        found = [f'"{each.text}" (line {each.line}, {each.mechanism})' for each in phrases]
        raise UsageError(
            f"The brief {path} tells the reader what to conclude: {listed(found)}.",
            "Reword it; `crossjudge lint` gives advice on each phrase.",
        )
    return text


def _read(path: Path) -> str:
    text = as_text(read_bytes(path, "brief", _MOST_BYTES))
    if text is None or text.startswith("{\\rtf"):
        raise UsageError(f"The brief {path} is not plain text.", "Save it as text or Markdown.")
    if not text.strip():
        raise UsageError(f"The brief {path} is empty.", "Check the path.")
    return text
