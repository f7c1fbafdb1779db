"""A report in any format."""

from collections.abc import Sequence

from crossjudge.graphs.registry import protocol_named
from crossjudge.reports import Format, as_json, written
from crossjudge.reports.compose import compose, recorded_layout
from crossjudge.reports.text import TextStyle
from crossjudge.state.document import Document, Layout
from crossjudge.state.report import RecordedReport, Report
from crossjudge.version import __version__


def document_of(report: Report) -> Document:
    return compose(report, layout_of(report))


def layout_of(report: Report) -> Layout:
    if isinstance(report, RecordedReport):
        return recorded_layout(report)
    return protocol_named(report.protocol).lay_out(report)


def render(report: Report, format: Format = "text", style: TextStyle | None = None) -> str:
    """The report as the command line prints it."""
    if format == "sarif":
        from crossjudge.reports.sarif import sarif

        return as_json(sarif(report, __version__))
    data, document = lambda: report.model_dump(mode="json"), lambda: document_of(report)
    return written(format, data, document, style or TextStyle())


def render_together(reports: Sequence[Report]) -> str:
    """SARIF with one run, since code scanning takes few runs in an upload."""
    from crossjudge.reports.sarif import sarif

    logs = [sarif(report, __version__) for report in reports]
    runs = [log["runs"][0] for log in logs]
    rules = {rule["id"]: rule for run in runs for rule in run["tool"]["driver"]["rules"]}
    runs[0]["tool"]["driver"]["rules"] = list(rules.values())
    joined = {
        key: [item for run in runs for item in run[key]] for key in ("results", "invocations")
    }
    return as_json(logs[0] | {"runs": [{"tool": runs[0]["tool"], **joined}]})
