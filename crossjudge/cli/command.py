"""What every command does alike, and making its flags from a class of options."""

import os
import re
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_origin

from typer import Argument, Option
from typer.core import TyperCommand

from crossjudge.config.options import Declared, RunOptions, declared

# Help lists these after a command's own options.
_COMMON = {"allow_degraded", "format", "output", *(each.name for each in declared(RunOptions))}


class Command(TyperCommand):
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


def with_options(kind: type[Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the flags that `kind` declares, and hands it a `kind` as its first argument.

    Its other parameters are Typer's, for what only the command line has.
    """
    options = list(declared(kind))

    def decorate(act: Callable[..., None]) -> Callable[..., None]:
        def command(**given: Any) -> None:
            values = {each.name: _value(each, given.pop(each.name)) for each in options}
            act(kind(**values), **given)

        _, *own = signature(act).parameters.values()
        parameters = [*map(_parameter, options), *(p.replace(kind=p.KEYWORD_ONLY) for p in own)]
        parameters.sort(key=lambda each: each.name in _COMMON)
        command.__name__, command.__doc__ = act.__name__, act.__doc__ or kind.__doc__
        command.__dict__["__signature__"] = Signature(parameters)
        return command

    return decorate


def flag_of(kind: type[Any], name: str) -> Any:
    """For a command that takes just some of the options in `kind`."""
    return _flag(next(each for each in declared(kind) if each.name == name))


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
