"""Printing. The result goes to stdout, and everything else to stderr."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from crossjudge.state.errors import UsageError

if TYPE_CHECKING:
    from crossjudge.reports import Format
    from crossjudge.reports.text import TextStyle
    from crossjudge.state.document import Document
    from crossjudge.state.report import Report


def say(text: str, *, masked: bool = False) -> None:
    from crossjudge.text.wording import visible

    if masked:
        from crossjudge.text.secrets import Masker

        text = Masker().text(text)
    with suppress(OSError):
        print(visible(text), file=sys.stderr, flush=True)


def asked(prompt: str) -> str | None:
    """One line from the terminal, or None at its end."""
    import signal

    # asyncio defers Ctrl-C to its next turn, which cannot come while this waits.
    deferring = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        print(prompt, end="", file=sys.stderr, flush=True)
        return line.strip() if (line := sys.stdin.readline()) else None
    finally:
        signal.signal(signal.SIGINT, deferring)


def confirmed(prompt: str) -> bool | None:
    answer = asked(prompt)
    return None if answer is None else answer.lower() in ("y", "yes")


def style_for(stream: TextIO | None) -> "TextStyle":
    from crossjudge.reports.text import TextStyle

    if not (stream and stream.isatty()):
        return TextStyle()
    columns = os.get_terminal_size(stream.fileno()).columns or 100
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return TextStyle(width=max(40, min(columns - 1, 120)), colour=colour)


def emit(text: str, output: Path | None = None) -> None:
    if _is_file(output):
        from crossjudge.providers.files import write_text

        assert output
        write_text(output, [text])
        return
    try:
        # Bytes, so that no locale or platform changes a report.
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        pass  # `| head` must not change the exit code.
    except OSError as error:
        raise UsageError(f"The result cannot be written: {error.strerror}.") from None


def emit_result(
    data: Callable[[], Any],
    document: Callable[[], "Document"],
    format: "Format",
    output: Path | None,
) -> None:
    from crossjudge.reports import written

    emit(written(format, data, document, _style(output)), output)


def emit_report(report: "Report", format: "Format", output: Path | None) -> None:
    from crossjudge.api.reports import render

    emit(render(report, format, _style(output)), output)


def announce(document: "Document", format: "Format", output: Path | None) -> None:
    """Puts the banner and the verdict before the user, unless the report itself just did."""
    if format == "text" and not _is_file(output) and sys.stdout.isatty():
        return
    verdict = document._replace(blocks=())
    if verdict.alerts or format != "text" or _is_file(output):
        with suppress(OSError):
            print(style_for(sys.stderr).document(verdict), end="", file=sys.stderr)


def check_output(output: Path | None) -> None:
    from crossjudge.providers.files import check_writable

    if output and _is_file(output):
        check_writable(output)


def program() -> str:
    """How the user started us, for commands that they can copy."""
    return os.environ.get("CROSSJUDGE_PROGRAM", "crossjudge")


def _is_file(output: Path | None) -> bool:
    return output is not None and str(output) != "-"


def _style(output: Path | None) -> "TextStyle":
    return style_for(None if _is_file(output) else sys.stdout)
