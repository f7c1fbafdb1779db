"""Finding the JSON answer in a reply, without ever repairing one."""

import json
import re
from collections.abc import Collection
from typing import Any, TypeVar

from crossjudge.state.base import Json
from crossjudge.text.encoding import well_formed

Word = TypeVar("Word", bound=str)

MAX_REPLY_CHARACTERS = 2_000_000
MAX_NESTING = 32
_MOST_FALSE_STARTS = 200
_EXCUSES = ("error", "errors", "refusal", "refused", "failure", "truncated", "incomplete")
_TAGS = "think|thinking|thought|reasoning|scratchpad"
_LANDMARK = re.compile(rf'<(?P<closing>/?)(?P<tag>{_TAGS})>|\{{\s*"', re.IGNORECASE)
_END_OF_DRAFT = re.compile(rf"(?:^|[\s}}\]])</(?:{_TAGS})>[ \t]*$", re.IGNORECASE | re.MULTILINE)


class MalformedReplyError(ValueError):
    """The reply is not the answer that was asked for."""


def extract_answer(text: str, key: str) -> Json:
    """The one object holding `key`, outside any thinking tags.

    Two different answers, or a broken one beside a whole one, are refused: picking between
    them could turn a list of defects into an empty list.
    """
    if len(text) > MAX_REPLY_CHARACTERS:
        raise MalformedReplyError(f"it is longer than {MAX_REPLY_CHARACTERS:,} characters")
    holding_key = re.compile(rf'"{re.escape(key)}"\s*:')
    answers: list[Json] = []
    broken = False
    position = false_starts = 0
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark["closing"]:
            # Some chat templates open the tag themselves, so all that came before was a draft.
            answers, broken = [], False
        elif mark["tag"]:
            end = re.compile(f"</{mark['tag']}>", re.IGNORECASE).search(text, position)
            if not end:
                raise MalformedReplyError("it ends inside its reasoning")
            position = end.end()
        else:
            try:
                found, position = DECODER.raw_decode(text, mark.start())
            except (ValueError, RecursionError) as error:
                read_to = getattr(error, "pos", len(text))
                is_answer = bool(holding_key.search(text, mark.start(), read_to))
                false_starts += 1
                # A tag inside the broken object's strings must not be taken for a real one.
                if false_starts > _MOST_FALSE_STARTS or (
                    is_answer and not _END_OF_DRAFT.search(text, position)
                ):
                    raise MalformedReplyError("its JSON is broken") from None
                broken = broken or is_answer
                continue
            if key in found and (answer := _cleaned(found, 0)) not in answers:
                answers.append(answer)
    if broken:
        raise MalformedReplyError("its JSON is broken")
    if len(answers) != 1:
        amount = "more than one" if answers else "no"
        raise MalformedReplyError(f'it holds {amount} JSON object with the key "{key}"')
    return answers[0]


def answers_otherwise(text: str, key: str, answer: Json) -> bool:
    try:
        return bool(extract_answer(text, key)[key] != answer[key])
    except MalformedReplyError:
        return False


def check_truly_empty(answer: Json, key: str, expected: Collection[str]) -> None:
    """An empty list reads as clean, so no error or list of another name may stand beside it."""
    if answer[key] != []:
        return
    for name, value in answer.items():
        holds_items = isinstance(value, list) and any(isinstance(item, dict) for item in value)
        if name not in expected and value and (holds_items or spelling(name) in _EXCUSES):
            raise MalformedReplyError(f'"{key}" is empty, but it also holds "{name[:40]}"')


def arguments_of(text: str) -> Json | None:
    """A tool call's arguments, or None if they are not a JSON object."""
    try:
        arguments = _cleaned(DECODER.decode(text or "{}"), 0)
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def items_of(answer: Json, key: str) -> list[Json]:
    items = answer.get(key)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise MalformedReplyError(f'"{key}" is not a list of objects')
    return items


def required_text(item: Json, key: str) -> str:
    value = item.get(key)
    if not isinstance(value, str) or not value.strip():
        raise MalformedReplyError(f'an item has no "{key}"')
    return value


def optional_text(item: Json, key: str) -> str | None:
    value = item.get(key)
    if value is not None and not isinstance(value, str):
        raise MalformedReplyError(f'an item\'s "{key}" is not text')
    return value if value and value.strip() else None


def present_text(item: Json, key: str) -> str:
    """Required, though it may be empty."""
    return "" if item.get(key) == "" else required_text(item, key)


def known_word(said: str, words: Collection[Word]) -> Word | None:
    return next((each for each in words if each == spelling(said)), None)


def required_word(item: Json, key: str, words: Collection[Word]) -> Word:
    if word := known_word(required_text(item, key), words):
        return word
    raise MalformedReplyError(f'"{key}" is not one of {", ".join(words)}')


def required_flag(item: Json, key: str) -> bool:
    if (said := str(item.get(key)).lower()) not in ("true", "false"):
        raise MalformedReplyError(f'"{key}" is not true or false')
    return said == "true"


def texts_of(item: Json, key: str) -> list[str]:
    """An optional list of strings."""
    values = item.get(key) or []
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise MalformedReplyError(f'"{key}" is not a list of strings')
    return values


def spelling(word: str) -> str:
    return re.sub(r"[\s-]+", "_", word.strip().lower())


def _cleaned(value: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise MalformedReplyError(f"it is nested more than {MAX_NESTING} deep")
    if isinstance(value, dict):
        return {key: _cleaned(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, depth + 1) for item in value]
    return well_formed(value) if isinstance(value, str) else value


def _unambiguous(pairs: list[tuple[str, Any]]) -> Json:
    """A second "findings" would silently replace the first."""
    members = dict(pairs)
    for key, value in pairs if len(members) != len(pairs) else ():
        if members[key] != value:
            raise ValueError(f"the key {key[:40]!a} has two values")
    return members


DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous, strict=False)
