"""Any protocol's findings, each with what was said for it and against it."""

from collections.abc import Iterator

from crossjudge.state.base import Json
from crossjudge.state.document import Tone
from crossjudge.state.report import Report

_SIDES = {"confirm": "for", "refute": "against"}
_VERBS = {"confirm": "confirms", "refute": "refutes", "abstain": "cannot settle it"}
_MARKS = ("status", "severity", "category", "bucket", "tier", "dimension")


def argued(report: Report) -> list[Json]:
    findings = report.model_dump(mode="json", include={"findings"})["findings"]
    return [_argued(finding, position) for position, finding in enumerate(findings, 1)]


def _argued(finding: Json, position: int) -> Json:
    marks = [str(finding[key]).replace("_", " ") for key in _MARKS if finding.get(key)]
    return {
        **{key: finding.get(key) for key in ("title", "path", "line", "excerpt")},
        "id": str(finding.get("id") or position),
        "side": finding.get("side", "new"),
        "marks": ["blocks", *marks] if finding.get("blocks") else marks,
        "tone": _tone(finding),
        # Where no one may answer a finding, silence must not read as assent.
        "contestable": "verdicts" in finding or "refuter" in finding,
        "voices": [
            {"side": side, "who": who, "text": text} for side, who, text in _voices(finding) if text
        ],
    }


def _tone(finding: Json) -> Tone:
    if finding.get("blocks"):
        return "bad"
    return "quiet" if finding.get("status") == "rejected" else "warning"


def _voices(finding: Json) -> Iterator[tuple[str, str, str | None]]:
    origin = finding.get("origin")
    reason = finding.get("rationale") or finding.get("attack")
    yield "for", f"{origin} found it" if origin else "Found", reason
    yield "for", "Evidence", finding.get("evidence")
    if refuter := finding.get("refuter"):
        ruling = f"{refuter} tried to refute it, and ruled “{finding.get('verdict')}”"
        yield "against", ruling, finding.get("refutation")
    reasons = set()
    for verdict in finding.get("verdicts") or ():
        word, strictly = verdict["verdict"], ", strictly" * bool(verdict.get("strict"))
        reasons.add(reason := verdict.get("reason") or "No reason was given.")
        who = f"{verdict['seat']} {_VERBS.get(word, word)}{strictly}"
        yield _SIDES.get(word, "aside"), who, reason
    if finding.get("kill_reason") not in reasons:
        yield "against", f"Rejected by {finding.get('killed_by')}", finding.get("kill_reason")
    if finding.get("grounded") is False:
        yield "against", "Not grounded", finding.get("grounding")
    yield "aside", "Fix", finding.get("fix") or finding.get("required_change")
    yield "aside", "Waived", (finding.get("waiver") or {}).get("reason")
    yield "aside", "Same defect as", ", ".join(finding.get("same_as") or ())
