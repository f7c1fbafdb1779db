"""Working out a seat from what the user wrote."""

import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

from crossjudge.config.project import Project
from crossjudge.config.settings import Settings
from crossjudge.providers import seats
from crossjudge.providers.seats import agents, analyzer, litellm
from crossjudge.state.calls import Failure
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.report import Notice
from crossjudge.state.seats import Seat, SeatSettings
from crossjudge.text.families import canonical_family, infer_family
from crossjudge.text.nesting import DEEPEST_SETTING, check_nesting
from crossjudge.text.secrets import mask

TOOL_FAMILY = "tool"
NO_SEATS = (
    "No seats are configured.",
    "Run `crossjudge init`, or name models with --seat, as in"
    " --seat anthropic/claude-opus-5-5 --seat openai/gpt-5.6.",
)
_NAME = re.compile(r"[^\W_][\w.-]{0,63}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_UNKNOWN_CONTEXT = 128_000
_USUAL_REPLY = 16_000
_UNKNOWN_REPLY = 8_000


class Seating:
    """Resolves each seat once, and only those that are used."""

    def __init__(self, settings: Settings, project: Project, timeout: float | None = None) -> None:
        self.seats: dict[str, Seat] = {}
        self._settings, self._project, self._timeout = settings, project, timeout

    def no_seats(self) -> UsageError:
        cause, cure = NO_SEATS
        if ignored := [each for each in self._project.notices if each.code == "config_touched"]:
            return UsageError(f"{cause} {ignored[0].message}", "To use it, pass it with --config.")
        return UsageError(cause, cure)

    def named(self, name: str) -> Seat:
        configured = self._settings.config.seats
        if name not in configured:
            raise UsageError(f"There is no seat '{name}'.", suggestion(name, configured))
        if name not in self.seats:
            self.seats[name] = self._resolve(name, configured[name])
        return self.seats[name]

    def chosen(self, choice: str) -> Seat:
        """A `--seat` value: a seat's name, an agent, a model, or FAMILY=MODEL."""
        configured = self._settings.config.seats
        if choice in configured:
            return self.named(choice)
        family, _, model = choice.rpartition("=")
        if choice in agents.FAMILIES:
            written = SeatSettings.model_validate({"agent": choice})
        elif "/" in model or litellm.route_of(model):
            written = SeatSettings(model=model, family=family or None)
        else:
            cure = suggestion(choice, configured) or "Name a model as PROVIDER/MODEL."
            raise UsageError(f"'{choice}' is neither a seat nor a model.", cure)
        same = (s for s in self.seats.values() if s.name not in configured and s.model == model)
        if seat := next((seat for seat in same if not family), None):
            return seat
        name = unused_name(model.rpartition("/")[2], [*configured, *self.seats])
        self.seats[name] = self._resolve(name, written)
        return self.seats[name]

    def _resolve(self, name: str, written: SeatSettings) -> Seat:
        try:
            _check(name, written)
            family = _family(written)
            context, reply = _limits(written)
            replies = self._script(name, written.script) if written.script else None
        except UsageError as error:
            raise UsageError(f"Seat {name}: {error.cause}", error.cure) from None
        resolved = {
            "family": family,
            "context_tokens": context,
            "max_tokens": reply,
            "timeout": self._timeout or written.timeout,
            "tools": bool(written.model and not written.agent and written.tools is not False),
        }
        seat = Seat.model_validate(dict(written) | resolved | {"name": name, "replies": replies})
        grounded = {"searches": True, "tools": False}
        return seat.model_copy(update=grounded) if seats.is_grounded(seat) else seat

    def _script(self, name: str, path: str) -> str:
        text = self._project.read(self._settings.folders[name] / Path(path), "script")
        if text is None:
            raise UsageError(f"the script {path} was not found.", "Check the path.")
        try:
            if isinstance(replies := json.loads(text), dict):
                check_nesting(replies, DEEPEST_SETTING)
                return text
        except RecursionError:
            cause = f"the script {path} is nested over {DEEPEST_SETTING} deep."
            raise UsageError(cause, "That is the limit.") from None
        except ValueError as error:
            raise UsageError(f"the script {path} is not JSON: {error}.", "Correct it.") from None
        raise UsageError(
            f"{path} is not a JSON object.", 'Write {"findings": […], "verdicts": […]}.'
        )


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    base = re.sub(r"[^\w.-]+", "-", wanted).strip("._-")[:56] or "seat"
    names = set(taken)
    spellings = (base if n == 1 else f"{base}-{n}" for n in range(1, len(names) + 2))
    return next(name for name in spellings if name not in names)


def seated(seat: Seat, seats: dict[str, Seat]) -> Seat:
    """Adds it to an earlier run's seats. A name that meant another model there still does."""
    if (earlier := seats.get(seat.name)) and not earlier.answers_like(seat):
        seat = seat.model_copy(update={"name": unused_name(seat.name, seats)})
    return seats.setdefault(seat.name, seat)


def not_ready(seat: Seat) -> Failure | None:
    return analyzer.not_ready(seat) if seat.command else seats.not_ready(seat)


def readiness(sitting: Iterable[Seat]) -> list[Notice]:
    """The seats that cannot work, each with its cure."""
    return [
        Notice(
            code="seat_not_ready",
            message=f"Seat {seat.name} cannot work: {failure.message.rstrip('.')}.",
            cure=failure.cure,
            seat=seat.name,
        )
        for seat in sitting
        if (failure := not_ready(seat))
    ]


def contradictions(sitting: Iterable[Seat]) -> list[Notice]:
    return [
        Notice(
            code="family_declared",
            message=f"Seat {seat.name} is declared {seat.family}, but {seat.model} looks like"
            f" {inferred}. Its independence rests on that declaration.",
            seat=seat.name,
        )
        for seat in sitting
        if seat.model and (inferred := infer_family(seat.model)) not in (None, seat.family)
    ]


def check_priced(sitting: Sequence[Seat], budget: Decimal | None) -> None:
    for seat in sitting if budget is not None else ():
        for model in (seat.model or seat.label, *seat.fallbacks):
            if seats.price_of(seat, model) is None:
                raise UsageError(
                    f"A budget cannot be kept: the price of {model} is not known.",
                    f"Give seat {seat.name} price = {{ input = …, output = … }}, in dollars per"
                    " million tokens.",
                )


def _check(name: str, written: SeatSettings) -> None:
    if not _NAME.fullmatch(name):
        raise UsageError("that name cannot be used.", "Use letters, digits, '.', '_' and '-'.")
    kinds = [written.agent or written.model, written.command, written.script]
    if sum(map(bool, kinds)) != 1:
        raise UsageError("it needs exactly one of model, agent, command or script.", "Keep one.")
    if written.fallbacks and (written.agent or not written.model):
        raise UsageError("only a seat with a model can have fallbacks.", "Remove them.")
    check_endpoint(written.api_base, written.api_key_env)
    if mask("\n".join(written.command or ())).lines:
        raise UsageError("its command holds a secret, which the log would keep.", "Remove it.")
    litellm.check_params(written.params)


def check_endpoint(api_base: str | None, variable: str | None) -> None:
    """Neither may hold a secret, since the log keeps both."""
    if variable is not None and (not _VARIABLE.fullmatch(variable) or mask(variable).lines):
        cure = "Put the key in a variable, such as MY_API_KEY, and give that name."
        raise UsageError("api_key_env is not the name of an environment variable.", cure)
    if api_base is not None:
        _check_url(api_base)


def _check_url(text: str) -> None:
    try:
        url = urlsplit(text)
        is_url = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise UsageError("api_base is not a URL.", "Start it with http:// or https://.")
    if url.username or re.search(r"key|token|secret|sig", url.query, re.I) or mask(text).lines:
        cure = "Put the key in a variable and name that in api_key_env."
        raise UsageError("api_base holds a credential, which the log would keep.", cure)


def _family(written: SeatSettings) -> str:
    inferred = infer_family(written.model) if written.model else None
    if written.agent and not written.model:
        inferred = agents.FAMILIES[written.agent]
    elif written.agent:
        inferred = inferred or (None if written.api_base else agents.FAMILIES[written.agent])
    family = canonical_family(written.family) if written.family else inferred
    if written.command:
        family = family or TOOL_FAMILY
    if not family:
        raise UsageError(
            f"the family of {written.model or 'a script'} is not known, and is never guessed.",
            'Say who trained it: family = "…" in the seat, or --seat FAMILY=MODEL.',
        )
    if not _NAME.fullmatch(family):
        raise UsageError("its family is not a plain name.", "Use one word, such as qwen.")
    for fallback in written.fallbacks:
        # An unknown fallback is covered only by a family that the user declared.
        other = infer_family(fallback)
        if other not in (family, inferred) if other else not written.family:
            raise UsageError(
                f"the fallback {fallback} is not known to be of its family, {family}.",
                "Give another family a seat of its own, or declare the seat's family.",
            )
    return family


def _limits(written: SeatSettings) -> tuple[int, int]:
    """The context, and the share of it kept for the reply. Fallbacks must fit them too."""
    called = [written.model, *written.fallbacks] if written.model and not written.agent else []
    facts = [litellm.known_model(model) for model in called]
    contexts = [each.context_tokens for each in facts if each.context_tokens]
    if written.agent:
        contexts = [agents.CONTEXT_TOKENS[written.agent]]
    elif not written.context_tokens and (probed := litellm.probe_context(written)):
        contexts.append(probed)
    context = written.context_tokens or min(contexts, default=_UNKNOWN_CONTEXT)
    replies = [each.max_output_tokens or _UNKNOWN_REPLY for each in facts]
    return context, written.max_tokens or max(1, min(_USUAL_REPLY, context // 4, *replies))
