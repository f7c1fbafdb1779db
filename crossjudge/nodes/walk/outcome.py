"""What a walk's state comes to."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from crossjudge.engine.outcomes import failed_seats
from crossjudge.engine.protocol import Conclusion
from crossjudge.nodes.walk.steps import consultants
from crossjudge.state.findings import Status, Verdict
from crossjudge.state.report import Notice, Origin
from crossjudge.state.walk import PAST, Brief, Choice, Decision, Item, Triaged, WalkInput, WalkState
from crossjudge.text.wording import plural

_STATUS: dict[Choice | None, Status] = {"accept": "confirmed", "dismiss": "rejected"}


def conclude(given: WalkInput, state: WalkState) -> Conclusion:
    decided = state.decided.by_finding if state.decided else {}
    opinions = {id: v for each in state.opinions.values() for id, v in each.verdicts.items()}
    findings = [_triaged(item, decided, opinions) for item in given.docket.items]
    made = Counter(finding.decision for finding in findings)
    due = [id for id, each in given.docket.referrals.items() if each.seat and id not in opinions]
    return Conclusion(
        finished=bool(state.decided) and set(consultants(given, state)) <= state.opinions.keys(),
        blocks=False,
        subject_read=not made[None],
        notices=list(_notices(given, state, made[None], due)),
        fields={
            "findings": findings,
            "walked": Origin(run=given.run, head=given.head),
            "walked_protocol": given.protocol,
            "walked_outcome": given.outcome,
            "carried_from": given.carried_from,
            "decisions": [decided[each.id] for each in findings if each.decision],
            "counts": {past: made[word] for word, past in PAST.items()} | {"undecided": made[None]},
            "opinions_due": due,
        },
    )


def _triaged(
    item: Item, decided: Mapping[str, Decision], opinions: Mapping[str, Verdict]
) -> Triaged:
    made = decided.get(item.id)
    return Triaged(
        **{field: getattr(item, field) for field in Brief.model_fields},
        decision=made.decision if made else None,
        note=(made.note or None) if made else None,
        by=made.by if made else None,
        status=_STATUS.get(made.decision if made else None, "unconfirmed"),
        second_opinion=opinions.get(item.id),
    )


def _notices(given: WalkInput, state: WalkState, left: int, due: Sequence[str]) -> Iterator[Notice]:
    again = f"crossjudge walk {given.run}"
    if left:
        message = f"No decision yet on {plural(left, 'finding')}."
        yield Notice(code="undecided", message=message, cure=f"Go on with: {again}", degrades=True)
    if due:
        failures = [(seat, each.failure) for seat, each in sorted(state.opinions.items())]
        yield from failed_seats("consult", failures)
        message = f"No second opinion yet on {plural(len(due), 'finding')}."
        yield Notice(code="no_opinion", message=message, cure=f"Ask with: {again}", degrades=True)
    if alone := sum(not each.seat for each in given.docket.referrals.values()):
        message = f"No other family can give a second opinion on {plural(alone, 'finding')}."
        cure = f"Name one with: {again} --seat SEAT"
        yield Notice(code="no_opinion", message=message, cure=cure, degrades=True)
