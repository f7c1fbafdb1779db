"""Writes a ledger with a run of every protocol, and each run's report, for tests/release.

Usage: python scripts/freeze_ledger.py FOLDER

Run it once for each new format. A folder that has been released is never written again.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import crossjudge
from crossjudge.api.start import demo

RETHINK = {"points": [], "factual_claims": [], "summary": "It stands.", "verdict": "proceed"}
SEATS = '[seats.first]\nscript = "first.json"\nfamily = "scripted-a"\n'


def freeze(target: Path) -> None:
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ledger = folder / "ledger.db"
        names = ("review", "claim", "blindspot", "challenge", "audit")
        reports = [demo(name, ledger=ledger) for name in names]
        (folder / "first.json").write_text(json.dumps({"rethink": RETHINK}))
        (folder / "seats.toml").write_text(SEATS)
        own = {"repo": folder, "config": folder / "seats.toml", "ledger": ledger}
        review = reports[0]
        paused = crossjudge.fork(review.run, "r2", until="r2", ledger=ledger)
        reports += [
            crossjudge.rethink("Cache the catalogue.", lane="premise", **own),
            crossjudge.resume(paused.run, ledger=ledger),
            crossjudge.walk(review.run, accept=[review.findings[0].id], ledger=ledger),
        ]
        shutil.copy(ledger, target)
    lines = (json.dumps(json.loads(crossjudge.render(each, "json"))) + "\n" for each in reports)
    (target / "reports.jsonl").write_text("".join(lines))
    (target / "review.jsonl").write_text(
        "".join(crossjudge.export_run(review.run, ledger=target / "ledger.db"))
    )


if __name__ == "__main__":
    freeze(Path(sys.argv[1]))
