"""The protocols' commands. Their flags and help come from `nodes/<protocol>/options.py`.

One has a function here only for what the command line alone does.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crossjudge.cli import doccheck
from crossjudge.cli import options as shared
from crossjudge.cli.console import emit_result, say
from crossjudge.config.options import RunOptions
from crossjudge.nodes.audit.options import AuditOptions
from crossjudge.nodes.blindspot.options import BlindspotOptions
from crossjudge.nodes.challenge.options import ChallengeOptions
from crossjudge.nodes.claim.options import ClaimOptions
from crossjudge.nodes.rethink.options import RethinkOptions
from crossjudge.nodes.review.options import ReviewOptions

if TYPE_CHECKING:
    from crossjudge.cli.progress import Progress
    from crossjudge.ledger.journal import Observer
    from crossjudge.state.report import Report


def _plain_command(name: str, kind: type[RunOptions]) -> Callable[..., None]:
    def command(
        options: RunOptions,
        allow_degraded: shared.AllowDegraded = False,
        format: shared.ReportFormat = "text",
        output: shared.Output = None,
    ) -> None:
        from crossjudge.cli.progress import run_to_exit

        run_to_exit(lambda seen: _run(name, options, seen), format, output, allow_degraded)

    command.__annotations__["options"] = kind
    return command


rethink = _plain_command("rethink", RethinkOptions)
challenge = _plain_command("challenge", ChallengeOptions)


def review(
    options: ReviewOptions,
    reuse_from: Annotated[
        str | None, Option(metavar="RUN", help="The same, from this run.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the calls and the cost, and check nothing.")
    ] = False,
    allow_degraded: shared.AllowDegraded = False,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    from crossjudge.cli.progress import run_to_exit

    options = replace(options, reuse=reuse_from or options.reuse)
    if dry_run:
        from crossjudge.api.protocols import estimate_review
        from crossjudge.reports.listings import estimate_document

        estimate = estimate_review(**vars(options))
        emit_result(estimate.model_dump, lambda: estimate_document(estimate), format, output)
    else:
        run_to_exit(lambda seen: _run("review", options, seen), format, output, allow_degraded)


def claim(
    options: ClaimOptions,
    each: Annotated[bool, Option("--each", help="Check each line as a claim of its own.")] = False,
    allow_degraded: shared.AllowDegraded = False,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    from crossjudge.cli.progress import run_each_to_exit, run_to_exit

    if each:
        from crossjudge.api.protocols import claim_each

        run_each_to_exit(
            lambda bar: claim_each(**vars(replace(options, observer=bar))),
            format,
            output,
            allow_degraded,
        )
    run_to_exit(lambda seen: _run("claim", options, seen), format, output, allow_degraded)


def blindspot(
    options: BlindspotOptions,
    allow_degraded: shared.AllowDegraded = False,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    from crossjudge.cli.blindspot_menus import Menus
    from crossjudge.cli.progress import run_to_exit

    def start(progress: "Progress") -> "Report":
        menus = Menus(options.yes, progress)
        return _run("blindspot", replace(options, output=output, chooser=menus), progress)

    run_to_exit(start, format, output, allow_degraded)


def audit(
    options: AuditOptions,
    more_data: doccheck.MoreData = None,
    verbose: doccheck.Verbose = False,
    no_color: shared.NoColour = False,
    allow_degraded: shared.AllowDegraded = False,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    from crossjudge.cli.progress import run_to_exit
    from crossjudge.state.audit import AuditReport

    data = doccheck.data_paths(options.data, more_data)
    options = replace(options, data=data, exclude=[output] if output else ())

    def start(observer: "Observer") -> "Report":
        report = _run("audit", options, observer)
        assert isinstance(report, AuditReport)
        for number in report.trace.numbers if verbose and report.trace else ():
            say(f"line {number.line}: {number.text} is {number.status} {number.source or ''}")
        return report

    run_to_exit(start, format, output, allow_degraded)


def _run(name: str, options: RunOptions, observer: "Observer") -> "Report":
    from crossjudge.api.start import run_protocol
    from crossjudge.config.sync import blocking
    from crossjudge.graphs.registry import protocol_named

    return blocking(run_protocol)(protocol_named(name), replace(options, observer=observer))
