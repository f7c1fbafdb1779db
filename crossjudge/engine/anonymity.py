"""Keeping a finding's origin from its judge."""

import hashlib
import re

from crossjudge.state.seats import Seat
from crossjudge.text.families import family_words

_WITHHELD = "[a reviewer]"
# A seat called "local" must not turn "local variable" into nonsense.
_INTRODUCTION = r"\b(?:as|i am|i'm|seat|reviewer|finder|model|by|from|signed)[\s:,]+"


def neutral_id(seed: str, finder: str, part: str, position: int) -> str:
    """Stable for one finding of one run. Sorting by it is the shuffle."""
    return "F" + hashlib.sha256(f"{seed}\0{finder}\0{part}\0{position}".encode()).hexdigest()[:10]


def _names_of(seat: Seat) -> list[str]:
    """The ways in which a seat's model might name itself, longest first."""
    models = [model for model in (seat.model, *seat.fallbacks) if model]
    bare = [name for model in models if not (name := model.rpartition("/")[2]).isalpha()]
    names = {*models, *bare, seat.family, *family_words(seat.family)}
    if not seat.name.isalpha():
        names.add(seat.name)
    return sorted((name for name in names if len(name) > 2), key=lambda name: (-len(name), name))


def without_names(text: str, seat: Seat, subject: str) -> str:
    """Withholds the finder's names, except those that the subject itself uses."""
    for name in _names_of(seat):
        word = _word(name)
        if word.search(text) and name.lower() not in subject.lower():
            text = word.sub(_WITHHELD, text)
    introduced = re.compile(
        rf"({_INTRODUCTION}){re.escape(seat.name)}(?=\s*(?:[,.:;)]|I\b|$))", re.I
    )
    return introduced.sub(rf"\1{_WITHHELD}", text)


def mentions(text: str, seat: Seat) -> bool:
    return any(_word(name).search(text) for name in _names_of(seat))


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)(?:-[\w.]*\w)*", re.IGNORECASE)
