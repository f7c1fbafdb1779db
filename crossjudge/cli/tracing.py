"""`trace`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import check_output, emit_result, say
from crossjudge.state.errors import UsageError


def _without_colour(wanted: bool) -> None:
    if wanted:
        os.environ["NO_COLOR"] = "1"


NoColour = Annotated[
    bool, Option("--no-color", callback=_without_colour, help="Print without colour.")
]
# Accepted so that a script can pass one set of options to every command.
UnusedLedger = Annotated[str | None, Option(hidden=True)]
Doc = Annotated[Path, Argument(metavar="DOC", help="Markdown, text, LaTeX, HTML or a notebook.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="List each number's source too.")]
Data = Annotated[
    list[Path] | None, Option("--data", metavar="PATH...", help="Result files, or folders of them.")
]
# An option takes one value, so the other paths after `--data` arrive as arguments.
MoreData = Annotated[list[Path] | None, Argument(hidden=True, metavar="")]
Derive = Annotated[
    list[str] | None,
    Option("--derive", metavar="CMD", help="A shell command whose output is evidence. Repeatable."),
]
Allow = Annotated[
    Path | None,
    Option(
        "--allow",
        metavar="FILE",
        help="Exempt numbers, with reasons. By default crossjudge-allow.txt.",
    ),
]
Strict = Annotated[bool, Option("--strict", help="Fail on quantities in words too.")]
NoVague = Annotated[bool, Option("--no-vague", help="Do not report quantities in words.")]


def data_paths(data: list[Path] | None, more: list[Path] | None) -> list[Path]:
    """Refuses a second document, which as evidence would vouch for the first."""
    for path in more or ():
        if not data or path.suffix.lower() in (".md", ".markdown", ".tex", ".html", ".htm", ".rst"):
            cure = f"Trace one document at a time, or write --data {path} if it is evidence."
            raise UsageError(f"{path} looks like a second document.", cure)
    return [*(data or ()), *(more or ())]


def trace(
    doc: Doc,
    more_data: MoreData = None,
    data: Data = None,
    derive: Derive = None,
    allow: Allow = None,
    strict: Strict = False,
    no_vague: NoVague = False,
    verbose: Verbose = False,
    allow_degraded: Annotated[
        bool, Option("--allow-degraded", help="Exit 0 even if a part could not be traced.")
    ] = False,
    no_color: NoColour = False,
    ledger: UnusedLedger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Find the stored value behind each number in a document.

    Calls no model. Blind spot: a right number in a false sentence passes.
    """
    from crossjudge.doccheck.numbers.report import trace_document
    from crossjudge.doccheck.numbers.statuses import decide
    from crossjudge.doccheck.numbers.trace import read_material
    from crossjudge.state.layers import blind_spot

    check_output(output)
    paths, own = data_paths(data, more_data), [output] if output else []
    material = read_material(doc, paths, derive or (), allow, strict, not no_vague, own)
    outcome = decide(material)
    document = trace_document(material.name, outcome, verbose)
    emit_result(outcome.as_json, lambda: document, format, output)
    if format == "json" or (output and str(output) != "-"):
        say(f"{document.headline}\n{blind_spot('trace')}")
    raise Exit(1 if outcome.blocks else 0 if outcome.complete or allow_degraded else 3)


COMMANDS = (trace,)
