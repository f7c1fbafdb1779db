"""The stages `solve` and `examine`."""

from pathlib import Path
from typing import get_args

from crossjudge.engine.ask import ask
from crossjudge.engine.prompts import Prompt, View, load_templates
from crossjudge.engine.protocol import Node, Step
from crossjudge.engine.replies import Form
from crossjudge.state.base import Json
from crossjudge.state.rethink import Advice, Examination, Point, RethinkInput, RethinkState
from crossjudge.text.answers import (
    items_of,
    optional_text,
    present_text,
    required_text,
    required_word,
    texts_of,
)
from crossjudge.text.schemas import OPTIONAL_TEXT, TEXT, answer, list_of, object_schema, one_of


def rethink_templates() -> dict[str, str]:
    return load_templates(Path(__file__).with_name("templates"))


class ProblemView(View):
    """The problem alone, so that it is solved cold."""

    problem: str


class ThinkingView(ProblemView):
    text: str
    cold_answer: str


async def _solve(step: Step, given: RethinkInput, state: RethinkState) -> Json:
    if given.lane != "fresh":
        return {}
    prompt = Prompt(ProblemView(problem=given.problem), "system", "problem", ("solve",))
    signature = answer("solution", "Give your answer.", solution=TEXT)
    form = Form(signature, lambda reply: required_text(reply, "solution"))
    asked = await ask(step, step.playing("solver"), prompt, form)
    if asked.failure:
        return {"failure": ("solve", step.playing("solver").name, asked.failure)}
    return {"cold_answer": asked.answer}


async def _examine(step: Step, given: RethinkInput, state: RethinkState) -> Json:
    view = ThinkingView(text=given.text, problem=given.problem, cold_answer=state.cold_answer or "")
    task = (*(["problem"] if given.problem else []), given.lane, "reply")
    signature = answer(
        "rethink",
        "Give your answer.",
        points=list_of(object_schema(title=TEXT, detail=TEXT)),
        factual_claims=list_of(TEXT),
        summary=TEXT,
        verdict=one_of(get_args(Advice)),
        reframing=OPTIONAL_TEXT,
    )
    form = Form(signature, _read_examination, key="verdict")
    asked = await ask(step, step.playing("examiner"), Prompt(view, "system", "text", task), form)
    if asked.failure:
        return {"failure": ("examine", step.playing("examiner").name, asked.failure)}
    return {"examination": asked.answer}


def _read_examination(reply: Json) -> Examination:
    return Examination(
        verdict=required_word(reply, "verdict", get_args(Advice)),
        summary=required_text(reply, "summary"),
        points=tuple(
            Point(title=required_text(item, "title"), detail=present_text(item, "detail"))
            for item in items_of(reply, "points")
        ),
        reframing=optional_text(reply, "reframing"),
        factual_claims=tuple(texts_of(reply, "factual_claims")),
    )


SOLVE = Node("solve", "solve", _solve)
EXAMINE = Node("examine", "examine", _examine)
