"""Reading SARIF 2.1.0. Section numbers are the standard's."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from crossjudge.state.findings import Category, Draft, Severity
from crossjudge.text.drafts import category_of, severity_of
from crossjudge.text.encoding import well_formed
from crossjudge.text.findings_files.base import (
    Document,
    Imported,
    Item,
    Many,
    Model,
    Number,
    Text,
    UnreadableError,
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


class _Words(Model):
    id: Text = ""
    text: Text = ""
    markdown: Text = ""
    arguments: Many[Any] = ()


# Some tools write a message as plain text.
_Message = Annotated[_Words, BeforeValidator(lambda m: {"text": m} if isinstance(m, str) else m)]


class _Properties(Model):
    """A property bag is free-form, so what is of no use here is no error."""

    score: Any = Field(default=None, alias="security-severity")
    category: Any = None
    kind: Any = None
    tags: Any = None


class _Configuration(Model):
    level: Text = ""


class _Rule(Model):
    id: Text = ""
    short_description: _Message = _Words()
    full_description: _Message | None = None
    message_strings: dict[str, _Message] = Field(default_factory=dict)
    default_configuration: _Configuration = _Configuration()
    properties: _Properties = _Properties()


class _Component(Model):
    name: Text = ""
    rules: Many[_Rule] = ()
    global_message_strings: dict[str, _Message] = Field(default_factory=dict)


class _Tool(Model):
    driver: _Component = _Component()
    extensions: Many[_Component] = ()


class _Indexed(Model):
    # The standard's own default, for "none".
    index: Number = -1


class _RuleReference(_Indexed):
    id: Text = ""
    tool_component: _Indexed = _Indexed()


class _File(_Indexed):
    uri: Text = ""
    uri_base_id: Text = ""


class _Artifact(Model):
    location: _File = _File()


class _Region(Model):
    start_line: Number = 0
    snippet: _Message = _Words()


class _Place(Model):
    artifact_location: _File | None = None
    region: _Region = _Region()


class _Location(Model):
    physical_location: _Place = _Place()


class _Fix(Model):
    description: _Message = _Words()


class _Suppression(Model):
    status: Text = ""


class _Result(Model):
    rule_id: Text = ""
    rule_index: Number | None = None
    rule: _RuleReference = _RuleReference()
    kind: Text = ""
    level: Text = ""
    baseline_state: Text = ""
    message: _Message = _Words()
    locations: Many[_Location] = ()
    analysis_target: _File = _File()
    fixes: Many[_Fix] = ()
    suppressions: Many[_Suppression] = ()
    properties: _Properties = _Properties()

    @property
    def is_open(self) -> bool:
        is_suppressed = {each.status or "accepted" for each in self.suppressions} == {"accepted"}
        return not (is_suppressed or self.kind in _NO_PROBLEM or self.baseline_state == "absent")


class _Notification(_Configuration):
    message: _Message = _Words()


class _Override(Model):
    descriptor: _RuleReference = _RuleReference()
    configuration: _Configuration = _Configuration()


class _Invocation(Model):
    execution_successful: Any = True
    working_directory: _File = _File()
    tool_execution_notifications: Many[_Notification] = ()
    tool_configuration_notifications: Many[_Notification] = ()
    rule_configuration_overrides: Many[_Override] = ()

    @model_validator(mode="after")
    def _succeeded(self) -> Self:
        notes = (*self.tool_execution_notifications, *self.tool_configuration_notifications)
        # A notification of this level means that the run failed (3.20.21, 3.20.22).
        errors = [" ".join(note.message.text.split()) for note in notes if note.level == "error"]
        if errors or self.execution_successful not in (True, None):
            detail = f": {clipped(errors[0], 300).rstrip('.')}" if errors and errors[0] else ""
            raise UnreadableError(f"says that the tool failed{detail}", _RUN_AGAIN)
        return self


class _OtherFiles(Model):
    results: Many[Any] = ()


class _Run(Model):
    tool: _Tool = _Tool()
    invocations: Many[_Invocation] = ()
    results: Many[_Result] = ()
    artifacts: Many[_Artifact] = ()
    original_uri_base_ids: dict[str, _File] = Field(default_factory=dict)
    external_property_file_references: _OtherFiles = _OtherFiles()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.tool.driver.name.strip() == "crossjudge":
            raise UnreadableError(
                "is crossjudge's own SARIF, in which one result may join several families",
                "Give the report from `crossjudge show RUN --format json` instead.",
            )
        if "results" not in self.model_fields_set:
            raise UnreadableError('has no "results", so the tool did not finish', _RUN_AGAIN)
        if self.external_property_file_references.results:
            raise UnreadableError("keeps results in other files", "Merge them into one file.")
        return self


class _Log(Model):
    version: Text = ""
    runs: Many[_Run] = ()

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: str) -> str:
        if not version.startswith("2.1"):
            raise UnreadableError("is not 2.1.0", CURE)
        return version


def recognises(document: Document) -> bool:
    return "runs" in document.names


def read(document: Document, roots: Sequence[str]) -> list[Imported]:
    if not (runs := document.read(_Log).runs):
        raise document.error("is empty, so no tool ran", _RUN_AGAIN, at="runs")
    found = []
    for index, run in enumerate(runs):
        results = [result for result in run.results if result.is_open]
        check_count(len(results))
        try:
            drafts = tuple(map(_Reader(run, roots).draft, results))
        except UnreadableError as error:
            raise document.error(error.problem, at=f"runs[{index}].originalUriBaseIds") from None
        found.append(Imported(run.tool.driver.name.strip() or "sarif", None, drafts))
    return found


class _Reader:
    """Follows a result's references to the rules and files of its run."""

    def __init__(self, run: _Run, roots: Sequence[str]) -> None:
        self._run, driver = run, run.tool.driver
        # Where the tool ran stands for the repository, if that was on another machine.
        folder = from_uri(run.invocations[0].working_directory.uri) if run.invocations else ""
        self._roots = [*roots, folder] if is_absolute(folder) else roots
        self._rules = {
            rule.id: (component, rule)
            for component in (*run.tool.extensions, driver)
            for rule in component.rules
            if rule.id
        }
        self._overridden_levels: dict[str, str] = {}
        for invocation in run.invocations:
            for override in invocation.rule_configuration_overrides:
                named = override.descriptor
                id = named.id or (_at(driver.rules, named.index) or _Rule()).id
                self._overridden_levels[id] = override.configuration.level

    def draft(self, result: _Result) -> Draft:
        component, rule = self._rule(result)
        place = result.locations[0].physical_location if result.locations else _Place()
        return diagnostic(
            path=self._path(place.artifact_location or result.analysis_target),
            line=place.region.start_line,
            severity=self._severity(result, rule),
            category=_category(result, rule),
            code=result.rule_id or result.rule.id or rule.id,
            message=_message(result.message, rule, component),
            about=_about(rule),
            snippet=place.region.snippet.text,
            fix=result.fixes[0].description.text if result.fixes else "",
        )

    def _rule(self, result: _Result) -> tuple[_Component, _Rule]:
        """The part of the tool that defines the result's rule, and the rule."""
        tool, reference = self._run.tool, result.rule
        component = _at(tool.extensions, reference.tool_component.index) or tool.driver
        index = reference.index if result.rule_index is None else result.rule_index
        if rule := _at(component.rules, index):
            return component, rule
        id = result.rule_id or reference.id
        # A result may add one level to its rule's id (3.27.5).
        return self._rules.get(id) or self._rules.get(id.rpartition("/")[0]) or (component, _Rule())

    def _severity(self, result: _Result, rule: _Rule) -> Severity:
        if (score := _security_score(result, rule)) is not None:
            if score >= _CRITICAL_SCORE:
                return "critical"
            return "important" if score >= _IMPORTANT_SCORE else "minor"
        if not result.level and result.kind == "informational":
            return "minor"
        level = (
            result.level
            or self._overridden_levels.get(rule.id or result.rule_id)
            or rule.default_configuration.level
        )
        return "minor" if level == "none" else severity_of(level) or "important"

    def _path(self, file: _File) -> str:
        if not file.uri and (artifact := _at(self._run.artifacts, file.index)):
            file = artifact.location
        if not (path := from_uri(file.uri)):
            return ""
        for _ in range(_MOST_BASES):
            if is_absolute(path) or not file.uri_base_id:
                return relative_to(path, self._roots)
            file = self._run.original_uri_base_ids.get(file.uri_base_id) or _File()
            folder = from_uri(file.uri).rstrip("/\\")
            whole = f"{folder}/{path}" if folder else path
            # An outermost base on another machine is the repository's root there.
            if is_absolute(relative_to(whole, self._roots)):
                return relative_to(path, self._roots)
            path = whole
        raise UnreadableError("goes round in a circle")


def _at(items: Sequence[Item], index: int) -> Item | None:
    return items[index] if 0 <= index < len(items) else None


def _message(message: _Words, rule: _Rule, component: _Component) -> str:
    id = message.id
    shared = rule.message_strings.get(id) or component.global_message_strings.get(id)
    text = message.text or (shared and shared.text) or message.markdown
    arguments = [clipped(well_formed(str(each)), _LONGEST_FORMAT) for each in message.arguments]
    if not text:
        return " ".join([id, *arguments])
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
    text = (rule.full_description or rule.short_description).text
    paragraphs = re.sub(r"(?m)^#+ .*", "", text[:_LONGEST_FORMAT]).strip()
    return paragraphs.partition("\n\n")[0]


def _security_score(result: _Result, rule: _Rule) -> float | None:
    own = result.properties.score
    try:
        score = float(str(rule.properties.score if own is None else own))
    except ValueError:
        return None
    return score if 0 < score <= 10 else None


def _category(result: _Result, rule: _Rule) -> Category:
    labels = [rule.properties.category, rule.properties.kind]
    for tags in (result.properties.tags, rule.properties.tags):
        if isinstance(tags, list):
            labels += tags[:_MOST_TAGS]
    words = [label[:100] for label in labels if isinstance(label, str)]
    if _security_score(result, rule) or any(map(_SECURITY_TAG.search, words)):
        return "security"
    return next(filter(None, map(category_of, words)), "bug")
