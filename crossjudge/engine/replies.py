"""One request to a seat, and how its reply is read."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from crossjudge.state.base import Json
from crossjudge.state.calls import Failure, Message, Reply, Signature, ToolCall
from crossjudge.state.findings import (
    CATEGORIES,
    SEVERITIES,
    Draft,
)
from crossjudge.state.seats import Seat
from crossjudge.text.answers import (
    MalformedReplyError,
    answers_otherwise,
    check_truly_empty,
    extract_answer,
    items_of,
)
from crossjudge.text.drafts import Annotated, read_annotated, read_drafts
from crossjudge.text.families import infer_family
from crossjudge.text.schemas import OPTIONAL_TEXT, TEXT, listing, object_schema, one_of

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Form(Generic[Answer]):
    """The reply that a step wants. `read` raises MalformedReplyError if it is not that."""

    signature: Signature
    read: Callable[[Json], Answer]
    # The key that marks the answer's object, if it is not the signature's name.
    key: str = ""
    # The key of an object that may come instead of the answer. `read` then finds None at `key`.
    instead: str = ""


@dataclass(frozen=True)
class Turn(Generic[Answer]):
    """A usable reply: the answer, or what the seat wants to read first."""

    answer: Answer | None = None
    wants: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class ModelRequest(Generic[Answer]):
    messages: tuple[Message, ...]
    form: Form[Answer]
    # With tools the answer is one more tool; without, it is asked for by schema.
    tools: tuple[Signature, ...]
    may_read: bool
    reminder: str
    domains: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        calls = (call.arguments for message in self.messages for call in message.tool_calls)
        return "".join([*(message.text for message in self.messages), *calls])

    @property
    def signatures(self) -> str:
        signatures = [signature.model_dump() for signature in (*self.tools, self.form.signature)]
        return json.dumps(signatures)

    def reminded(self) -> tuple[Message, ...]:
        # Added to the last message, since some endpoints refuse two user messages in a row.
        *earlier, last = self.messages
        return (*earlier, last.model_copy(update={"parts": (*last.parts, self.reminder)}))

    def read(self, reply: Reply) -> Turn[Answer]:
        name = self.form.signature.name
        key = self.form.key or name
        answers = [call.arguments for call in reply.tool_calls if call.name == name]
        # An answer given while still asking to read is a guess, so it is not taken.
        if len(answers) < len(reply.tool_calls):
            return self._reading(reply.tool_calls if self.tools else ())
        text = "\n".join(answers) or reply.text
        if self.form.instead and f'"{key}"' not in text and f'"{self.form.instead}"' in text:
            answer = extract_answer(text, self.form.instead) | {key: None}
        else:
            answer = extract_answer(text, key)
        if answers and answers_otherwise(reply.text, key, answer):
            raise MalformedReplyError("its text and its tool call give different answers")
        if self.tools or not answer.get("requests"):
            check_truly_empty(answer, key, self.form.signature.parameters.get("properties", ()))
            return Turn(answer=self.form.read(answer))
        return self._reading(
            tuple(
                ToolCall(id=str(number), name=str(wish.get("tool")), arguments=json.dumps(wish))
                for number, wish in enumerate(items_of(answer, "requests"))
            )
        )

    def _reading(self, wants: tuple[ToolCall, ...]) -> Turn[Answer]:
        if not (self.may_read and wants):
            raise MalformedReplyError("it asks to read more when an answer is due")
        return Turn(wants=wants)


def findings_form() -> Form[list[Draft]]:
    return Form(_signature(), read_drafts)


def findings_form_with(*extras: str) -> Form[list[Annotated]]:
    """Each finding may also have the optional text fields that `extras` names."""
    return Form(_signature(*extras), lambda answer: read_annotated(answer, extras))


def _signature(*extras: str) -> Signature:
    finding = object_schema(
        path=TEXT,
        line={"type": "integer"},
        quote=OPTIONAL_TEXT,
        title=TEXT,
        rationale=TEXT,
        severity=one_of(SEVERITIES),
        category=one_of(CATEGORIES),
        fix=OPTIONAL_TEXT,
        **dict.fromkeys(extras, OPTIONAL_TEXT),
    )
    return listing("findings", "Give your answer: the defects found.", finding)


def fault_in(reply: Reply, seat: Seat, asked: str) -> Failure | None:
    """Why a reply from the model `asked` cannot be used, whatever its content says."""
    if reply.stop == "length":
        return Failure(
            code="length",
            message=f"the reply was cut off at the output limit of {seat.max_tokens:,} tokens",
            cure="Raise the seat's max_tokens. A fork from the last stage keeps what is paid for.",
        )
    if reply.stop == "filter":
        return Failure(
            code="filter",
            message=f"the provider filtered or refused the reply ({reply.native_stop})",
            cure="Add a fallback, or use another model for this subject.",
        )
    if reply.stop != "complete":
        return Failure(
            code="unknown_stop",
            message=f"the reply stopped for an unknown reason ({reply.native_stop or 'none'})",
            cure="Resume the run; if it happens again, check the endpoint.",
        )
    answered = infer_family(reply.model) if reply.model else None
    if answered and answered not in (seat.family, infer_family(asked)):
        return Failure(
            code="wrong_model",
            message=f"{reply.model} answered, which is not of the family {seat.family}",
            cure="Fix the gateway's routing, or the seat's family.",
        )
    if not reply.text.strip() and not reply.tool_calls:
        return Failure(
            code="empty",
            message="the reply was empty",
            cure="Resume the run; if the model spends its output on reasoning, raise max_tokens.",
        )
    return None
