"""What an audit's state comes to."""

from collections.abc import Iterator

from crossjudge.doccheck import BLIND_SPOTS
from crossjudge.engine.outcomes import NOT_INDEPENDENT, failed_seats, one_family
from crossjudge.engine.protocol import Conclusion
from crossjudge.nodes.audit.rules import render_findings
from crossjudge.nodes.audit.steps import Audit
from crossjudge.state.audit import AuditState
from crossjudge.state.report import Notice
from crossjudge.text.wording import listed, plural

_TOO_LARGE = "Name summary files with --data, or use a model with a larger context."


def conclude(audit: Audit, state: AuditState) -> Conclusion:
    given = audit.input
    findings = [*(state.read or ()), *state.trace_findings, *render_findings(state.render or ())]
    return Conclusion(
        finished=state.read is not None or state.failure is not None,
        blocks=any(finding.blocks for finding in findings),
        subject_read=state.read is not None,
        notices=[*_about_the_reader(audit, state), *_about_the_files(audit, state)],
        fields={
            "findings": findings,
            "document": given.document,
            "author": given.author,
            "reader": audit.reader.name,
            "independent": audit.is_independent,
            "trace": state.trace,
            "render": state.render,
            "read": state.read is not None,
            "packet": {
                "sha256": audit.start.subject.shown_sha256,
                "size": len(audit.packet.encode()),
                "files": given.paths,
            },
            "blind_spots": BLIND_SPOTS,
        },
    )


def _about_the_reader(audit: Audit, state: AuditState) -> Iterator[Notice]:
    if (failure := state.failure) and failure.code == "context":
        failure = failure.model_copy(update={"cure": _TOO_LARGE})
    yield from failed_seats("read", [(audit.reader.name, failure)])
    if audit.is_independent is None:
        yield Notice(
            code="independence_unverified",
            message="Independence is unverified: the reader may be of the author's family.",
            cure="Name the author with --author.",
        )
    elif not audit.is_independent:
        # Intake refuses this, but a fork can seat the author's family.
        yield NOT_INDEPENDENT if audit.input.single_family else one_family("the document")
    if loose := [f for f in state.read or () if not f.grounded and f.severity != "minor"]:
        yield Notice(
            code="ungrounded",
            message=f"{plural(len(loose), 'grave finding')} of the reader's could not be placed in"
            f" the files, and so cannot block: {listed([each.id for each in loose])}.",
            prominent=True,
        )


def _about_the_files(audit: Audit, state: AuditState) -> Iterator[Notice]:
    for warning in state.trace.warnings if state.trace else ():
        yield Notice(**dict(warning), degrades=warning.code == "unread_text")
    if left_out := audit.input.left_out:
        yield Notice(code="not_shown", message=f"The reader was not shown {listed(left_out, 20)}.")
