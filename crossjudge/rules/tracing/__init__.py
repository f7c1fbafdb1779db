"""Finding a document's numbers, and the stored values that support them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crossjudge.state.trace import TraceInput, TraceResult


def trace_numbers(given: "TraceInput") -> "TraceResult":
    from crossjudge.rules.tracing.deciding import decide
    from crossjudge.rules.tracing.records import Allowance, Caution, Evidence, Material
    from crossjudge.state.trace import TraceResult

    material = Material(
        given.name,
        given.text,
        given.format,
        [Evidence(each.source, each.fields, each.values) for each in given.evidence],
        [Allowance(each.number, each.reason, each.source) for each in given.allowances],
        given.strict,
        given.vague,
        [Caution(each.code, each.message) for each in given.warnings],
    )
    return TraceResult.model_validate(decide(material).as_json())
