"""The parsers that we wrote, each with samples. Any bytes give a result or a plain refusal.

For a long run that is guided by coverage, with atheris installed:

    python -m tests.system.fuzz.parsers NAME -max_total_time=60
"""

import json
import sys
import tempfile
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

if __name__ == "__main__":
    import atheris

with (
    atheris.instrument_imports(include=["crossjudge"]) if __name__ == "__main__" else nullcontext()
):
    from crossjudge.api.transfer import read_export
    from crossjudge.doccheck.briefs import matcher
    from crossjudge.doccheck.numbers import data_files, records, statuses
    from crossjudge.doccheck.numbers.values import UnreadableError, Values
    from crossjudge.ledger.events import Event
    from crossjudge.ledger.log import check_chain
    from crossjudge.nodes.blindspot.intake.skills import BrokenSkillError, read_skill, references
    from crossjudge.nodes.challenge.rules import checklists
    from crossjudge.nodes.challenge.rules import imports as python_imports
    from crossjudge.nodes.challenge.rules import imports as script_imports
    from crossjudge.state.errors import CrossjudgeError
    from crossjudge.text import answers, diffs, drafts, findings_files, schemas, secrets, splitting
    from crossjudge.text.encoding import decode

REFUSALS = (
    CrossjudgeError,
    UnreadableError,
    answers.MalformedReplyError,
    BrokenSkillError,
)
DIFF = """diff --git "a/caf\\303\\251.py" b/b.py
similarity index 80%
rename from "caf\\303\\251.py"
rename to b.py
--- "a/caf\\303\\251.py"
+++ b/b.py
@@ -1,2 +1,2 @@ def f():
 one
-two
+three
\\ No newline at end of file
diff --git a/p.png b/p.png
new file mode 100644
index 0000000..1111111
Binary files /dev/null and b/p.png differ
"""
PLAIN_DIFF = "--- a.c\t2024-01-01\n+++ a.c\t2024-01-02\n@@ -0,0 +1 @@\n+int a;\n"
FINDING = {"path": "a.py", "line": 3, "severity": "minor", "category": "bug", "title": "T"}
FINDINGS = json.dumps({"findings": [FINDING | {"rationale": "R", "quote": "q"}]})
PLACE = {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 1}}}
RESULT = {"ruleId": "R1", "message": {"text": "{0}", "arguments": ["x"]}, "locations": [PLACE]}
SARIF = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": [RESULT]}]}
REVIEWDOG = {"message": "m", "location": {"path": "a.py", "range": {"start": {"line": 1}}}}
PROSE = (
    "Loss fell by ~2.6% to 1,284.5 \u00b1 0.4 (p < 1e-3, Table 2), 3x or 6.3 \u00d7 10\u207b\u2074."
)
EVIDENCE = [records.Evidence("r.json", ["p", "heron.loss"], ["0.0004", "1284.5"])]


def diff(data):
    text = diffs.diff_text(data)
    files = diffs.parse_diff(text)
    for hunk in (hunk for file in files for hunk in file.hunks):
        assert sum(line[:1] in " +" for line in hunk.lines) == hunk.new_count
    splitting.split_diff(text, files, 200)


def reply(data):
    reply = answers.extract_answer(decode(data).normalized, "findings")
    schemas.read_each(drafts.FindingReply, reply, "findings")


def findings(data):
    assert findings_files.read_findings(decode(data).normalized, ["/repo"])


def export(data):
    check_chain(read_export(decode(data).normalized).log)


def masking(data):
    text = decode(data).normalized
    assert secrets.mask(text, ["hunter2hunter2"]).text.count("\n") == text.count("\n")


def brief(data):
    matcher.lint_text(decode(data).normalized)


def source(data):
    text = decode(data).normalized
    list(python_imports.statements_in(text))
    script_imports.specifiers_in(text)
    checklists.sections_in(text, "plan.md")
    checklists.symptoms_in(text)
    references(read_skill(text).body)


def document(format, data):
    text = decode(data).normalized
    outcome = statuses.decide(records.Material("d", text, format, EVIDENCE))
    assert all(1 <= each.line <= text.count("\n") + 1 for each in outcome.numbers)


def data_file(suffix, data):
    data_files.read_file(data, suffix, Values())


def _first_event():
    return json.dumps(Event.after(None, "run", "run_started", "", {"a": [1, None]}).to_json())


def _notebook(kind, **cell):
    return json.dumps({"cells": [{"cell_type": kind, "source": [PROSE], **cell}]})


_TABLE = "| model | loss |\n|---|--:|\n| heron | **1284.5** |\n"
_LATEX = "\\newcommand{\\a}[1]{#1\\%}\\begin{tabular}{lr}heron & $\\a{1.5}$ \\\\\\end{tabular}"
_HTML = '<table><tr><th colspan="2">loss<tr><td>heron<td>1<sup>2</sup></table>'
_OUTPUTS = [{"output_type": "stream", "text": ["auc 0.87\n"]}]
PARSERS = {
    "diff": (diff, [DIFF, PLAIN_DIFF]),
    "reply": (reply, [FINDINGS, f"<think>{{}}</think>Here:\n```json\n{FINDINGS}\n```"]),
    "findings": (findings, [FINDINGS, json.dumps(SARIF), json.dumps(REVIEWDOG)]),
    "export": (export, [_first_event() + '\n{"blob": "00", "base64": "AA=="}\n']),
    "masking": (masking, ['token = "x9Fq2LmZ7pQw4Rt8"\nhttps://me:hunter2hunter2@host/\n']),
    "brief": (brief, ['Don\'t skip it. We found "that" it works; confirm that `x` is right.']),
    "source": (
        source,
        [
            "---\nname: a\n---\n# A\n- [b](c.md)\nfrom ..a import (b as c)\n",
            "import x from './a' // c\n",
        ],
    ),
    "markdown": (partial(document, "markdown"), [f"# 1. A\n\n{PROSE} `0.9`\n\n{_TABLE}"]),
    "text": (partial(document, "text"), [f"1. Method\n\n{PROSE}\n"]),
    "latex": (partial(document, "latex"), [f"{_LATEX} {PROSE}"]),
    "html": (partial(document, "html"), [f"<p>{PROSE}</p>{_HTML}"]),
    "notebook": (partial(document, "notebook"), [_notebook("markdown")]),
    "csv": (partial(data_file, ".csv"), ['Title\n\na;b\nx;"1.234,5 W"\n', "a,b\nx,(5%)\n"]),
    "json": (partial(data_file, ".json"), ['{"a": [1e3, NaN, "2%", {"name": "x", "b": 2}]}\n{}']),
    "yaml": (partial(data_file, ".yaml"), ["a: &x [1, 4.0e-4]\nb: *x\nc: {<<: {d: 0x1f}}\n"]),
    "toml": (partial(data_file, ".toml"), ["[[a]]\nb = 1_000.5\nc = 2024-01-01\n"]),
    "outputs": (partial(data_file, ".ipynb"), [_notebook("code", outputs=_OUTPUTS)]),
    "log": (partial(data_file, ".log"), ["2025-06-17 08:41:09 done rows=5,400 took 1.5s\n"]),
}


def survives(name, data):
    """Whether the parser took it. Anything but a refusal is raised."""
    with suppress(*REFUSALS):
        PARSERS[name][0](data)
        return True
    return False


if __name__ == "__main__":
    chosen, *options = sys.argv[1:]
    corpus = Path(tempfile.mkdtemp())
    for number, sample in enumerate(PARSERS[chosen][1]):
        (corpus / str(number)).write_bytes(sample.encode())
    atheris.Setup([sys.argv[0], *options, str(corpus)], lambda data: survives(chosen, data))
    atheris.Fuzz()
