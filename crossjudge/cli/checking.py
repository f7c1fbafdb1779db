"""`lint`, `render` and `packet`. They call no model, and exit 1 when they find something."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import check_output, emit, emit_result, say
from crossjudge.cli.tracing import NoColour, UnusedLedger

Scale = Annotated[float, Option(help="The fraction of its size at which a figure will be seen.")]
MinRatio = Annotated[float, Option(help="The contrast that text under 24 pt needs.")]
Outline = Annotated[
    Path | None, Option(metavar="FILE.png", help="Write the figure with its problems outlined.")
]
ScriptTimeout = Annotated[float, Option(metavar="SECONDS", help="A figure script's time limit.")]
Brief = Annotated[Path | None, Option(metavar="FILE", help="Your own brief. It must pass lint.")]


def lint(
    brief: Annotated[Path, Argument(metavar="BRIEF", help="A text file, or - for stdin.")],
    no_color: NoColour = False,
    ledger: UnusedLedger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Find the words in a brief that lead its reader."""
    from crossjudge.api import checking
    from crossjudge.doccheck.report import lint_document

    result = checking.lint(brief)
    emit_result(result.model_dump, lambda: lint_document(result), format, output)
    raise Exit(1 if result.phrases else 0)


def render(
    script: Annotated[
        Path, Argument(metavar="FIGURE.py", help="A script that draws with matplotlib. It is run.")
    ],
    scale: Scale = 0.30,
    min_ratio: MinRatio = 4.5,
    outline: Outline = None,
    timeout: ScriptTimeout = 120,
    no_color: NoColour = False,
    ledger: UnusedLedger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: shared.Output = None,
) -> None:
    """Check that the text in a script's figures can be read."""
    from crossjudge.api import checking
    from crossjudge.doccheck.report import render_document
    from crossjudge.state.layers import blind_spot

    check_output(output)
    result = checking.render_figure(
        script, scale=scale, min_ratio=min_ratio, outline=outline, timeout=timeout
    )
    emit_result(result.model_dump, lambda: render_document(result), format, output)
    if format == "json":
        say(blind_spot("render"))
    raise Exit(1 if result.problems else 0)


def packet(
    documents: Annotated[list[Path], Argument(metavar="DOC", help="What is to be read.")],
    data: Annotated[
        list[Path] | None, Option(metavar="PATH...", help="Data files, or folders of them.")
    ] = None,
    brief: Brief = None,
    no_color: NoColour = False,
    ledger: UnusedLedger = None,
    config: shared.Unused = None,
    format: shared.Format = "text",
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Write the packet here; - for stdout.")
    ] = Path("packet.md"),
) -> None:
    """Bundle a brief, documents and data for a cold reader."""
    from crossjudge.api import checking
    from crossjudge.doccheck.report import packet_document, packet_summary
    from crossjudge.reports.formats import written
    from crossjudge.reports.text import TextStyle

    check_output(output)
    documents, more_data = _told_apart(documents) if data else (documents, [])
    made = checking.packet(documents, [*(data or ()), *more_data], brief, output=output)
    emit(made.text, output)
    summary, document = packet_summary(made, output), packet_document(made, output)
    if str(output) == "-":
        say(written(format, lambda: summary, lambda: document, TextStyle()).rstrip())
    else:
        emit_result(lambda: summary, lambda: document, format, None)


def _told_apart(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """An option takes one value, so the other paths after `--data` arrive among the documents."""
    prose = {".md", ".markdown", ".tex", ".html", ".htm", ".rst", paths[0].suffix.lower()}
    data = [path for path in paths[1:] if path.is_dir() or path.suffix.lower() not in prose]
    return [path for path in paths if path not in data], data


COMMANDS = (lint, render, packet)
