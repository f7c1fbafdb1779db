"""Several claims' reports as one result."""

from collections import Counter
from collections.abc import Sequence

from crossjudge.rules.outcomes import outcome_of
from crossjudge.rules.text import plural, tallied
from crossjudge.state.base import Json
from crossjudge.state.claim import ClaimReport
from crossjudge.state.document import Document, Paragraph, Table
from crossjudge.state.report import Outcome


def batch_outcome(reports: Sequence[ClaimReport]) -> Outcome:
    outcomes = {report.outcome for report in reports}
    complete = "incomplete" not in outcomes
    return outcome_of(blocks="blocked" in outcomes, complete=complete, paused="paused" in outcomes)


def batch_json(reports: Sequence[ClaimReport]) -> Json:
    return {
        "schema": 1,
        "protocol": "claim",
        "outcome": batch_outcome(reports),
        "complete": all(report.complete for report in reports),
        "reports": [report.model_dump(mode="json") for report in reports],
    }


def batch_document(reports: Sequence[ClaimReport]) -> Document:
    rows = [(r.run, r.outcome, r.gate or "-", r.mode or "-", r.claim) for r in reports]
    outcome = batch_outcome(reports)
    counts = tallied(Counter(report.outcome for report in reports))
    alerts = Counter(str(notice) for report in reports for notice in report.alerts)
    labels = {"scripted": "scripted seats", "single_family": "not independent"}
    codes = {notice.code for report in reports for notice in report.warnings}
    marks = "".join(f" ({label})" for code, label in labels.items() if code in codes)
    return Document(
        [
            Table(("run", "outcome", "gate", "mode", "claim"), rows),
            Paragraph("`crossjudge show RUN` gives a claim's whole report.", "quiet"),
        ],
        f"{outcome.upper()}{marks}: of {plural(len(reports), 'claim')}, {counts}.",
        "good" if outcome == "pass" else "bad" if outcome == "blocked" else "warning",
        [f"{text} ({plural(count, 'claim')})" for text, count in alerts.most_common(10)],
        "CAUTION" if all(report.complete for report in reports) else "INCOMPLETE CHECK",
    )
