"""Verifying a run in a ledger or in an exported file."""

import re
from pathlib import Path

from crossjudge.api.ledgers import Location, open_ledger
from crossjudge.graphs.verification import broken, verify_log
from crossjudge.ledger.log import RunLog
from crossjudge.state.checks import Check, Verification
from crossjudge.state.errors import DamagedLogError, UsageError


def verify(
    run_or_file: Location = "last", *, head: str | None = None, ledger: Location | None = None
) -> Verification:
    """Needs no key, network or repository. `head` is a seal's hash that was noted earlier."""
    if head is not None and not re.fullmatch(r"[0-9a-f]{64}", head := head.strip().lower()):
        raise UsageError("The head is not a whole hash.", "Give all 64 hex digits.")
    name = str(run_or_file)
    try:
        if not isinstance(run_or_file, str) or re.search(r"^-$|[./\\]", name) or _is_export(name):
            return _verify_file(Path(name), head)
        with open_ledger(ledger) as opened:
            return verify_log(RunLog.load(opened.store, opened.run_id(name)), head)
    except DamagedLogError as error:
        return broken(error, None)


def _is_export(name: str) -> bool:
    """A file in the working tree must not stand in for the run of the same name."""
    return not re.fullmatch(r"last|[0-9a-f]{1,12}", name) and Path(name).is_file()


def _verify_file(path: Path, head: str | None) -> Verification:
    from crossjudge.api.keeping import load_export

    export = load_export(path)
    verification = verify_log(export.log, head)
    problem = export.layout_problem()
    detail = problem or "The file holds the run's events and blobs, in order, and nothing else."
    check = Check(name="file", status="failed" if problem else "held", detail=detail)
    return verification.model_copy(update={"checks": (*verification.checks, check)})
