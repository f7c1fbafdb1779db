"""What an agent is told. A check that did not happen must never read as a pass."""

from mcp.types import CallToolResult, TextContent

from crossjudge.api.reports import render
from crossjudge.reports.listings import runs_document, verification_document
from crossjudge.reports.text import TextStyle
from crossjudge.state.base import Json
from crossjudge.state.checks import Verification
from crossjudge.state.listings import RunSummary
from crossjudge.state.report import Report
from crossjudge.text.secrets import Masker

_NOT_WHOLE = "NOT A PASS: the check is not whole, so a lack of findings means nothing."
_RETRY = "The resume tool retries what failed. If that does not complete it, tell the user."
_ASK = "Only the user can answer its questions, on a terminal. Tell them."


def report_result(report: Report) -> CallToolResult:
    text = render(report)
    if not report.complete:
        text = f"{_NOT_WHOLE} {_ASK if report.questions else _RETRY}\n\n{text}"
    failed = not report.complete or report.exit_code() > 1
    return _result(text, report.model_dump(mode="json"), failed=failed)


def verification_result(verification: Verification) -> CallToolResult:
    text = TextStyle().document(verification_document(verification))
    return _result(text, verification.model_dump(mode="json"), failed=not verification.ok)


def runs_result(runs: list[RunSummary]) -> CallToolResult:
    text = TextStyle().document(runs_document(runs))
    return _result(text, {"runs": [run.model_dump() for run in runs]}, failed=False)


def error_result(message: str) -> CallToolResult:
    shown = Masker().text(message)
    return _result(f"NO VERDICT: {shown}", {"error": shown}, failed=True)


def _result(text: str, data: Json, *, failed: bool) -> CallToolResult:
    content = TextContent(type="text", text=text)
    return CallToolResult(content=[content], structured_content=data, is_error=failed)
