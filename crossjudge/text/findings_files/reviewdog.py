"""Reading reviewdog's formats: rdjson, and rdjsonl, in which each line is one diagnostic."""

from collections.abc import Sequence

from crossjudge.state.findings import Severity
from crossjudge.text.drafts import severity_of
from crossjudge.text.findings_files.documents import Value
from crossjudge.text.findings_files.drafts import Imported, check_count, diagnostic, relative_to

_WITHOUT_LOCATION = {
    *("message", "location", "severity", "source", "code", "suggestions"),
    *("original_output", "originalOutput", "related_locations", "relatedLocations"),
}
# Protocol buffers may write an enum by its number, and 0 is "unknown".
_NUMBERED = {1: "error", 2: "warning", 3: "info"}


def recognises(document: Value) -> bool:
    if any(map(document.has, ("diagnostics", "message", "location"))):
        return True
    # An empty list is left out when protocol buffers are written.
    return document.has("source") and document.names() <= {"source", "severity"}


def is_list_of_diagnostics(document: Value) -> bool:
    """As `jq --slurp` makes of rdjsonl."""
    items = document.elements() if isinstance(document.raw, list) else []
    return bool(items) and all(item.has("message") and not item.has("title") for item in items)


def read(document: Value, roots: Sequence[str]) -> list[Imported]:
    tool = document["source"]["name"].text().strip() or "reviewdog"
    is_line = not document.has("diagnostics") and (document["message"] or document["location"])
    items = [document] if is_line else document["diagnostics"].objects()
    if not items and document.names() & {"message", "location"}:
        raise document.error("has a message or a location of its own, and no diagnostics")
    check_count(len(items))
    overall = _severity(document["severity"]) or "important"
    found = [_one(item, tool, overall, roots) for item in items]
    return found or [Imported(tool, None, ())]


def _one(item: Value, tool: str, overall: Severity, roots: Sequence[str]) -> Imported:
    location = item["location"]
    # Other tools' JSON has a "message" too, with the place under keys that would be missed.
    unknown = item.names() - _WITHOUT_LOCATION or location.names() - {"path", "range"}
    if not item.names() or (unknown and not location["path"]):
        raise item.error(
            'is not a reviewdog diagnostic: it has no "location.path"',
            "Have the tool write SARIF, rdjson or rdjsonl.",
        )
    draft = diagnostic(
        path=relative_to(location["path"].text(), roots),
        line=location["range"]["start"]["line"].number(),
        severity=_severity(item["severity"]) or overall,
        category="bug",
        code=item["code"]["value"].text(),
        message=item["message"].text(),
        fix=item["suggestions"].at(0)["text"].text(),
    )
    return Imported(item["source"]["name"].text().strip() or tool, None, (draft,))


def _severity(given: Value) -> Severity | None:
    return severity_of(_NUMBERED.get(given.raw, "") if isinstance(given.raw, int) else given.text())
