"""A seat's read-only tools: recording what they read, and those for a repository."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from crossjudge.engine.prompts import Prompt
from crossjudge.engine.protocol import Step
from crossjudge.ledger.blobs import Raw
from crossjudge.ledger.recorder import Effect, Result
from crossjudge.state.base import Json
from crossjudge.state.calls import Failure, SeatError, Signature, ToolCall
from crossjudge.state.errors import UsageError
from crossjudge.text.answers import arguments_of

if TYPE_CHECKING:
    from crossjudge.providers.repository import Repository

_CUT = "[cut: the reading limit is reached]"


@dataclass
class RepositoryTools:
    # Opened only when an effect is really performed, so a replay needs no repository.
    open: Callable[[], "Repository"]
    turns: int
    bytes: int

    def __post_init__(self) -> None:
        self.signatures = _signatures()
        self.explained_by = ("read_with_tools", "read_by_request")

    async def use(self, step: Step, call: ToolCall, room: int) -> str:
        async def read() -> Raw:
            import asyncio

            try:
                return Raw(within(await asyncio.to_thread(self._run, call), room))
            except UsageError as error:
                message = f"the repository could not be read ({error.cause})"
                cure = "Restore the repository and resume the run."
                raise SeatError(Failure(code="not_ready", message=message, cure=cure)) from None

        request = {"tool": call.name, "arguments": call.arguments, "room": room}
        return str(await recorded_read(step, "tool", request, read))

    async def unasked(self, step: Step, prompt: Prompt, room: int) -> Prompt:
        return prompt

    def _run(self, call: ToolCall) -> list[str]:
        if (arguments := arguments_of(call.arguments)) is None:
            return ["The arguments are not a JSON object."]
        path = _clean(arguments.get("path"))
        match call.name:
            case "read_file":
                start, end = (whole_number(arguments, key) for key in ("start_line", "end_line"))
                return self.open().read_file(path, start or 1, end)
            case "list_files":
                return self.open().list_files(path)
            case "search" if _is_one_line(text := arguments.get("text")):
                return self.open().search(str(text), path)
            case "search":
                return ['"text" must be one line of up to 500 characters.']
        return ["There is no such tool. There are read_file, search and list_files."]


async def recorded_read(
    step: Step, kind: str, request: Json, read: Callable[[], Awaitable[Any]]
) -> Any:
    """A read that raises SeatError is never "nothing found": it fails the seat, until a resume."""

    async def perform(effect: Effect) -> Result:
        await effect.begin()
        try:
            value = await read()
        except SeatError as error:
            return await effect.end(ok=False, value=error.failure.model_dump(mode="json"))
        return await effect.end(ok=True, value=value)

    result = await step.recorder.perform(step.place, kind, request, perform)
    if not result.ok:
        raise SeatError(Failure.model_validate(result.value))
    return result.value


def tool(name: str, description: str, required: list[str], **kinds: str) -> Signature:
    properties = {argument: {"type": kind} for argument, kind in kinds.items()}
    parameters = {"type": "object", "properties": properties, "required": required}
    return Signature(name=name, description=description, parameters=parameters)


def whole_number(arguments: Json, key: str) -> int | None:
    text = str(arguments.get(key))
    return int(text) or None if text.isascii() and text.isdigit() and len(text) < 10 else None


def within(lines: list[str], room: int) -> str:
    """As many whole lines as fit, saying so if that is not all of them."""
    left = room - len(_CUT)
    for count, line in enumerate(lines):
        left -= len(line.encode(errors="replace")) + 1
        if left < 0:
            return "\n".join([*lines[:count], _CUT])
    return "\n".join(lines)


def _signatures() -> tuple[Signature, ...]:
    return (
        tool(
            "read_file",
            "Read numbered lines of a file, up to 400 at a time.",
            ["path"],
            path="string",
            start_line="integer",
            end_line="integer",
        ),
        tool(
            "search",
            "Find lines that hold a piece of plain text, under an optional path.",
            ["text"],
            text="string",
            path="string",
        ),
        tool("list_files", "List a folder, by default the top one.", [], path="string"),
    )


def _clean(path: Any) -> str:
    path = path.removeprefix("./").rstrip("/") if isinstance(path, str) else ""
    return "" if path == "." else path[:1000]


def _is_one_line(text: Any) -> bool:
    return isinstance(text, str) and 0 < len(text) <= 500 and not {"\n", "\0"} & set(text)
