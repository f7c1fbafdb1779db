"""The stages `decide` and `consult`."""

from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from crossjudge.engine.ask import Asked, ask
from crossjudge.engine.cross_examine import cross_examine
from crossjudge.engine.prompts import Prompt, View, load_templates
from crossjudge.engine.protocol import Node, Step
from crossjudge.ledger.recorder import NotRecordedError
from crossjudge.nodes.review.views import verdicts_form
from crossjudge.state.base import Frozen, Json
from crossjudge.state.walk import Decision, Decisions, Opinions, WalkInput, WalkState
from crossjudge.text.drafts import Ballot

DECISION = "decision"


def walk_templates() -> dict[str, str]:
    return load_templates(Path(__file__).with_name("templates"))


class Referred(Frozen):
    """A finding with no trace of who made it, or of what the person thinks of it."""

    id: str
    title: str
    path: str | None
    line: int | None
    severity: str | None
    rationale: str
    quote: str | None
    source: str


class OpinionView(View):
    allegations: tuple[Referred, ...]


def alias(given: WalkInput, id: str) -> str:
    """A finding's own id may name its family."""
    return "F" + sha256(f"{given.head}\0{id}".encode()).hexdigest()[:10]


async def _decide(step: Step, given: WalkInput, state: WalkState) -> Json:
    """Folds the decisions that were recorded. Nobody is asked for one here."""
    latest: dict[str, Decision] = {}
    for number in count():
        if not step.recorder.knows(step.place, DECISION, {"number": number}):
            break
        made = Decision.model_validate(await step.value(DECISION, {"number": number}, dict))
        if made.note is None and made.finding in latest:
            made = made.model_copy(update={"note": latest[made.finding].note})
        latest[made.finding] = made
    return {"decided": Decisions(by_finding=latest)}


async def _consult(step: Step, given: WalkInput, state: WalkState) -> Json:
    seat, ids = step.seats[step.branch], {}
    referred: dict[str, Referred] = {}
    for item in sorted(given.docket.items, key=lambda item: alias(given, item.id)):
        if (referral := given.docket.referrals.get(item.id)) and referral.seat == seat.name:
            ids[name := alias(given, item.id)] = item.id
            told = item.model_dump(include=Referred.model_fields.keys() - {"id", "source"})
            referred[name] = Referred(id=name, source=referral.source, **told)
    answers: list[Asked[Ballot]] = []

    async def put(batch: list[str]) -> Asked[Ballot]:
        view = OpinionView(allegations=tuple(referred[name] for name in batch))
        prompt = Prompt(view, "system", "findings", ("opinion",))
        answers.append(await ask(step, seat, prompt, verdicts_form(batch, seat.name)))
        return answers[-1]

    # A pass that records a decision calls nobody, and takes the opinions that there are.
    with suppress(NotRecordedError):
        await cross_examine(step, seat, referred, put, beside="", most=10)
    ballots = [each.answer.verdicts for each in reversed(answers) if each.answer]
    opinions = Opinions(
        verdicts={ids[name]: verdict for ballot in ballots for name, verdict in ballot.items()},
        failure=next((each.failure for each in answers if each.failure), None),
    )
    return {"opinions": {seat.name: opinions}}


async def _sum_up(step: Step, given: WalkInput, state: WalkState) -> Json:
    return {}


def consultants(given: WalkInput, state: WalkState) -> list[str]:
    return sorted({each.seat for each in given.docket.referrals.values() if each.seat})


DECIDE = Node("decide", "decide", _decide)
CONSULT = Node("consult", "consult", _consult, branches=consultants)
SUM_UP = Node("sum_up", "consult", _sum_up)
