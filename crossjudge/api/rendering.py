"""A report in any format."""

from crossjudge import __version__
from crossjudge.graphs.protocols import protocol_named
from crossjudge.reports.compose import compose
from crossjudge.reports.formats import Format, as_json, written
from crossjudge.reports.text import TextStyle
from crossjudge.state.document import Document
from crossjudge.state.report import Report


def document_of(report: Report) -> Document:
    return compose(report, protocol_named(report.protocol).lay_out(report))


def render(report: Report, format: Format = "text", style: TextStyle | None = None) -> str:
    """The report as the command line prints it."""
    if format == "sarif":
        from crossjudge.reports.sarif import sarif

        return as_json(sarif(report, __version__))
    data, document = lambda: report.model_dump(mode="json"), lambda: document_of(report)
    return written(format, data, document, style or TextStyle())
