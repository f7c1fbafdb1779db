"""What the log of each version of rethink must look like."""

from crossjudge.engine import tables
from crossjudge.engine.record import Call, Pass
from crossjudge.engine.tables import Expected, Table
from crossjudge.state.base import Json

_ADVICE = ("proceed", "reframe")


def _solver_view(call: Call) -> tuple[str, Json]:
    return call.record.roles["solver"]["name"], tables.picked(call.record.input, "problem")


def _examiner_view(call: Call) -> tuple[str, Json]:
    cold = call.within.state.get("cold_answer") or ""
    view = tables.picked(call.record.input, "problem", "text") | {"cold_answer": cold}
    return call.record.roles["examiner"]["name"], view


def _verdict(within: Pass) -> Expected:
    state, found = within.state, within.state.get("examination")
    advice = found["verdict"] if found else None
    if found:
        tables.require_word(within, "examine", "verdict", found["verdict"], _ADVICE)
    tables.require_fields(within, verdict=advice, cold_answer=state.get("cold_answer"))
    solved = within.record.input["lane"] != "fresh" or state.get("cold_answer")
    return Expected(blocks=False, whole=bool(found and solved))


TABLES = (
    Table(
        views={"solve": _solver_view, "examine": _examiner_view},
        verdict=_verdict,
        checks={"same_subject": lambda run: tables.shown_whole(run, "text", run.input["text"])},
    ),
)
