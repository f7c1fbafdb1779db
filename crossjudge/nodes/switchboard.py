"""Making a call for real: concurrency, budget, retries and fallbacks, each attempt recorded."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)

from crossjudge.ledger.blobs import Raw
from crossjudge.ledger.recorder import Effect, Result
from crossjudge.ledger.usage import charge
from crossjudge.nodes.budget import Budget
from crossjudge.nodes.requests import Answer, ModelRequest
from crossjudge.providers import seats
from crossjudge.rules.outcomes import fault_in
from crossjudge.rules.replies import MalformedReplyError, arguments_of
from crossjudge.rules.retries import LASTING, UNUSABLE, wait_before_retry
from crossjudge.rules.tokens import most_tokens
from crossjudge.state.base import Json
from crossjudge.state.calls import Failure, Message, Reply, SeatError
from crossjudge.state.seats import Seat


class Switchboard:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._lines: dict[str, asyncio.Semaphore] = {}
        self._lasting: dict[tuple[str, str, str], Failure] = {}

    def line(self, seat: Seat) -> asyncio.Semaphore:
        return self._lines.setdefault(seat.name, asyncio.Semaphore(seat.concurrency))

    async def call(self, effect: Effect, seat: Seat, request: ModelRequest[Answer]) -> Result:
        *preferred, last = (seat.model or seat.label, *seat.fallbacks)
        for model in preferred:
            result = await self._persist(effect, seat, model, request)
            if result.ok:
                return result
        return await self._persist(effect, seat, last, request)

    async def _persist(
        self, effect: Effect, seat: Seat, model: str, request: ModelRequest[Answer]
    ) -> Result:
        failures: list[Failure] = []
        while True:
            variant = {
                "model": model,
                "reminded": any(failure.code in UNUSABLE for failure in failures),
                "schema": all(failure.code != "schema_refused" for failure in failures),
            }
            async with self.line(seat):
                result = await self._attempt(effect, seat, request, variant)
            if result.ok:
                return result
            failures.append(Failure.model_validate(result.value["failure"]))
            if failures[-1].code in LASTING:
                self._lasting[effect.place.stage, seat.name, model] = failures[-1]
            if (wait := wait_before_retry(failures, seat.retries)) is None:
                return result
            await asyncio.sleep(wait)

    async def _attempt(
        self, effect: Effect, seat: Seat, request: ModelRequest[Answer], variant: Json
    ) -> Result:
        model = variant["model"]
        tokens = most_tokens(request.text + request.signatures)
        price = seats.price_of(seat, model)
        ceiling = price.of(tokens, seat.max_tokens) if price else Decimal()
        refusal = (
            self._lasting.get((effect.place.stage, seat.name, model))
            or await seats.get_ready(seat, model)
            or _too_long(seat, tokens)
        )
        if not refusal and not await self._budget.reserve(ceiling):
            refusal = self._over_budget(ceiling)
        if refusal:
            await effect.begin(variant, unsent=True)
            return await effect.end(ok=False, value={"failure": refusal.model_dump(mode="json")})
        outcome = None
        try:
            await effect.begin(variant, ceiling_usd=ceiling)
            outcome = await _exchange(seat, request, variant)
        finally:
            await self._budget.settle(ceiling, charge(outcome, ceiling))
        # A refusal of tools is a fact about the seat. Kept as a success, it is not asked again
        # on resume, where another answer would change the requests that followed it.
        declined = outcome.get("failure", {}).get("code") == "tools_refused" and request.tools
        return await effect.end(ok="failure" not in outcome or bool(declined), value=outcome)

    def _over_budget(self, ceiling: Decimal) -> Failure:
        return Failure(
            code="budget",
            message=f"the call could cost ${ceiling:.4f}, and ${self._budget.spent:.4f} of the"
            f" ${self._budget.limit} budget is spent",
            cure="Resume the run with a larger --budget.",
        )


async def _exchange(seat: Seat, request: ModelRequest[Answer], variant: Json) -> Json:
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
        )
    except SeatError as error:
        failure = error.failure.model_dump(mode="json") | {"message": Raw(error.failure.message)}
        return {"asked": model, "failure": failure}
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


def _too_long(seat: Seat, tokens: int) -> Failure | None:
    if tokens + seat.max_tokens <= seat.context_tokens:
        return None
    return Failure(
        code="context",
        message=f"a prompt of about {tokens:,} tokens and a reply of {seat.max_tokens:,} do not"
        f" fit its context of {seat.context_tokens:,}",
        cure="Use a model with a larger context, or lower part_tokens or the seat's max_tokens.",
    )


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
