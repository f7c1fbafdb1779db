"""Reading SARIF 2.1.0. Section numbers are the standard's."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

from pydantic import AliasChoices, BeforeValidator, Field, field_validator, model_validator

from crossjudge.state.base import Json
from crossjudge.state.findings import Category, Draft, Severity
from crossjudge.text.drafts import category_of, severity_of
from crossjudge.text.findings_files import base
from crossjudge.text.findings_files.base import Many, Model, Number, UnreadableError, at
from crossjudge.text.wording import clipped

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
# The standard's own index for "none".
_NONE = -1
_DESCRIPTIONS = AliasChoices("fullDescription", "shortDescription")
_PLACE = "locations.0.physicalLocation"

# Some tools write a message as plain text.
_AS_OBJECT = BeforeValidator(lambda m: {"text": m} if isinstance(m, str) else m)
_Text = Annotated[str, BeforeValidator(lambda m: m.get("text", "") if isinstance(m, dict) else m)]


class _Message(Model):
    id: str = ""
    text: str = ""
    markdown: str = ""
    arguments: Many[Any] = ()


class _Rule(Model):
    id: str = ""
    description: _Text = Field(default="", validation_alias=_DESCRIPTIONS)
    message_strings: dict[str, _Text] = {}
    level: str = at("defaultConfiguration.level")
    properties: Json = {}


class _Component(Model):
    name: str = ""
    rules: Many[_Rule] = ()
    global_message_strings: dict[str, _Text] = {}


class _File(Model):
    index: Number = _NONE
    uri: str = ""
    uri_base_id: str = ""


class _Artifact(Model):
    location: _File = _File()


class _Suppression(Model):
    status: str = ""


class _Result(Model):
    rule_id: str = ""
    rule_index: Number | None = None
    referred_id: str = at("rule.id")
    referred_index: Number = at("rule.index", _NONE)
    extension: Number = at("rule.toolComponent.index", _NONE)
    kind: str = ""
    level: str = ""
    baseline_state: str = ""
    message: Annotated[_Message, _AS_OBJECT] = _Message()
    file: _File | None = at(f"{_PLACE}.artifactLocation", None)
    line: Number = at(f"{_PLACE}.region.startLine", 0)
    snippet: _Text = at(f"{_PLACE}.region.snippet")
    analysis_target: _File = _File()
    fix: _Text = at("fixes.0.description")
    suppressions: Many[_Suppression] = ()
    # A property bag is free-form, so what is of no use here is no error.
    properties: Json = {}

    @property
    def is_open(self) -> bool:
        is_suppressed = {each.status or "accepted" for each in self.suppressions} == {"accepted"}
        return not (is_suppressed or self.kind in _NO_PROBLEM or self.baseline_state == "absent")


class _Notification(Model):
    level: str = ""
    message: _Text = ""


class _Override(Model):
    id: str = at("descriptor.id")
    index: Number = at("descriptor.index", _NONE)
    level: str = at("configuration.level")


class _Invocation(Model):
    execution_successful: Any = True
    folder: str = at("workingDirectory.uri")
    tool_execution_notifications: Many[_Notification] = ()
    tool_configuration_notifications: Many[_Notification] = ()
    rule_configuration_overrides: Many[_Override] = ()

    @model_validator(mode="after")
    def _succeeded(self) -> Self:
        notes = (*self.tool_execution_notifications, *self.tool_configuration_notifications)
        # A notification of this level means that the run failed (3.20.21, 3.20.22).
        errors = [" ".join(note.message.split()) for note in notes if note.level == "error"]
        if errors or self.execution_successful not in (True, None):
            detail = f": {clipped(errors[0], 300).rstrip('.')}" if errors and errors[0] else ""
            raise UnreadableError(f"says that the tool failed{detail}", _RUN_AGAIN)
        return self


class _Run(Model):
    driver: _Component = at("tool.driver", _Component())
    extensions: Many[_Component] = at("tool.extensions", ())
    invocations: Many[_Invocation] = ()
    results: Many[_Result] = ()
    artifacts: Many[_Artifact] = ()
    original_uri_base_ids: dict[str, _File] = {}
    results_elsewhere: Many[Any] = at("externalPropertyFileReferences.results", ())

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.driver.name.strip() == "crossjudge":
            raise UnreadableError(
                "is crossjudge's own SARIF, in which one result may join several families",
                "Give the report from `crossjudge show RUN --format json` instead.",
            )
        if "results" not in self.model_fields_set:
            raise UnreadableError('has no "results", so the tool did not finish', _RUN_AGAIN)
        if self.results_elsewhere:
            raise UnreadableError("keeps results in other files", "Merge them into one file.")
        return self


class _Log(Model):
    version: str = ""
    runs: Many[_Run] = ()

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: str) -> str:
        if not version.startswith("2.1"):
            raise UnreadableError("is not 2.1.0", CURE)
        return version


def read(document: base.Document, roots: Sequence[str]) -> Iterator[base.Imported]:
    if not (runs := document.read(_Log).runs):
        raise document.error("is empty, so no tool ran", _RUN_AGAIN, place="runs")
    for index, run in enumerate(runs):
        results = [result for result in run.results if result.is_open]
        base.check_count(len(results))
        try:
            drafts = tuple(map(_Reader(run, roots).draft, results))
        except UnreadableError as error:
            raise document.error(str(error), place=f"runs[{index}].originalUriBaseIds") from None
        yield base.Imported(run.driver.name.strip() or "sarif", None, drafts)


class _Reader:
    """Follows a result's references to the rules and files of its run."""

    def __init__(self, run: _Run, roots: Sequence[str]) -> None:
        self._run = run
        # Where the tool ran stands for the repository, if that was on another machine.
        folder = base.from_uri(run.invocations[0].folder) if run.invocations else ""
        self._roots = [*roots, folder] if base.is_absolute(folder) else roots
        self._rules = {
            rule.id: (component, rule)
            for component in (*run.extensions, run.driver)
            for rule in component.rules
            if rule.id
        }
        self._overridden_levels = {
            override.id or (_item(run.driver.rules, override.index) or _Rule()).id: override.level
            for invocation in run.invocations
            for override in invocation.rule_configuration_overrides
        }

    def draft(self, result: _Result) -> Draft:
        component, rule = self._rule(result)
        return base.diagnostic(
            path=self._path(result.file or result.analysis_target),
            line=result.line,
            severity=self._severity(result, rule),
            category=_category(result, rule),
            code=result.rule_id or result.referred_id or rule.id,
            message=_message(result.message, rule, component),
            about=_about(rule),
            snippet=result.snippet,
            fix=result.fix,
        )

    def _rule(self, result: _Result) -> tuple[_Component, _Rule]:
        """The part of the tool that defines the result's rule, and the rule."""
        component = _item(self._run.extensions, result.extension) or self._run.driver
        index = result.referred_index if result.rule_index is None else result.rule_index
        if rule := _item(component.rules, index):
            return component, rule
        id = result.rule_id or result.referred_id
        # A result may add one level to its rule's id (3.27.5).
        return self._rules.get(id) or self._rules.get(id.rpartition("/")[0]) or (component, _Rule())

    def _severity(self, result: _Result, rule: _Rule) -> Severity:
        if score := _security_score(result, rule):
            if score >= _CRITICAL_SCORE:
                return "critical"
            return "important" if score >= _IMPORTANT_SCORE else "minor"
        if not result.level and result.kind == "informational":
            return "minor"
        level = result.level or self._overridden_levels.get(rule.id or result.rule_id) or rule.level
        return "minor" if level == "none" else severity_of(level) or "important"

    def _path(self, file: _File) -> str:
        if not file.uri and (artifact := _item(self._run.artifacts, file.index)):
            file = artifact.location
        if not (path := base.from_uri(file.uri)):
            return ""
        for _ in range(_MOST_BASES):
            if base.is_absolute(path) or not file.uri_base_id:
                return base.relative_to(path, self._roots)
            file = self._run.original_uri_base_ids.get(file.uri_base_id) or _File()
            folder = base.from_uri(file.uri).rstrip("/\\")
            whole = f"{folder}/{path}" if folder else path
            # An outermost base on another machine is the repository's root there.
            if base.is_absolute(base.relative_to(whole, self._roots)):
                return base.relative_to(path, self._roots)
            path = whole
        raise UnreadableError("goes round in a circle")


def _item(items: Sequence[base.Item], index: int) -> base.Item | None:
    return items[index] if 0 <= index < len(items) else None


def _message(message: _Message, rule: _Rule, component: _Component) -> str:
    shared = rule.message_strings.get(message.id, component.global_message_strings.get(message.id))
    text = message.text or shared or message.markdown
    arguments = [clipped(str(each), _LONGEST_FORMAT) for each in message.arguments]
    if not text:
        return " ".join([message.id, *arguments])
    # Few tools double their braces when there is nothing to fill in, and code is full of them.
    if message.text and not arguments:
        return text

    def filled(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0][0]
        return arguments[int(match[1])] if int(match[1]) < len(arguments) else match[0]

    return _PLACEHOLDER.sub(filled, clipped(text, _LONGEST_FORMAT))


def _about(rule: _Rule) -> str:
    """Some tools put a whole manual page here; its first paragraph says what the rule is."""
    paragraphs = re.sub(r"(?m)^#+ .*", "", rule.description[:_LONGEST_FORMAT]).strip()
    return paragraphs.partition("\n\n")[0]


def _security_score(result: _Result, rule: _Rule) -> float | None:
    key = "security-severity"
    try:
        score = float(str(result.properties.get(key, rule.properties.get(key))))
    except ValueError:
        return None
    return score if 0 < score <= 10 else None


def _category(result: _Result, rule: _Rule) -> Category:
    labels = [rule.properties.get("category"), rule.properties.get("kind")]
    for tags in (result.properties.get("tags"), rule.properties.get("tags")):
        if isinstance(tags, list):
            labels += tags[:_MOST_TAGS]
    words = [label[:100] for label in labels if isinstance(label, str)]
    if _security_score(result, rule) or any(map(_SECURITY_TAG.search, words)):
        return "security"
    return next(filter(None, map(category_of, words)), "bug")
