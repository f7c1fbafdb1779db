"""Reading reviewdog's formats: rdjson, and rdjsonl, in which each line is one diagnostic."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, RootModel, model_validator

from crossjudge.text.drafts import severity_of
from crossjudge.text.findings_files.base import (
    Document,
    Imported,
    Many,
    Model,
    Number,
    Text,
    UnreadableError,
    check_count,
    diagnostic,
    relative_to,
)

_UNUSED = {"original_output", "originalOutput", "related_locations", "relatedLocations"}
# Protocol buffers may write an enum by its number, and 0 is "unknown".
_NUMBERED = {1: "error", 2: "warning", 3: "info"}


def _by_name(severity: Any) -> Any:
    return _NUMBERED.get(severity, "") if isinstance(severity, int) else severity


class _Source(Model):
    name: Text = ""


class _Position(Model):
    line: Number = 0


class _Range(Model):
    start: _Position = _Position()


class _Location(Model, extra="allow"):
    path: Text | None = None
    range: _Range = _Range()


class _Code(Model):
    value: Text = ""


class _Suggestion(Model):
    text: Text = ""


class _Defaults(Model):
    source: _Source = _Source()
    severity: Annotated[Text, BeforeValidator(_by_name)] = ""


class _Diagnostic(_Defaults, extra="allow"):
    message: Text = ""
    location: _Location = _Location()
    code: _Code = _Code()
    suggestions: Many[_Suggestion] = ()

    @model_validator(mode="after")
    def _has_no_place_elsewhere(self) -> Self:
        """Other tools' JSON has a "message" too, with the place under keys that would be missed."""
        unknown = set(self.model_extra or ()) - _UNUSED or self.location.model_extra
        if not self.model_fields_set or (unknown and self.location.path is None):
            raise UnreadableError(
                'is not a reviewdog diagnostic: it has no "location.path"',
                "Have the tool write SARIF, rdjson or rdjsonl.",
            )
        return self


_List = RootModel[Many[_Diagnostic]]


class _Result(_Defaults):
    diagnostics: Many[_Diagnostic] = ()


def recognises(document: Document) -> bool:
    names = document.names
    # An empty list is left out when protocol buffers are written.
    is_empty = "source" in names and names <= {"source", "severity"}
    return is_empty or bool(names & {"diagnostics", "message", "location"})


def is_list_of_diagnostics(document: Document) -> bool:
    """As `jq --slurp` makes of rdjsonl."""
    items = document.raw if isinstance(document.raw, list) else []
    return bool(items) and all(
        isinstance(item, dict) and "message" in item and "title" not in item for item in items
    )


def read(document: Document, roots: Sequence[str]) -> list[Imported]:
    own = document.names & {"message", "location"}
    if isinstance(document.raw, list):
        result = _Result(diagnostics=document.read(_List).root)
    elif "diagnostics" not in document.names and any(document.raw[key] is not None for key in own):
        result = _Result(diagnostics=(document.read(_Diagnostic),))
    else:
        result = document.read(_Result)
    if own and not result.diagnostics:
        raise document.error("has a message or a location of its own, and no diagnostics")
    check_count(len(result.diagnostics))
    tool = result.source.name.strip() or "reviewdog"
    found = []
    for item in result.diagnostics:
        draft = diagnostic(
            path=relative_to(item.location.path or "", roots),
            line=item.location.range.start.line,
            severity=severity_of(item.severity) or severity_of(result.severity) or "important",
            category="bug",
            code=item.code.value,
            message=item.message,
            fix=item.suggestions[0].text if item.suggestions else "",
        )
        found.append(Imported(item.source.name.strip() or tool, None, (draft,)))
    return found or [Imported(tool, None, ())]
