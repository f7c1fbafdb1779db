"""Having one seat rule on many items, in recorded batches."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, Protocol, TypeVar

from crossjudge.engine.protocol import Step
from crossjudge.state.base import Frozen
from crossjudge.state.calls import Failure
from crossjudge.state.seats import Seat
from crossjudge.text.splitting import most_tokens

Ruled = TypeVar("Ruled")
Ruled_co = TypeVar("Ruled_co", covariant=True)

_MOST_PER_REQUEST = 25
# The templates, the schemas and a little room to read.
_PROMPT_TOKENS = 1500


class Answered(Protocol[Ruled_co]):
    """What `ask` returns for a form that reads rulings by id, and a count of unreadable ones."""

    @property
    def answer(self) -> tuple[Mapping[str, Ruled_co], int] | None: ...

    @property
    def failure(self) -> Failure | None: ...


@dataclass(frozen=True)
class Rulings(Generic[Ruled]):
    """An item that is missing from `rulings` was not ruled on."""

    rulings: dict[str, Ruled]
    unrecognized: int
    failure: Failure | None


async def cross_examine(
    step: Step,
    seat: Seat,
    items: Mapping[str, Frozen],
    put: Callable[[list[str]], Awaitable[Answered[Ruled]]],
    *,
    beside: str,
    most: int = _MOST_PER_REQUEST,
) -> Rulings[Ruled]:
    """Calls `put` with batches of ids until each has a ruling or has been asked about twice.

    `beside` is the text that every request holds besides its items. Each batch is recorded. A
    resumed run therefore repeats the earlier requests exactly, even if items have since been
    added, and pays only for what still lacks a ruling.
    """
    rulings: dict[str, Ruled] = {}
    asks: Counter[str] = Counter()
    asked_this_pass: set[str] = set()
    failed: set[str] = set()
    unrecognized, failure = 0, None
    for number in count():
        due = [
            id
            for id in items
            if id not in rulings and id not in failed
            if asks[id] < 2 or id not in asked_this_pass
        ]
        if not due and not step.recorder.knows(step.place, "batch", {"number": number}):
            break
        choice = {"ids": _fitting(seat, beside, items, due[:most]), "pass": step.recorder.pass_id}
        batch = await step.value("batch", {"number": number}, choice.copy)
        if not (ids := [id for id in batch["ids"] if id in items]):
            continue
        asks.update(ids)
        if batch["pass"] == step.recorder.pass_id:
            asked_this_pass.update(ids)
        asked = await put(ids)
        if asked.answer is None:
            failure = asked.failure
            failed.update(ids)
        else:
            rulings = {**asked.answer[0], **rulings}
            unrecognized += asked.answer[1]
    return Rulings(rulings, unrecognized, failure)


def _fitting(seat: Seat, beside: str, items: Mapping[str, Frozen], due: Sequence[str]) -> list[str]:
    room = (seat.context_tokens - seat.max_tokens - most_tokens(beside) - _PROMPT_TOKENS) * 2 // 3
    ids: list[str] = []
    for id in due:
        room -= most_tokens(json.dumps(items[id].model_dump(), ensure_ascii=False))
        if room < 0 and ids:
            break
        ids.append(id)
    return ids
