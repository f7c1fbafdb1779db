"""Run under a changed copy of the package: prints what it makes of each run in a ledger."""

import json
import sys

import crossjudge
from crossjudge.api.start import demo
from tests.support.cli import crossjudge as command

ledger, *runs = sys.argv[1:]
seen = {}
for run in [*runs, demo(ledger=ledger).run]:
    seen[run] = {
        name: vars(command(name, run, "--ledger", ledger, "--format", "json"))
        for name in ("verify", "show", "inspect", "replay")
    }
json.dump({"package": crossjudge.__file__, "runs": seen}, sys.stdout)
