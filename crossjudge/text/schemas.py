"""JSON Schemas for replies, in the form that strict endpoints take."""

from collections.abc import Collection

from crossjudge.state.base import Json
from crossjudge.state.calls import Signature

TEXT = {"type": "string"}
OPTIONAL_TEXT = {"type": ["string", "null"]}
BOOLEAN = {"type": "boolean"}


def object_schema(**properties: Json) -> Json:
    """Strict endpoints need every field required, so optional ones are nullable instead."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(words: Collection[str]) -> Json:
    return {"type": "string", "enum": list(words)}


def list_of(item: Json) -> Json:
    return {"type": "array", "items": item}


def answer(name: str, description: str, /, **properties: Json) -> Signature:
    return Signature(name=name, description=description, parameters=object_schema(**properties))


def listing(name: str, description: str, item: Json) -> Signature:
    """An answer that is one list, under its own name."""
    return answer(name, description, **{name: list_of(item)})
