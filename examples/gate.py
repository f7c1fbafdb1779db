"""Gate on a review of the current branch, and keep a record that others can verify.

python examples/gate.py [BASE]
"""

import sys
from pathlib import Path

import crossjudge

try:
    report = crossjudge.review(base=sys.argv[1] if sys.argv[1:] else "main")
except crossjudge.CrossjudgeError as error:
    print(error, file=sys.stderr)
    sys.exit(2)

if report.banner:
    print(f"Incomplete: {report.banner}")
for finding in report.findings:
    if finding.blocks:
        print(f"{finding.path}:{finding.line}: {finding.title!r}")

Path("review.jsonl").write_text(crossjudge.export_run(report.run))
print(f"Check it with: crossjudge verify review.jsonl --head {report.head}")
sys.exit(report.exit_code())
