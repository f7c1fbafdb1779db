"""Making a command from a function and its class of options."""

import os
import re
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature, cleandoc, signature
from pathlib import Path
from typing import Annotated, Any, get_origin

from typer import Argument, Option, Typer
from typer.core import TyperCommand
from typer.main import get_command

from crossjudge.config.options import Declared, RunOptions, declared

# Help lists these after a command's own options.
_COMMON = {"allow_degraded", "format", "output", *(each.name for each in declared(RunOptions))}


def command_for(name: str, function: Callable[..., None]) -> Any:
    """A parameter named `options` stands for the flags that its class declares. The others are
    Typer's, for what only the command line has."""
    alone = Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    alone.command(name, cls=_Command, help=help_of(function))(_with_flags(function))
    return get_command(alone)


def help_of(function: Callable[..., None]) -> str:
    return cleandoc(function.__doc__ or function.__annotations__["options"].__doc__)


def flag_of(kind: type[Any], name: str) -> Any:
    """For a command that takes just some of the options in `kind`."""
    return _flag(next(each for each in declared(kind) if each.name == name))


class _Command(TyperCommand):
    """It keeps its inputs, and spells its help plainly."""

    def invoke(self, ctx: Any) -> Any:
        if output := ctx.params.get("output"):
            from crossjudge.providers.files import check_not_input

            check_not_input(Path(output), _paths_in(ctx.params))
        return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments: list[Any] = [p for p in self.params if p.param_type_name == "argument"]
        return ["[OPTIONS]", *(_usage_of(each) for each in arguments if not each.hidden)]

    def get_help(self, ctx: Any) -> str:
        """Without the Python type that Typer puts after an argument's name."""
        text = super().get_help(ctx)
        return re.sub(r"(?m)^(  [A-Z]\S*) <(?:str|path|list\[\w+\])>", _padded, text)


def _with_flags(function: Callable[..., None]) -> Callable[..., None]:
    own = dict(signature(function).parameters)
    if "options" not in own:
        return function
    kind = own.pop("options").annotation
    options = list(declared(kind))

    def command(**given: Any) -> None:
        values = {each.name: _value(each, given.pop(each.name)) for each in options}
        function(kind(**values), **given)

    extras = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in own.values()]
    parameters = sorted([*map(_parameter, options), *extras], key=lambda p: p.name in _COMMON)
    command.__dict__["__signature__"] = Signature(parameters)
    return command


def _parameter(option: Declared) -> Parameter:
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


def _flag(option: Declared) -> Any:
    opt = option.opt
    if opt.argument:
        return Argument(metavar=opt.metavar, help=opt.help)
    flags = opt.flag.split() if opt.flag else []
    if _is_switch(option) and not flags:
        flags = [("--no-" if option.default else "--") + option.name.replace("_", "-")]
    return Option(*flags, metavar=opt.metavar, help=opt.help)


def _value(option: Declared, given: Any) -> Any:
    if _is_switch(option):
        return not option.default if given else option.default
    return option.default if given is None else given


def _is_switch(option: Declared) -> bool:
    return option.types[0] is bool


def _paths_in(params: dict[str, Any]) -> Iterator[Path]:
    for name, value in params.items():
        for each in value if isinstance(value, list | tuple) else [value]:
            if name not in ("output", "format") and isinstance(each, str | Path):
                yield Path(each)


def _usage_of(argument: Any) -> str:
    name = argument.metavar + "..." * (argument.nargs == -1)
    return str(name) if argument.required else f"[{name}]"


def _padded(found: re.Match[str]) -> str:
    return found[1].ljust(len(found[0]))
