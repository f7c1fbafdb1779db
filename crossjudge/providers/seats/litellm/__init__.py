"""Models behind LiteLLM. Importing this is cheap: LiteLLM loads at the first call."""

from crossjudge.providers.seats.backend import ReadFile, SeatBackend, SeatFacts, SeatRequest
from crossjudge.providers.seats.litellm.call import close, complete, preload
from crossjudge.providers.seats.litellm.catalog import is_grounded, known_model, route_of
from crossjudge.providers.seats.litellm.ollama import installed_models, probe_context
from crossjudge.providers.seats.litellm.params import check_params
from crossjudge.providers.seats.litellm.reply import prompt_was_cut
from crossjudge.providers.seats.litellm.target import not_ready
from crossjudge.state.calls import Failure, Reply
from crossjudge.state.seats import Price, Seat, SeatSettings
from crossjudge.text.families import infer_family

__all__ = [
    "LiteLLMBackend",
    "check_params",
    "close",
    "complete",
    "installed_models",
    "known_model",
    "not_ready",
    "preload",
    "probe_context",
    "prompt_was_cut",
    "route_of",
]

_UNKNOWN_REPLY = 8_000


class LiteLLMBackend(SeatBackend):
    takes_fallbacks = True

    def family(self, written: SeatSettings) -> str | None:
        return infer_family(written.model or "")

    def facts(self, written: SeatSettings, read: ReadFile) -> SeatFacts:
        """The fallbacks must fit the limits too."""
        known = [known_model(model) for model in _models(written)]
        contexts = [each.context_tokens for each in known]
        if not written.context_tokens:
            contexts.append(probe_context(written))
        searches = is_grounded(written.model or "")
        return SeatFacts(
            context_tokens=min(filter(None, contexts), default=None),
            reply_tokens=min(each.max_output_tokens or _UNKNOWN_REPLY for each in known),
            takes_tools=not searches,
            searches=searches,
        )

    def price(self, model: str) -> Price | None:
        return known_model(model).price

    def not_ready(self, seat: Seat) -> Failure | None:
        problems = [not_ready(seat, model) for model in _models(seat)]
        return problems[0] if all(problems) else None

    def preload(self) -> None:
        preload()

    async def ready(self, seat: Seat, model: str) -> Failure | None:
        if problem := not_ready(seat, model):
            return problem
        preload()
        return None

    async def complete(self, seat: Seat, request: SeatRequest) -> Reply:
        # With tools, the answer is one more tool: some providers take no schema beside them.
        return await complete(
            seat,
            request.model,
            request.messages,
            schema=request.answer if request.by_schema and not request.tools else None,
            tools=[*request.tools, request.answer] if request.tools else (),
            domains=request.domains,
        )

    def prompt_was_cut(self, model: str, prompt: str, reply: Reply) -> bool:
        return prompt_was_cut(model, prompt, reply)


def _models(seat: SeatSettings) -> tuple[str, ...]:
    return (seat.model or "", *seat.fallbacks)
