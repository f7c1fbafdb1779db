"""The list of commands. To start quickly, only the one that is named is loaded and built, and
it imports what it needs when it runs."""

from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Annotated, Any, cast

import typer
from typer.core import TyperCommand, TyperGroup

from crossjudge.cli.command import command_for, help_of
from crossjudge.cli.options import NoColour
from crossjudge.version import __version__

_SETUP = ("demo", "init", "doctor")
_PROTOCOLS = ("review", "claim", "rethink", "blindspot", "challenge", "audit")
_DOCCHECK = ("trace", "lint", "render", "packet")
_READING = ("runs", "show", "inspect", "compare", "graph")
_WORKING = ("replay", "resume", "fork", "verify", "export", "import", "prune")
_SERVICE = ("serve", "worker", "mcp")
NAMES = (*_SETUP, *_PROTOCOLS, *_DOCCHECK, *_READING, "walk", "stats", *_WORKING, "eval", *_SERVICE)


def _function(name: str) -> Callable[..., None]:
    module: ModuleType
    if name in _SETUP:
        from crossjudge.cli import setup as module
    elif name in _PROTOCOLS:
        from crossjudge.cli import protocols as module
    elif name in _DOCCHECK:
        from crossjudge.cli import doccheck as module
    elif name in (*_READING, *_WORKING):
        from crossjudge.cli import runs as module
    elif name == "walk":
        from crossjudge.cli import walk as module
    elif name in ("stats", "eval"):
        from crossjudge.cli import evaluation as module
    elif name in _SERVICE:
        from crossjudge.cli import service as module
    else:
        raise KeyError(name)
    function: Callable[..., None] = getattr(module, name + "_" * (name in ("import", "eval")))
    return function


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return command_for(name, _function(name))

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


class _Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = cast(Any, _Commands())

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """A line for each needs none of their flags."""
        bare = [TyperCommand(name, help=help_of(_function(name))) for name in NAMES]
        TyperGroup(commands=bare).format_commands(ctx, formatter)


app = typer.Typer(
    cls=_Group,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit codes: 0 pass, 1 blocked, 2 bad usage or input, 3 incomplete or paused,"
    " 4 a fault in crossjudge. New here? Run: crossjudge demo",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"crossjudge {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
    no_color: NoColour = False,
) -> None:
    """Models of different families check your change blind, cross-examine each other, and leave
    a record that anyone can verify."""
