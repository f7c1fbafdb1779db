"""The list of commands. Each imports what it needs when it runs, so `--help` stays quick."""

from typing import Annotated

import typer

from crossjudge.cli import (
    auditing,
    blindspots,
    challenging,
    checking,
    claiming,
    evaluating,
    reading,
    reviewing,
    serving,
    starting,
    tracing,
    walking,
    working,
)
from crossjudge.cli.command import Command
from crossjudge.version import __version__

app = typer.Typer(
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
    no_color: tracing.NoColour = False,
) -> None:
    """Models of different families check your change blind, cross-examine each other, and leave
    a record that anyone can verify."""


_PROTOCOLS = (reviewing, claiming, blindspots, challenging, auditing, tracing, checking)
for _module in (starting, *_PROTOCOLS, reading, walking, working, evaluating, serving):
    for _command in _module.COMMANDS:
        app.command(_command.__name__.rstrip("_"), cls=Command)(_command)
