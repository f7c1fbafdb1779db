"""`review`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from crossjudge.cli import options as shared
from crossjudge.cli.console import emit_result


def review(
    diff: Annotated[
        Path | None, Option(metavar="FILE", help="Review this diff or patch; - is standard input.")
    ] = None,
    base: Annotated[
        str | None,
        Option(metavar="REF", help="Review tracked changes since the merge base with REF."),
    ] = None,
    staged: Annotated[bool, Option("--staged", help="Review the index.")] = False,
    pr: Annotated[
        str | None, Option(metavar="NUMBER|URL", help="Review this pull or merge request.")
    ] = None,
    post: Annotated[bool, Option("--post", help="Post the review on the pull request.")] = False,
    include: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Review only matching files. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Skip matching files. Repeatable.")
    ] = None,
    findings: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Also judge these: SARIF, reviewdog or our JSON. Repeatable."),
    ] = None,
    fail_on: Annotated[
        Literal["critical", "important", "minor", "never"] | None,
        Option(help="The least severity that blocks. By default, important."),
    ] = None,
    decoys: Annotated[
        int | None,
        Option(metavar="N", help="Test each judge: mix N false findings, up to 25, into its list."),
    ] = None,
    single_family: shared.SingleFamily = False,
    force: Annotated[bool, Option("--force", help="Review a diff past the size limit.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the calls and the cost, and check nothing.")
    ] = False,
    reuse: Annotated[
        bool, Option("--reuse", help="Copy an earlier run's answers for what has not changed.")
    ] = False,
    reuse_from: Annotated[
        str | None, Option(metavar="RUN", help="The same, from this run.")
    ] = None,
    seats: shared.Seats = None,
    until: shared.Until = None,
    budget: shared.Budget = None,
    timeout: shared.Timeout = None,
    allow_degraded: shared.AllowDegraded = False,
    config: shared.Config = None,
    ledger: shared.Ledger = None,
    format: shared.ReportFormat = "text",
    output: shared.Output = None,
) -> None:
    """Find a change's defects blind, then cross-examine them.

    With no source it reviews the branch's pull request if a forge token is set, else the working
    tree, untracked files included, against its merge base with the default branch.

    Stages: prepare, r1, r2, escalate, converge.
    """
    from crossjudge.api import protocols
    from crossjudge.cli.progress import run_to_exit

    asked: dict[str, Any] = {
        "diff": diff,
        "base": base,
        "staged": staged,
        "pr": pr,
        "post": post,
        "include": include or (),
        "exclude": exclude or (),
        "findings": findings or (),
        "single_family": single_family or None,
        "fail_on": fail_on,
        "decoys": decoys,
        "force": force,
        "reuse": reuse_from or reuse,
        **shared.for_a_run(seats, until, budget, timeout, config, ledger),
    }
    if dry_run:
        from crossjudge.reports.listings import estimate_document

        estimate = protocols.estimate_review(**asked)
        emit_result(estimate.model_dump, lambda: estimate_document(estimate), format, output)
        return
    run_to_exit(
        lambda observer: protocols.review(**asked, observer=observer),
        format,
        output,
        allow_degraded,
    )
