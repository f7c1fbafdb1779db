"""Reading our own findings: a finder's reply, a bare list, or a whole JSON report."""

from collections.abc import Sequence

from crossjudge.state.findings import CATEGORIES, SEVERITIES, Draft
from crossjudge.text.answers import MalformedReplyError
from crossjudge.text.drafts import read_drafts
from crossjudge.text.findings_files.documents import Value
from crossjudge.text.findings_files.drafts import Imported, check_count, relative_to

_TEXTS = ("severity", "category", "title", "rationale", "quote", "fix")
_SHAPE = (
    f"A finding has path, line, severity ({', '.join(SEVERITIES)}), category"
    f" ({', '.join(CATEGORIES)}), title and rationale. Ask other tools for SARIF."
)


def recognises(document: Value) -> bool:
    return isinstance(document.raw, list) or document.has("findings")


def read(document: Value, roots: Sequence[str]) -> list[Imported]:
    holder = document if document.has("findings") else Value(None)
    findings = holder["findings"] if holder else document
    if not findings:
        raise findings.error("is not a list")
    items = findings.objects()
    check_count(len(items))
    is_report = holder.has("protocol")
    if is_report and not items and holder["subject_read"].raw is False:
        raise holder.error(
            "is the report of a run that found nothing because it did not read the change",
            "Resume that run, and give its report then.",
        )
    seats = holder["seats"].objects() if is_report else []
    families = {seat["name"].text(): seat["family"].text() for seat in seats}
    tool = "crossjudge" if is_report else "findings"
    found = []
    for item in items:
        family = item["family"].text().strip().lower() or families.get(item["origin"].text())
        if is_report and not family:
            raise item.error("names no family, so its own might judge it", 'Add its "family".')
        found.append(Imported(tool, family or None, (_draft(item, roots),)))
    return found or [Imported(tool, None, ())]


def _draft(item: Value, roots: Sequence[str]) -> Draft:
    fields = {key: item[key].text() for key in _TEXTS if item[key]}
    path = relative_to(item["path"].text(), roots)
    line = item["line"].raw
    # A model must say where; a file need not.
    placed = fields | {"path": path or "-", "line": 0 if line is None else line}
    try:
        [draft] = read_drafts({"findings": [placed]})
    except MalformedReplyError as error:
        raise item.error(f"cannot be read: {error}", _SHAPE) from None
    if not path and any(map(item.has, ("file", "filename", "location"))):
        raise item.error('has no "path"', _SHAPE)
    return draft.model_copy(update={"path": path})
