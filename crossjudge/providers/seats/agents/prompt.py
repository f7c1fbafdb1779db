"""Flattening a conversation, since each run of a program starts afresh."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crossjudge.state.base import Json
from crossjudge.state.calls import Signature
from crossjudge.text.encoding import well_formed

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

# Coming first, this also keeps a leading "/" or "!" from being taken for a command.
_OPENING = "Everything you need is in this message.\n\n"
_PLAIN_SYSTEM = "Answer the request."


@dataclass(frozen=True)
class Prompt:
    system: str
    conversation: str
    schema: Json

    @property
    def with_schema(self) -> str:
        """For a program that cannot be given the schema apart."""
        return (
            f"{self.conversation}\n\nReply with one JSON object that fits this JSON Schema, and"
            f" nothing else:\n{json.dumps(self.schema)}\n"
        )


def flatten(messages: Sequence["BaseMessage"], schema: Signature) -> Prompt:
    system = "\n\n".join(_text(message) for message in messages if message.type == "system")
    turns = [
        _earlier_reply(_text(message)) if message.type == "ai" else _text(message)
        for message in messages
        if message.type != "system"
    ]
    return Prompt(system.strip() or _PLAIN_SYSTEM, _OPENING + "\n\n".join(turns), schema.parameters)


def _text(message: "BaseMessage") -> str:
    blocks = [message.content] if isinstance(message.content, str) else message.content
    return well_formed("".join(b if isinstance(b, str) else b["text"] for b in blocks))


def _earlier_reply(text: str) -> str:
    mark = f"reply-{hashlib.sha256(text.encode()).hexdigest()[:20]}"
    return f"You replied:\n<<<{mark}\n{text}\n{mark}>>>\n\nThe response to that reply:"
