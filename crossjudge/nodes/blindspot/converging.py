"""The stage `converge`: a matcher gives signals, and code pairs the findings."""

from collections.abc import Sequence
from itertools import product

from crossjudge.nodes.asking import ask
from crossjudge.nodes.blindspot.case import AUDITORS, Blindspot, Found
from crossjudge.nodes.blindspot.views import Anonymous, MatcherView, matches_form
from crossjudge.nodes.prompts import Prompt
from crossjudge.nodes.protocol import Node, Step
from crossjudge.rules.anonymity import without_names
from crossjudge.rules.blindspot.pairing import Pairing, pair_up
from crossjudge.rules.splitting import byte_size, groups
from crossjudge.rules.tokens import bytes_within
from crossjudge.state.base import Json
from crossjudge.state.blindspot import AuditSummary, BlindspotState, Matched
from crossjudge.state.seats import Seat

_MOST_PER_SIDE = 50
# The templates and the schema.
_PROMPT_TOKENS = 1_200
# Each finding may come back in a few pairs.
_REPLY_TOKENS_PER_FINDING = 120
_LONGEST_TEXT = 1_500
# A finding's keys, id and escapes.
_JSON_BYTES = 200


def why_unmatched(audits: Sequence[AuditSummary]) -> str | None:
    reasons = {
        "failed": "the {} audit failed",
        "pending": "the {} audit has not finished",
        "unavailable": "there was no {} seat",
        "not_needed": "no {} audit was needed",
    }
    found = [reasons[each.status].format(each.auditor) for each in audits if each.status != "done"]
    empty = [f"the {each.auditor} audit found nothing" for each in audits if not each.findings]
    return " and ".join(found or empty) or None


def comparisons(case: Blindspot, state: BlindspotState) -> dict[str, list[Found]]:
    """The matcher's requests. Each inside finding meets each external one in exactly one."""
    if why_unmatched(case.audits(state)):
        return {}
    matcher = case.roles["matcher"]
    inside, external = (_blocks(list(case.found(state, side)), matcher) for side in AUDITORS)
    meetings = [[*ours, *theirs] for ours, theirs in product(inside, external)]
    if len(meetings) == 1:
        return {"matcher": meetings[0]}
    return {f"matcher/{number}": each for number, each in enumerate(meetings, 1)}


def pairing(case: Blindspot, state: BlindspotState) -> Pairing:
    """By the findings' aliases."""
    inside, external = ([each.alias for each in case.found(state, side)] for side in AUDITORS)
    return pair_up(inside, external, (p for each in state.matches.values() for p in each.pairs))


async def _match(step: Step, case: Blindspot, state: BlindspotState) -> Json:
    shuffled = sorted(comparisons(case, state)[step.branch], key=lambda each: each.alias)
    view = MatcherView(findings=tuple(_anonymous(case, each) for each in shuffled))
    prompt = Prompt(view, "matcher_system", "findings", ("match",))
    asked = await ask(step, step.playing("matcher"), prompt, matches_form())
    matched = Matched(pairs=tuple(asked.answer or ()), failure=asked.failure)
    return {"matches": {step.branch: matched}}


async def _converge(step: Step, case: Blindspot, state: BlindspotState) -> Json:
    return {"counts": pairing(case, state).counts}


def _anonymous(case: Blindspot, found: Found) -> Anonymous:
    finding, seat = found.finding, case.auditors[found.auditor]
    # A name that stands in the source is what the finding is about, not who made it.
    source = "\n".join([finding.path, *(line.text for line in finding.excerpt)])

    def shown(text: str) -> str:
        return without_names(text[:_LONGEST_TEXT], seat, source)

    return Anonymous(
        id=found.alias,
        title=shown(finding.title),
        path=finding.path[:_LONGEST_TEXT],
        line=finding.line,
        quote=finding.quote and shown(finding.quote),
        rationale=shown(finding.rationale),
        fix=finding.fix and shown(finding.fix),
    )


def _blocks(findings: Sequence[Found], matcher: Seat) -> list[Sequence[Found]]:
    """One side's findings, in runs that take at most half of a request."""
    tokens = max(2, matcher.context_tokens - matcher.max_tokens - _PROMPT_TOKENS)
    room = bytes_within(tokens // 2)
    most = max(1, min(_MOST_PER_SIDE, matcher.max_tokens // _REPLY_TOKENS_PER_FINDING))

    def size(found: Found) -> int:
        said = found.finding
        texts = (said.title, said.path, said.quote or "", said.rationale, said.fix or "")
        return max(_JSON_BYTES + sum(byte_size(t[:_LONGEST_TEXT]) for t in texts), room // most)

    return list(groups(findings, room, size, lambda found: found.alias))


MATCH = Node("match", "converge", _match, branches=lambda *known: list(comparisons(*known)))
CONVERGE = Node("converge", "converge", _converge)
