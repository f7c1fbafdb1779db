"""What every protocol can be asked for."""

import os
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, fields
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, cast

from crossjudge.ledger.journal import Observer
from crossjudge.ledger.lookup import Location

if TYPE_CHECKING:
    from crossjudge.config.settings import Settings
    from crossjudge.ledger.lookup import Ledger
    from crossjudge.state.report import Report
    from crossjudge.state.runs import RunStart


P = ParamSpec("P")
T = TypeVar("T")
Options = TypeVar("Options", bound="RunOptions")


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
    """Each is the command line's option of the same name."""

    seats: Sequence[str] = ()
    single_family: bool | None = None
    budget: float | str | None = None
    timeout: float | None = None
    until: str | None = None
    config: Location | None = None
    ledger: Location | None = None
    # A folder in the repository. By default, the current one.
    repo: Location | None = None
    observer: Observer | None = None
    # The service's: its settings are used, and the run is recorded for its queue to execute.
    host: RunHost | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.default == ():
                object.__setattr__(self, field.name, several(getattr(self, field.name)))


def several(given: Iterable[T] | None) -> tuple[T, ...]:
    """A lone string is one item, where Python would take it letter by letter."""
    if isinstance(given, str | os.PathLike):
        return cast(tuple[T, ...], (given,))
    return tuple(given or ())


def with_keyword_options(
    options: Callable[P, Options], act: Callable[[Options], Coroutine[Any, Any, T]]
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Gives `act` the options as keyword arguments, so that they are listed in one place."""

    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await act(options(*args, **kwargs))

    call.__name__, call.__doc__ = act.__name__.lstrip("_"), act.__doc__
    call.__dict__["__signature__"] = signature(options).replace(
        return_annotation=signature(act).return_annotation
    )
    return call
