"""The stages `prepare` and `r1`: each finder reads the change, blind."""

import secrets
from collections import Counter
from collections.abc import Sequence

from crossjudge.nodes.asking import ask
from crossjudge.nodes.findings import findings_form
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.nodes.review.case import Review
from crossjudge.nodes.review.sources import sources_of, toolbox
from crossjudge.nodes.review.views import FinderView
from crossjudge.rules.anonymity import neutral_id
from crossjudge.rules.text import plural, tallied
from crossjudge.state.base import Json
from crossjudge.state.calls import Failure
from crossjudge.state.findings import CATEGORIES, SEVERITIES, Draft, Grounded
from crossjudge.state.review import (
    Discovery,
    FamilyDigest,
    Finder,
    Lead,
    PartSummary,
    ReviewState,
)


async def _prepare(step: Step, review: Review, state: ReviewState) -> Json:
    return {
        "seed": await step.value("seed", {}, lambda: secrets.token_hex(16)),
        "parts": [PartSummary(paths=tuple(p.hunks), sha256=p.sha256) for p in review.parts],
    }


async def _find(step: Step, review: Review, state: ReviewState) -> Json:
    finder, part = review.searches[step.branch]
    if part is None:
        discovery = await _take_findings(step, review, state, finder)
    else:
        discovery = await _search(step, review, state, finder, part)
    return {"discoveries": {step.branch: discovery}}


async def _collect(step: Step, review: Review, state: ReviewState) -> Json:
    numbers: Counter[str] = Counter()
    ids = {}
    for finder, lead, _ in review.found(state):
        family = review.family(finder)
        numbers[family] += 1
        ids[lead.id] = f"{family}-{numbers[family]}"
    return {"ids": ids}


def finder_prompt(review: Review, templates: dict[str, str], finder: Finder, part: int) -> Prompt:
    conventions = review.input.conventions if finder.lens == "conventions" else ""
    view = FinderView(
        diff=review.parts[part].text, lens=templates[f"lens/{finder.lens}"], conventions=conventions
    )
    return Prompt(view, "system", "diff", ("conventions", "find") if conventions else ("find",))


async def _search(
    step: Step, review: Review, state: ReviewState, finder: Finder, part: int
) -> Discovery:
    prompt = finder_prompt(review, step.start.templates, finder, part)
    seat = step.seats[finder.seat]
    asked = await ask(step, seat, prompt, findings_form(), toolbox(review, part))
    if asked.answer is None:
        return Discovery(failure=asked.failure)
    # Named by content, so that an unchanged part keeps its ids when other parts come and go.
    name = review.parts[part].sha256
    name += f"/{sum(earlier.sha256 == name for earlier in state.parts[:part])}"
    leads = [
        Lead(id=neutral_id(str(state.seed), finder.name, name, position), part=part, finding=each)
        for position, each in enumerate(await _grounded(step, review, asked.answer))
    ]
    return Discovery(leads=tuple(leads), reused=asked.reused)


async def _take_findings(
    step: Step, review: Review, state: ReviewState, finder: Finder
) -> Discovery:
    drafts, elsewhere = list(finder.drafts or ()), 0
    if (seat := step.seats[finder.seat]).command:
        from crossjudge.nodes.review.analysis import analyze

        if isinstance(result := await analyze(step, review, seat), Failure):
            return Discovery(failure=result)
        drafts, elsewhere = result
    leads: list[Lead] = []
    counts: Counter[str] = Counter()
    for finding in await _grounded(step, review, drafts):
        counts[finding.path] += 1
        id = neutral_id(str(state.seed), finder.name, finding.path, counts[finding.path])
        leads.append(Lead(id=id, part=_nearest_part(review, finding), finding=finding))
    return Discovery(leads=tuple(leads), elsewhere=elsewhere)


async def _grounded(step: Step, review: Review, drafts: Sequence[Draft]) -> list[Grounded]:
    sources = sources_of(step, review)
    return [await sources.grounded(draft) for draft in drafts]


def _nearest_part(review: Review, finding: Draft) -> int:
    def distance(part: int) -> int:
        hunks = review.parts[part].hunks[finding.path]
        line = finding.line
        gaps = (max(h.new_start - line, line - h.new_start - h.new_count + 1) for h in hunks)
        return min(gaps, default=0)

    return min(review.parts_of.get(finding.path, ()), key=distance, default=0)


def family_digests(review: Review, state: ReviewState) -> list[FamilyDigest]:
    """Families that never answered are left out: they did not find nothing."""
    findings: dict[str, list[Grounded]] = {}
    for branch, (finder, _) in review.searches.items():
        if (discovery := state.discoveries.get(branch)) and not discovery.failure:
            found = findings.setdefault(review.family(finder), [])
            found.extend(lead.finding for lead in discovery.leads)
    return [
        FamilyDigest(
            family=family,
            findings=len(found),
            by_severity={each: sum(f.severity == each for f in found) for each in SEVERITIES},
            by_category={each: sum(f.category == each for f in found) for each in CATEGORIES},
        )
        for family, found in findings.items()
    ]


def _digest(review: Review, state: ReviewState) -> list[str]:
    return [
        f"{each.family}: {plural(each.findings, 'finding')}"
        + (f" ({tallied(each.by_severity)}; {tallied(each.by_category)})" if each.findings else "")
        for each in family_digests(review, state)
    ]


PREPARE = Node("prepare", "prepare", _prepare)
FIND = Node("find", "r1", _find, branches=lambda review, _: list(review.searches))
COLLECT = Node("collect", "r1", _collect, digest=_digest)
