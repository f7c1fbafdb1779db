"""Finding the words in a brief that tell its reader what to conclude."""

from crossjudge.doccheck.briefs.matcher import lint_text
from crossjudge.state.report import Notice
from crossjudge.text.wording import listed

__all__ = ["leak_notices", "lint_text"]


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
