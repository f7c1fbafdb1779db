"""Declaring an option once, for the command line, Python, HTTP and MCP.

Options are the fields of a frozen dataclass. Each is a Python keyword, and one that is annotated
with an `Opt` is a flag too. `--help` imports every such class, so their modules import only the
standard library.
"""

import os
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from dataclasses import MISSING, dataclass, fields
from inspect import signature
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NamedTuple,
    ParamSpec,
    Protocol,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
)

if TYPE_CHECKING:
    from crossjudge.config.settings import Settings
    from crossjudge.ledger.journal import Observer
    from crossjudge.ledger.lookup import Ledger
    from crossjudge.state.report import Report
    from crossjudge.state.runs import RunStart

P = ParamSpec("P")
T = TypeVar("T")
Options = TypeVar("Options", bound="RunOptions")

Location = str | os.PathLike[str]
FailOn = Literal["critical", "important", "minor", "never"]
AUTHOR = "Who wrote it: a model, a seat, FAMILY=MODEL or human."


class Offer:
    """How an option is offered over HTTP or MCP. `limits` are pydantic's, such as `max_length`,
    and hold for each item of a list. With no description, the option's help serves."""

    def __init__(self, description: str | None = None, **limits: Any) -> None:
        self.description, self.limits = description, limits


class Opt(NamedTuple):
    help: str
    metavar: str | None = None
    # By default the field's name, after --no- for a switch that is on.
    flag: str | None = None
    # In place of a flag.
    argument: Literal["required", "optional"] | None = None
    # What the command line passes, if not the field's first type, or a Path where it takes one.
    cli_type: type | None = None
    # These callers are not the user. Offer them nothing that names a command, an endpoint, a
    # model or a path.
    http: Offer | None = None
    mcp: Offer | None = None


class Declared(NamedTuple):
    """A field that has an `Opt`."""

    name: str
    opt: Opt
    # `...` if it is required.
    default: Any
    # Those of its value, or of each item, without None.
    types: tuple[Any, ...]
    is_list: bool


class RunHost(Protocol):
    """What a run that an outsider asked for knows of the service."""

    @property
    def settings(self) -> "Settings": ...
    @property
    def ledger(self) -> "Ledger": ...
    @property
    def has_repository(self) -> bool: ...
    @property
    def title(self) -> str | None: ...
    async def accept(self, start: "RunStart") -> "Report": ...


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What every protocol can be asked for. A subclass's docstring is its command's help."""

    single_family: Annotated[bool | None, Opt("Let one family check itself. Not independent.")] = (
        None
    )
    seats: Annotated[
        Sequence[str],
        Opt(
            "A seat's name, a model, FAMILY=MODEL or an agent. Repeat it for each seat.",
            "SEAT",
            flag="--seat",
        ),
    ] = ()
    until: Annotated[str | None, Opt("Pause after this stage.", "STAGE")] = None
    budget: Annotated[
        str | float | None,
        Opt("The most that the run may cost. By default 10, for priced seats.", "USD"),
    ] = None
    timeout: Annotated[float | None, Opt("Each call's time limit.", "SECONDS")] = None
    config: Annotated[
        Location | None, Opt("Use this config file, as given, and no other.", "FILE")
    ] = None
    ledger: Annotated[
        Location | None,
        Opt(
            "A SQLite file or a postgresql:// URL. By default .crossjudge/ledger.db.",
            "PATH_OR_URL",
            cli_type=str,
        ),
    ] = None
    # A folder in the repository. By default, the current one.
    repo: Location | None = None
    observer: "Observer | None" = None
    # The service's: its settings are used, and the run is recorded for its queue to execute.
    host: RunHost | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.default == ():
                object.__setattr__(self, field.name, several(getattr(self, field.name)))


def declared(options: type[Any]) -> Iterator[Declared]:
    for field in fields(options):
        if get_origin(field.type) is Annotated:
            kind, opt = get_args(field.type)
            if is_list := get_origin(kind) is Sequence:
                (kind,) = get_args(kind)
            members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
            types = tuple(each for each in members if each is not NoneType)
            default = ... if field.default is MISSING else field.default
            yield Declared(field.name, opt, default, types, is_list)


def several(given: Iterable[T] | None) -> tuple[T, ...]:
    """A lone string is one item, where Python would take it letter by letter."""
    if isinstance(given, str | os.PathLike):
        return cast(tuple[T, ...], (given,))
    return tuple(given or ())


def with_keyword_options(
    options: Callable[P, Options], act: Callable[[Options], Coroutine[Any, Any, T]]
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Gives `act` the options as keyword arguments."""

    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await act(options(*args, **kwargs))

    keywords = [
        each.replace(annotation=get_args(each.annotation)[0])
        if get_origin(each.annotation) is Annotated
        else each
        for each in signature(options).parameters.values()
    ]
    call.__name__, call.__doc__ = act.__name__.lstrip("_"), act.__doc__
    call.__dict__["__signature__"] = signature(act).replace(parameters=keywords)
    return call
