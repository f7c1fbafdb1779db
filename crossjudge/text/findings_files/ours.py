"""Reading our own findings: a finder's reply, a bare list, or a whole JSON report."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, RootModel

from crossjudge.state.findings import CATEGORIES, SEVERITIES, Draft
from crossjudge.text.answers import MalformedReplyError
from crossjudge.text.drafts import FindingReply
from crossjudge.text.findings_files.base import (
    Document,
    Imported,
    Many,
    Model,
    Text,
    check_count,
    relative_to,
)
from crossjudge.text.schemas import read_as

_SHAPE = (
    f"A finding has path, line, severity ({', '.join(SEVERITIES)}), category"
    f" ({', '.join(CATEGORIES)}), title and rationale. Ask other tools for SARIF."
)


class _Finding(Model):
    """A model must say where; a file need not. The words are read as a finder's are."""

    path: Text = ""
    line: Any = 0
    severity: Text | None = None
    category: Text | None = None
    title: Text | None = None
    rationale: Text | None = None
    quote: Text | None = None
    fix: Text | None = None
    family: Text = ""
    origin: Text = ""
    # Where other tools put the place, which must not be lost in silence.
    file: Any = None
    filename: Any = None
    location: Any = None


_List = RootModel[Many[_Finding]]


class _Seat(Model):
    name: Text = ""
    family: Text = ""


class _Reply(Model):
    findings: Many[_Finding]


class _Report(_Reply):
    seats: Many[_Seat] = ()
    subject_read: Any = Field(default=None, alias="subject_read")


def recognises(document: Document) -> bool:
    return isinstance(document.raw, list) or "findings" in document.names


def read(document: Document, roots: Sequence[str]) -> list[Imported]:
    is_report = "protocol" in document.names
    families: dict[str, str] = {}
    if is_report:
        report = document.read(_Report)
        if not report.findings and report.subject_read is False:
            raise document.error(
                "is the report of a run that found nothing because it did not read the change",
                "Resume that run, and give its report then.",
            )
        findings, families = report.findings, {seat.name: seat.family for seat in report.seats}
    elif document.names:
        findings = document.read(_Reply).findings
    else:
        findings = document.read(_List).root
    check_count(len(findings))
    tool = "crossjudge" if is_report else "findings"
    found = []
    for index, finding in enumerate(findings):
        at = f"{'findings' if document.names else ''}[{index}]"
        family = finding.family.strip().lower() or families.get(finding.origin)
        if is_report and not family:
            problem = "names no family, so its own might judge it"
            raise document.error(problem, 'Add its "family".', at=at)
        try:
            found.append(Imported(tool, family or None, (_draft(finding, roots),)))
        except MalformedReplyError as error:
            raise document.error(f"cannot be read: {error}", _SHAPE, at=at) from None
    return found or [Imported(tool, None, ())]


def _draft(finding: _Finding, roots: Sequence[str]) -> Draft:
    path = relative_to(finding.path, roots)
    if not path and (finding.file or finding.filename or finding.location):
        raise MalformedReplyError('it has no "path"')
    fields = finding.model_dump(include=set(Draft.model_fields), exclude_none=True)
    draft = read_as(FindingReply, fields | {"path": path or "-"}).draft
    return draft.model_copy(update={"path": path})
