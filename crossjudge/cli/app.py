"""The list of commands. Each imports what it needs when it runs, so `--help` stays quick."""

from typing import Annotated

import typer

from crossjudge.cli import doccheck, evaluation, protocols, runs, service, setup, walk
from crossjudge.cli.command import Command
from crossjudge.cli.options import NoColour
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
    no_color: NoColour = False,
) -> None:
    """Models of different families check your change blind, cross-examine each other, and leave
    a record that anyone can verify."""


_COMMANDS = (
    *(setup.demo, setup.init, setup.doctor),
    *(protocols.review, protocols.claim, protocols.rethink, protocols.blindspot),
    *(protocols.challenge, protocols.audit),
    *(doccheck.trace, doccheck.lint, doccheck.render, doccheck.packet),
    *(runs.runs, runs.show, runs.inspect, runs.compare, runs.graph, walk.walk, evaluation.stats),
    *(runs.replay, runs.resume, runs.fork, runs.verify, runs.export, runs.import_, runs.prune),
    *(evaluation.eval_, service.serve, service.worker, service.mcp),
)
for _command in _COMMANDS:
    app.command(_command.__name__.rstrip("_"), cls=Command)(_command)
