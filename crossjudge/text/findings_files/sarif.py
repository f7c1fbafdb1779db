"""Reading SARIF 2.1.0. Section numbers are the standard's."""

import re
from collections.abc import Sequence
from functools import cached_property

from crossjudge.state.findings import Category, Draft, Severity
from crossjudge.text.drafts import category_of, severity_of
from crossjudge.text.findings_files.documents import Value
from crossjudge.text.findings_files.drafts import (
    Imported,
    check_count,
    clipped,
    diagnostic,
    from_uri,
    is_absolute,
    relative_to,
)

CURE = "Have the tool write SARIF 2.1.0."

_RUN_AGAIN = "Fix what stopped the tool, and run it again."
_NO_PROBLEM = ("pass", "notApplicable")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([0-9]{1,4})\}")
_LONGEST_FORMAT = 2_000
_MOST_TAGS = 50
_MOST_BASES = 16
_SECURITY_TAG = re.compile(r"security|cwe\b|owasp|bandit", re.IGNORECASE)
# The bands of CVSS, which GitHub also uses.
_CRITICAL_SCORE, _IMPORTANT_SCORE = 9, 4


def recognises(document: Value) -> bool:
    return document.has("runs")


def read(log: Value, roots: Sequence[str]) -> list[Imported]:
    if log["version"] and not log["version"].text().startswith("2.1"):
        raise log["version"].error("is not 2.1.0", CURE)
    if not (runs := log["runs"].objects()):
        raise log["runs"].error("is empty, so no tool ran", _RUN_AGAIN)
    return [_Run(run, roots).imported() for run in runs]


class _Run:
    def __init__(self, run: Value, roots: Sequence[str]) -> None:
        self._run = run
        self._driver = run["tool"]["driver"]
        self._invocations = run["invocations"].objects()
        # Where the tool ran stands for the repository, if that was on another machine.
        folder = from_uri(run["invocations"].at(0)["workingDirectory"]["uri"].text())
        self._roots = [*roots, folder] if is_absolute(folder) else list(roots)

    def imported(self) -> Imported:
        tool = self._driver["name"].text().strip() or "sarif"
        if tool == "crossjudge":
            raise self._run.error(
                "is crossjudge's own SARIF, in which one result may join several families",
                "Give the report from `crossjudge show RUN --format json` instead.",
            )
        self._check_success()
        results = [result for result in self._run["results"].objects() if _is_open(result)]
        check_count(len(results))
        return Imported(tool, None, tuple(map(self._draft, results)))

    def _check_success(self) -> None:
        for invocation in self._invocations:
            # A notification of this level means that the run failed (3.20.21, 3.20.22).
            errors = [
                " ".join(note["message"]["text"].text().split())
                for kind in ("toolExecutionNotifications", "toolConfigurationNotifications")
                for note in invocation[kind].objects()
                if note["level"].text() == "error"
            ]
            if errors or invocation["executionSuccessful"].raw not in (True, None):
                detail = f": {clipped(errors[0], 300).rstrip('.')}" if errors and errors[0] else ""
                raise invocation.error(f"says that the tool failed{detail}", _RUN_AGAIN)
        if not self._run["results"]:
            raise self._run.error('has no "results", so the tool did not finish', _RUN_AGAIN)
        if self._run["externalPropertyFileReferences"]["results"].elements():
            raise self._run.error("keeps results in other files", "Merge them into one file.")

    def _draft(self, result: Value) -> Draft:
        component, rule = self._rule(result)
        place = result["locations"].at(0)["physicalLocation"]
        artifact = place["artifactLocation"] or result["analysisTarget"]
        return diagnostic(
            path=self._path(artifact),
            line=place["region"]["startLine"].number(),
            severity=self._severity(result, rule),
            category=_category(result, rule),
            code=(result["ruleId"] or result["rule"]["id"] or rule["id"]).text(),
            message=_message(result["message"], rule, component),
            about=_about(rule),
            snippet=place["region"]["snippet"]["text"].text(),
            fix=result["fixes"].at(0)["description"]["text"].text(),
        )

    def _rule(self, result: Value) -> tuple[Value, Value]:
        """The part of the tool that defines the result's rule, and the rule."""
        reference = result["rule"]
        extensions = self._run["tool"]["extensions"]
        component = extensions.at(reference["toolComponent"]["index"].number()) or self._driver
        if rule := component["rules"].at((result["ruleIndex"] or reference["index"]).number()):
            return component, rule
        id = (result["ruleId"] or reference["id"]).text()
        # A result may add one level to its rule's id (3.27.5).
        known = self._rules.get(id) or self._rules.get(id.rpartition("/")[0])
        return known or (component, Value(None))

    @cached_property
    def _rules(self) -> dict[str, tuple[Value, Value]]:
        return {
            rule["id"].text(): (component, rule)
            for component in (*self._run["tool"]["extensions"].objects(), self._driver)
            for rule in component["rules"].objects()
            if rule["id"].text()
        }

    @cached_property
    def _overridden_levels(self) -> dict[str, Value]:
        levels = {}
        for invocation in self._invocations:
            for override in invocation["ruleConfigurationOverrides"].objects():
                named = override["descriptor"]
                id = named["id"] or self._driver["rules"].at(named["index"].number())["id"]
                levels[id.text()] = override["configuration"]["level"]
        return levels

    def _severity(self, result: Value, rule: Value) -> Severity:
        if (score := _security_score(result, rule)) is not None:
            if score >= _CRITICAL_SCORE:
                return "critical"
            return "important" if score >= _IMPORTANT_SCORE else "minor"
        if not result["level"] and result["kind"].text() == "informational":
            return "minor"
        level = (
            result["level"]
            or self._overridden_levels.get((rule["id"] or result["ruleId"]).text())
            or rule["defaultConfiguration"]["level"]
        ).text()
        return "minor" if level == "none" else severity_of(level) or "important"

    def _path(self, location: Value) -> str:
        if not location["uri"]:
            location = self._run["artifacts"].at(location["index"].number())["location"]
        if not (path := from_uri(location["uri"].text())):
            return ""
        bases = self._run["originalUriBaseIds"]
        for _ in range(_MOST_BASES):
            if is_absolute(path) or not (base := location["uriBaseId"].text()):
                return relative_to(path, self._roots)
            location = bases[base]
            folder = from_uri(location["uri"].text()).rstrip("/\\")
            whole = f"{folder}/{path}" if folder else path
            # An outermost base on another machine is the repository's root there.
            if is_absolute(relative_to(whole, self._roots)):
                return relative_to(path, self._roots)
            path = whole
        raise bases.error("goes round in a circle")


def _is_open(result: Value) -> bool:
    statuses = {each["status"].text() or "accepted" for each in result["suppressions"].objects()}
    return (
        statuses != {"accepted"}
        and result["kind"].text() not in _NO_PROBLEM
        and result["baselineState"].text() != "absent"
    )


def _message(message: Value, rule: Value, component: Value) -> str:
    if isinstance(message.raw, str):
        return message.text()
    id = message["id"].text()
    shared = rule["messageStrings"][id] or component["globalMessageStrings"][id]
    text = (message["text"] or shared["text"] or message["markdown"]).text()
    arguments = [
        clipped(each.text() if isinstance(each.raw, str) else str(each.raw), _LONGEST_FORMAT)
        for each in message["arguments"].elements()
    ]
    if not text:
        return " ".join([id, *arguments])
    # Few tools double their braces when there is nothing to fill in, and code is full of them.
    if message["text"] and not arguments:
        return text

    def filled(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0][0]
        return arguments[int(match[1])] if int(match[1]) < len(arguments) else match[0]

    return _PLACEHOLDER.sub(filled, clipped(text, _LONGEST_FORMAT))


def _about(rule: Value) -> str:
    """Some tools put a whole manual page here; its first paragraph says what the rule is."""
    text = (rule["fullDescription"]["text"] or rule["shortDescription"]["text"]).text()
    paragraphs = re.sub(r"(?m)^#+ .*", "", text[:_LONGEST_FORMAT]).strip()
    return paragraphs.partition("\n\n")[0]


def _security_score(result: Value, rule: Value) -> float | None:
    given = result["properties"]["security-severity"] or rule["properties"]["security-severity"]
    try:
        score = float(str(given.raw))
    except ValueError:
        return None
    return score if 0 < score <= 10 else None


def _category(result: Value, rule: Value) -> Category:
    # Property bags are free-form, so what is of no use here is no error.
    labels = [rule["properties"]["category"].raw, rule["properties"]["kind"].raw]
    for holder in (result, rule):
        if isinstance(tags := holder["properties"]["tags"].raw, list):
            labels += tags[:_MOST_TAGS]
    words = [label[:100] for label in labels if isinstance(label, str)]
    if _security_score(result, rule) or any(map(_SECURITY_TAG.search, words)):
        return "security"
    return next(filter(None, map(category_of, words)), "bug")
