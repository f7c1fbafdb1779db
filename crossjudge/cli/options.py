"""Making a flag of a declared option, and the flags that several commands share."""

import os
from contextlib import suppress
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, get_origin

from typer import Argument, Option

import crossjudge
from crossjudge.config.options import Declared, RunOptions, declared
from crossjudge.state.errors import CrossjudgeError


def flag_of(kind: type[Any], name: str) -> Any:
    """For a command that takes just some of the options in `kind`."""
    return _flag(next(each for each in declared(kind) if each.name == name))


def parameter_of(option: Declared) -> Parameter:
    is_path = any((get_origin(each) or each) in (Path, os.PathLike) for each in option.types)
    kind: Any = option.opt.cli_type or (Path if is_path else option.types[0])
    default = option.default
    if option.opt.argument == "required" or default is ...:
        default = Parameter.empty
    elif kind is bool:
        default = False
    elif option.is_list:
        kind, default = list[kind] | None, None
    elif default is None:
        kind |= None
    annotation = Annotated[kind, _flag(option)]
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def value_of(option: Declared, given: Any) -> Any:
    if _is_switch(option):
        return not option.default if given else option.default
    return option.default if given is None else given


def _flag(option: Declared) -> Any:
    opt = option.opt
    if opt.argument:
        return Argument(metavar=opt.metavar, help=opt.help)
    flags = opt.flag.split() if opt.flag else []
    if _is_switch(option) and not flags:
        flags = [("--no-" if option.default else "--") + option.name.replace("_", "-")]
    return Option(*flags, metavar=opt.metavar, help=opt.help)


def _is_switch(option: Declared) -> bool:
    return option.types[0] is bool


def run_ids(incomplete: str) -> list[str]:
    with suppress(CrossjudgeError):
        return ["last", *(each.run for each in crossjudge.runs(limit=50))]
    return ["last"]


def protocols(incomplete: str) -> list[str]:
    from crossjudge.graphs.registry import BUILT_IN

    return list(BUILT_IN)


def demos(incomplete: str) -> list[str]:
    from crossjudge.api.start import demo_names

    return demo_names()


def _without_colour(wanted: bool) -> None:
    if wanted:
        os.environ["NO_COLOR"] = "1"


Seats = Annotated[list[str] | None, flag_of(RunOptions, "seats")]
Until = Annotated[str | None, flag_of(RunOptions, "until")]
Budget = Annotated[str | None, flag_of(RunOptions, "budget")]
Timeout = Annotated[float | None, flag_of(RunOptions, "timeout")]
Config = Annotated[Path | None, flag_of(RunOptions, "config")]
Ledger = Annotated[str | None, flag_of(RunOptions, "ledger")]
Run = Annotated[
    str,
    Argument(
        metavar="RUN", help="An id, a unique prefix of one, or `last`.", autocompletion=run_ids
    ),
]
AllowDegraded = Annotated[
    bool,
    Option(
        "--allow-degraded",
        envvar="CROSSJUDGE_ALLOW_DEGRADED",
        show_envvar=False,
        help="Exit 0 on an incomplete run, if one seat read everything and nothing blocks.",
    ),
]
At = Annotated[str | None, Option(metavar="HEAD", help="An earlier pass, by its seal's hash.")]
NoColour = Annotated[
    bool, Option("--no-color", callback=_without_colour, help="Print without colour.")
]
