"""The stages `select`, `circularity` and `audit`."""

from collections import Counter

from crossjudge.nodes.asking import ask
from crossjudge.nodes.blindspot.case import AUDITORS, Blindspot
from crossjudge.nodes.blindspot.views import ExternalView, InsideView
from crossjudge.nodes.findings import findings_form
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.nodes.tools import RepositoryTools
from crossjudge.rules.grounding import resolve_path
from crossjudge.rules.text import plural, tallied
from crossjudge.rules.texts import ground_in
from crossjudge.state.base import Json
from crossjudge.state.blindspot import Auditor, BlindspotState, Reading, Selection
from crossjudge.state.findings import SEVERITIES, Draft


async def _select(step: Step, case: Blindspot, state: BlindspotState) -> Json:
    given = case.input
    selection = Selection(
        target=given.target,
        reviewer=given.reviewer,
        focus=given.focus,
        files=len(given.files),
        parts=len(case.parts),
    )
    return {"selection": selection}


async def _test_circularity(step: Step, case: Blindspot, state: BlindspotState) -> Json:
    return {"circularity": case.circularity}


async def _audit(step: Step, case: Blindspot, state: BlindspotState) -> Json:
    auditor, part = case.readings[step.branch]
    prompt = _prompt(case, auditor, part)
    asked = await ask(step, step.playing(auditor), prompt, findings_form(), _toolbox(case))
    findings = ground_in(case.texts, [_placed(case, draft) for draft in asked.answer or ()])
    return {"readings": {step.branch: Reading(findings=tuple(findings), failure=asked.failure)}}


async def _collect(step: Step, case: Blindspot, state: BlindspotState) -> Json:
    return {"audits": [case.summary(state, auditor, over=True) for auditor in AUDITORS]}


def _prompt(case: Blindspot, auditor: Auditor, part: int) -> Prompt:
    given, files = case.input, case.parts[part].text
    view = (
        InsideView(files=files, reviewer=given.instructions)
        if auditor == "inside"
        else ExternalView(files=files, artifact_type=given.target.artifact_type, focus=given.focus)
    )
    extent = ("part",) if len(case.parts) > 1 else ()
    return Prompt(view, "system", "files", (*extent, auditor, "reply"))


def _toolbox(case: Blindspot) -> RepositoryTools | None:
    """For the other parts. A seat that is shown the whole target has nothing more to read."""
    if len(case.parts) == 1:
        return None
    from crossjudge.providers.repository import CapturedRepository

    given = case.input
    return RepositoryTools(
        lambda: CapturedRepository(case.texts), given.tool_turns, given.tool_bytes
    )


def _placed(case: Blindspot, draft: Draft) -> Draft:
    """A model may start a path at the target's own folder, as the target itself does."""
    if resolve_path(draft.path, case.texts) not in case.texts:
        within = case.input.prefix + draft.path.strip().removeprefix("./")
        if within in case.texts:
            return draft.model_copy(update={"path": within})
    return draft


def _selected(case: Blindspot, state: BlindspotState) -> list[str]:
    given = case.input
    size = f"{plural(len(given.files), 'file')} in {plural(len(case.parts), 'part')}"
    return [f"{given.target.artifact_type}, {size}; reviewer {given.reviewer.name}"]


def _tested(case: Blindspot, state: BlindspotState) -> list[str]:
    seats = ", ".join(f"{role} {seat.name}" for role, seat in case.auditors.items())
    return [f"{case.circularity.verdict}; {seats}"]


def _found(case: Blindspot, state: BlindspotState) -> list[str]:
    lines = []
    for audit in case.audits(state):
        if audit.status == "done":
            counts = Counter(each.finding.severity for each in case.found(state, audit.auditor))
            graded = tallied({severity: counts[severity] for severity in SEVERITIES})
            found = plural(audit.findings, "finding") + (f" ({graded})" if graded else "")
            lines.append(f"{audit.auditor}: {found}")
    return lines


SELECT = Node("select", "select", _select, digest=_selected)
CIRCULARITY = Node("circularity", "circularity", _test_circularity, digest=_tested)
AUDIT = Node("audit", "audit", _audit, branches=lambda case, _: list(case.readings))
COLLECT = Node("collect", "audit", _collect, digest=_found)
