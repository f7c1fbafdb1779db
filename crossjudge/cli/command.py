"""What every command does alike: it keeps its inputs, and spells its help plainly."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from crossjudge.state.errors import UsageError


class Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        if output := ctx.params.get("output"):
            for path in _paths_in(ctx.params):
                with suppress(OSError, ValueError):
                    if path.is_file() and path.samefile(output):
                        cause = f"The result would replace {path}, which is an input."
                        raise UsageError(cause, "Give --output another name.")
        return super().invoke(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments: list[Any] = [p for p in self.params if p.param_type_name == "argument"]
        return ["[OPTIONS]", *(_usage_of(each) for each in arguments if not each.hidden)]

    def get_help(self, ctx: Any) -> str:
        """Without the Python type that Typer puts after an argument's name."""
        text = super().get_help(ctx)
        return re.sub(r"(?m)^(  [A-Z]\S*) <(?:str|path|list\[\w+\])>", _padded, text)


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
