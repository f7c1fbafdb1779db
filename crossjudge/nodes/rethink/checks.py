"""What the log of each version of rethink must look like."""

from crossjudge.engine import tables
from crossjudge.engine.record import Call, Pass
from crossjudge.engine.tables import END, Expected, Table
from crossjudge.state.base import Json

_ADVICE = ("proceed", "reframe")


def _solver_view(call: Call) -> tuple[str, Json]:
    return call.record.roles["solver"]["name"], tables.picked(call.record.input, "problem")


def _examiner_view(call: Call) -> tuple[str, Json]:
    if cold := call.within.state.get("cold_answer"):
        tables.require_answer(call.within, "solve", lambda a: tables.is_copy(a["solution"], cold))
    view = tables.picked(call.record.input, "problem", "text") | {"cold_answer": cold or ""}
    return call.record.roles["examiner"]["name"], view


def _verdict(within: Pass) -> Expected:
    state, found = within.state, within.state.get("examination")
    advice = found["verdict"] if found else None
    if found:
        tables.require_answer(
            within, "examine", lambda a: tables.is_taken(a["verdict"], [found["verdict"]], _ADVICE)
        )
    tables.require_fields(within, verdict=advice, cold_answer=state.get("cold_answer"))
    solved = within.record.input["lane"] != "fresh" or state.get("cold_answer")
    return Expected(blocks=False, whole=bool(found and solved and not state.get("failure")))


TABLES = (
    Table(
        versions=[1],
        nodes={"solve": ("solve", ["examine", END]), "examine": ("examine", [END])},
        branches={},
        views={"solve": _solver_view, "examine": _examiner_view},
        verdict=_verdict,
        checks={"same_subject": lambda run: tables.shown_whole(run, "text", run.input["text"])},
        schemas=["eb976362f3621c66", "7d395497800b2864"],
        templates={
            **tables.SHARED_TEMPLATES,
            "approach": "ed9b209e9a20b68e",
            "fresh": "55f3dafbc39345e5",
            "premise": "930f496cfc07767d",
            "problem": "4178b9e35d2d4bde",
            "reply": "cbf3271868905517",
            "solve": "0e58f0403b893673",
            "system": "d2e7d8bbc5aadcd9",
            "text": "f990a24377a85914",
        },
    ),
)
