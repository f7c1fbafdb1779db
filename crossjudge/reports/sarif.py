"""A report as SARIF 2.1.0, within what GitHub code scanning accepts."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from urllib.parse import quote

from crossjudge.state.base import Json
from crossjudge.state.report import Report
from crossjudge.text.wording import visible

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# GitHub keeps this many results of a run, and takes 10 MB after compression.
MOST_RESULTS = 5_000
_MOST_MESSAGE_BYTES = 9_000_000
_LONGEST_MESSAGE = 4_000
_LARGEST_LINE = 2**31 - 1

_LEVELS = {"critical": "error", "important": "error", "minor": "note"}
_LEVELS |= {"blocker": "error", "concern": "warning", "nitpick": "note"}
_SEVERITY_ORDER = {"critical": 0, "important": 1, "minor": 2, "blocker": 0, "nitpick": 2}
_SUBJECTS = {
    "bug": "Bug",
    "security": "Security flaw",
    "perf": "Performance problem",
    "convention": "Breach of a convention",
    "maintainability": "Maintainability problem",
}
_JOINER = "\u2060"
_LINKING = re.compile(r"\](?=[(\[:])|<(?=\S)|@(?=\w)|#(?=\d)|:(?=//)|(?<=www)\.", re.IGNORECASE)


def sarif(report: Report, version: str) -> Json:
    """Rejected and waived findings are left out, since GitHub ignores `suppressions`."""
    data = report.model_dump(mode="json")
    findings = [each for each in data["findings"] if isinstance(each, dict)]
    groups = _defects([each for each in findings if _is_open(each)])
    kept = groups[:MOST_RESULTS]
    rules = {_rule_id(report.protocol, group[0]): group[0] for group in kept}
    return {
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [
            {
                "tool": {
                    "driver": {
                        "name": "crossjudge",
                        "version": version,
                        "rules": [_rule(id, rules[id]) for id in sorted(rules)],
                    }
                },
                "invocations": [_invocation(report, left_out=len(groups) - len(kept))],
                "results": list(_results(report.protocol, kept, _labels(data))),
                "properties": {
                    **{key: data[key] for key in ("run", "head", "protocol", "outcome")},
                    "complete": report.complete,
                    "scripted": any(seat.scripted for seat in report.seats),
                    "independent": data.get("independent", True),
                    "rejected": sum(each.get("status") == "rejected" for each in findings),
                    "waived": sum(bool(each.get("waiver")) for each in findings),
                },
            }
        ],
    }


def _is_open(finding: Json) -> bool:
    return finding.get("status") != "rejected" and not finding.get("waiver")


def _is_unconfirmed(finding: Json) -> bool:
    return finding.get("status") == "unconfirmed"


def _defects(findings: Sequence[Json]) -> list[list[Json]]:
    """Findings that describe one defect, together. What counts most comes first throughout."""

    def rank(finding: Json) -> tuple[bool, int]:
        return _is_unconfirmed(finding), _SEVERITY_ORDER.get(str(finding.get("severity")), 1)

    groups: dict[str | int, list[Json]] = {}
    for index, finding in enumerate(sorted(findings, key=rank)):
        others = finding.get("same_as")
        key = min(map(str, (finding.get("id"), *others))) if others else index
        groups.setdefault(key, []).append(finding)
    return list(groups.values())


def _labels(data: Json) -> list[str]:
    marks = {
        "scripted seats": any(seat["scripted"] for seat in data["seats"]),
        "not independent": data.get("independent") is False,
        "incomplete run": not data["complete"],
    }
    return [label for label, applies in marks.items() if applies]


def _invocation(report: Report, left_out: int) -> Json:
    notes = [("warning", str(notice)) for notice in report.warnings if not notice.degrades]
    if left_out:
        notes.insert(0, ("warning", f"The {left_out:,} least grave results are only in the JSON."))
    if not report.complete:
        notes.insert(0, ("error", report.banner or "The check is not whole."))
    return {
        "executionSuccessful": report.complete,
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": _inert(text, _LONGEST_MESSAGE)}}
            for level, text in notes
        ],
    }


def _category(finding: Json) -> str:
    named = finding.get("category") or finding.get("dimension") or "finding"
    return re.sub(r"[^a-z0-9]+", "-", str(named).lower())[:60]


def _rule_id(protocol: str, finding: Json) -> str:
    """It holds neither severity nor status, which may differ between runs for one defect."""
    return f"{protocol}/{_category(finding)}"


def _rule(id: str, finding: Json) -> Json:
    category = _category(finding)
    subject = _SUBJECTS.get(category) or category.replace("-", " ").capitalize()
    return {
        "id": id,
        "shortDescription": {"text": subject},
        "fullDescription": {"text": f"{subject}, reported by a model or an analyzer."},
        "help": {
            "text": "The message says who found this and who confirmed it. An unconfirmed finding"
            " was never decided. `crossjudge show RUN` gives every verdict; a false alarm can be"
            " waived by its fingerprint."
        },
        "properties": {"tags": [category]},
    }


def _results(protocol: str, groups: Sequence[Sequence[Json]], labels: list[str]) -> Iterator[Json]:
    room = min(_LONGEST_MESSAGE, _MOST_MESSAGE_BYTES // max(len(groups), 1))
    twins: Counter[str] = Counter()
    for group in groups:
        first = group[0]
        fingerprint = str(first.get("fingerprint") or _fingerprint(first))
        rule = _rule_id(protocol, first)
        # Two defects on one line must not become one alert.
        twins[rule + fingerprint] += 1
        level = _LEVELS.get(str(first.get("severity")), "warning")
        yield {
            "ruleId": rule,
            "level": "warning" if _is_unconfirmed(first) and level == "error" else level,
            "message": {"text": _inert(_message(group, labels), room)},
            "locations": [_location(first)],
            "partialFingerprints": {
                "primaryLocationLineHash": f"{fingerprint}:{twins[rule + fingerprint]}"
            },
            "properties": {
                "findings": [each.get("id") for each in group],
                "fingerprint": fingerprint,
                **{key: first[key] for key in ("status", "severity", "blocks") if key in first},
            },
        }


def _fingerprint(finding: Json) -> str:
    text = f"{finding.get('path')}\0{finding.get('quote') or finding.get('title')}"
    return sha256(text.encode(errors="replace")).hexdigest()[:16]


def _message(group: Sequence[Json], labels: list[str]) -> str:
    first = group[0]
    marks = [str(first[key]) for key in ("severity",) if first.get(key)] + labels
    if first.get("grounded") is False:
        marks.append(f"not grounded: {first.get('grounding')}")
    if first.get("side") == "old":
        marks.append(f"about removed line {first.get('line')}")
    if first.get("path") and not _repository_path(first):
        marks.append(f"in {first['path']}")
    headline = ("Unconfirmed: " if _is_unconfirmed(first) else "") + _title(first)
    paragraphs = [f"{headline} ({', '.join(marks)})." if marks else f"{headline}."]
    for finding in group:
        said = finding.get("rationale") or finding.get("attack") or ""
        if finding is not first:
            said = f"{_title(finding)}. {said}"
        paragraphs.append(f"{_credits(finding)}{said}".strip())
    fixes = (each.get("fix") or each.get("required_change") for each in group)
    if fix := next(filter(None, fixes), None):
        paragraphs.append(f"Fix: {fix}")
    return "\n\n".join(filter(None, paragraphs))


def _title(finding: Json) -> str:
    return " ".join(str(finding.get("title") or "A finding").split()).rstrip(".")[:300]


def _credits(finding: Json) -> str:
    if not finding.get("origin"):
        return ""
    verdicts = finding.get("verdicts") or ()
    seats = [str(each.get("seat")) for each in verdicts if each.get("verdict") == "confirm"]
    confirmed = f", confirmed by {', '.join(seats)}" if seats else ""
    return f"Found by {finding['origin']}{confirmed}. "


def _repository_path(finding: Json) -> str | None:
    path = posixpath.normpath(str(finding.get("path") or ""))
    is_outside = re.match(r"/|\.\.?(/|$)|[A-Za-z]:[/\\]|[A-Za-z][\w+.-]*:/", path)
    return None if is_outside or len(path) > 1_000 else path


def _location(finding: Json) -> Json:
    """GitHub wants a file and a line for each result, so one that has none gets the first."""
    line = finding.get("line")
    line = line if isinstance(line, int) and 1 <= line <= _LARGEST_LINE else 1
    texts = {each["number"]: each["text"] for each in finding.get("excerpt") or ()}
    # Columns count UTF-16 units, and the end is exclusive.
    width = len(texts.get(line, "").encode("utf-16-le", errors="replace")) // 2
    uri = quote(_repository_path(finding) or "(no file)", errors="replace")
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": {
                "startLine": line,
                "startColumn": 1,
                "endLine": line,
                "endColumn": width + 1,
            },
        }
    }


def _inert(text: str, most_bytes: int) -> str:
    """SARIF reads `[text](target)` as a link and `{0}` as a gap, and viewers read Markdown."""
    text = _LINKING.sub(lambda match: match[0] + _JOINER, visible(text[: most_bytes + 1]))
    text = re.sub(r"\{(?=\d)", "{" + _JOINER, text)
    if len(data := text.encode()) <= most_bytes:
        return text
    return data[: most_bytes - 3].decode(errors="ignore") + "…"
