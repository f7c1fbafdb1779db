"""`trace`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import check_output, emit, emit_result, say
from crossjudge.state.errors import UsageError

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
    doc: Annotated[
        Path, Argument(metavar="DOC", help="Markdown, text, LaTeX, HTML or a notebook.")
    ],
    more_data: MoreData = None,
    data: Data = None,
    derive: Derive = None,
    allow: Allow = None,
    strict: Strict = False,
    no_vague: NoVague = False,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="List each supported number's source too.")
    ] = False,
    no_color: Annotated[bool, Option("--no-color", help="Never colour the result.")] = False,
    ledger: Annotated[str | None, Option(hidden=True)] = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Find the stored value behind each number in a document.

    Calls no model. Blind spot: a right number in a false sentence passes.
    """
    from crossjudge.api.tracing import read_material
    from crossjudge.reports.text import TextStyle
    from crossjudge.reports.tracing import BLIND_SPOT, trace_document
    from crossjudge.rules.tracing.deciding import decide

    check_output(output)
    paths = data_paths(data, more_data)
    material = read_material(doc, paths, derive or (), allow, strict=strict, vague=not no_vague)
    outcome = decide(material)
    document = trace_document(material.name, outcome, verbose)
    if no_color and format == "text":
        emit(TextStyle().document(document), output)
    else:
        emit_result(outcome.as_json, lambda: document, format, output)
    if format == "json" or (output and str(output) != "-"):
        say(f"{document.headline}\n{BLIND_SPOT}")
    raise Exit(int(outcome.failed))


COMMANDS = (trace,)
