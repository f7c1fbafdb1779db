"""Sending one request to a seat, and deciding whether what came back is usable."""

from collections.abc import Sequence

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from crossjudge.ledger.blobs import Raw
from crossjudge.nodes.requests import Answer, ModelRequest
from crossjudge.providers import seats
from crossjudge.rules.outcomes import fault_in
from crossjudge.rules.replies import MalformedReplyError, arguments_of
from crossjudge.state.base import Json
from crossjudge.state.calls import Failure, Message, Reply, SeatError
from crossjudge.state.seats import Seat


async def exchange(seat: Seat, request: ModelRequest[Answer], variant: Json) -> Json:
    model, answer = variant["model"], request.form.signature
    messages = request.reminded() if variant["reminded"] else request.messages
    try:
        reply = await seats.complete(
            seat,
            model,
            _for_langchain(messages),
            answer=answer,
            tools=request.tools,
            by_schema=variant["schema"],
            domains=request.domains,
        )
    except SeatError as error:
        return {"asked": model, "failure": error.failure.model_dump(mode="json")}
    # Raising would cancel the other seats' calls, which are already paid for.
    except Exception as error:
        return {"asked": model, "failure": seats.unforeseen(seat, error).model_dump(mode="json")}
    outcome = {"asked": model, "reply": reply.model_dump(mode="json") | {"text": Raw(reply.text)}}
    if fault := _fault(seat, model, request, reply):
        outcome["failure"] = fault.model_dump(mode="json")
    return outcome


def _fault(seat: Seat, model: str, request: ModelRequest[Answer], reply: Reply) -> Failure | None:
    if seats.prompt_was_cut(seat, model, request.text, reply):
        return Failure(
            code="prompt_cut",
            message=f"the server read only {reply.input_tokens:,} tokens of a longer prompt",
            cure="Give the server a larger context, or set the seat's context_tokens to its own.",
        )
    if fault := fault_in(reply, seat, model):
        return fault
    try:
        request.read(reply)
    except MalformedReplyError as error:
        return Failure(
            code="malformed",
            message=f"the reply could not be used: {error}",
            cure="Resume the run, or choose a model that keeps to a JSON schema.",
        )
    return None


def _for_langchain(messages: Sequence[Message]) -> list[BaseMessage]:
    return [_one_for_langchain(message) for message in messages]


def _one_for_langchain(message: Message) -> BaseMessage:
    match message.role:
        case "system":
            return SystemMessage(message.text)
        case "tool":
            return ToolMessage(message.text, tool_call_id=message.tool_call_id)
        case "assistant":
            calls = [
                {"id": call.id, "name": call.name, "args": arguments_of(call.arguments) or {}}
                for call in message.tool_calls
            ]
            extra = {"carry": message.carry} if message.carry else {}
            return AIMessage(message.text, tool_calls=calls, additional_kwargs=extra)
        case "user" if message.shared:
            halves = (message.parts[: message.shared], message.parts[message.shared :])
            return HumanMessage([{"type": "text", "text": "".join(half)} for half in halves])
        case "user":
            return HumanMessage(message.text)
