"""Answering a paused run's questions without a terminal."""

from collections.abc import Sequence

from crossjudge.graphs.observer import Observer
from crossjudge.ledger.events import Event
from crossjudge.state.errors import UsageError
from crossjudge.state.report import Notice, Question


def answers_to(
    asked: Sequence[Question], approve: Sequence[str], deny: Sequence[str]
) -> dict[Question, bool]:
    """An answer covers only a question that the user was shown: "all" is not "whatever comes"."""
    ids = [question.id for question in asked]
    for name in (*approve, *deny):
        if name not in (*ids, "all") or not ids or (name in approve and name in deny):
            cure = f"It waits on: {', '.join(ids) or 'nothing'}. Answer each one way."
            raise UsageError(f"The run cannot take an answer for '{name}'.", cure)
    return {
        question: question.id in approve or ("all" in approve and question.id not in deny)
        for question in asked
        if {question.id, "all"} & {*approve, *deny}
    }


def with_answers(observer: Observer, answers: dict[Question, bool]) -> Observer:
    return _Answering(observer, answers) if answers else observer


class _Answering(Observer):
    def __init__(self, inner: Observer, answers: dict[Question, bool]) -> None:
        self._inner, self._answers = inner, answers

    def notice(self, notice: Notice) -> None:
        self._inner.notice(notice)

    def event(self, event: Event) -> None:
        self._inner.event(event)

    def digest(self, stage: str, lines: Sequence[str]) -> None:
        self._inner.digest(stage, lines)

    def approve(self, question: Question) -> bool | None:
        answer = self._answers.get(question)
        return self._inner.approve(question) if answer is None else answer
