"""What the log of each version of the claim check must look like."""

import re
import shlex
from collections.abc import Iterable, Iterator
from functools import partial

from crossjudge.engine import tables
from crossjudge.engine.record import Call, Pass, Record, require
from crossjudge.engine.tables import END, CheckResult, Expected, Table
from crossjudge.state.base import Json
from crossjudge.text.wording import plural

_INTERNAL = ("internal_system", "proprietary")
_OBSERVED = ("direct_obs", "compare_obs")
_SUPPORT = ("supported", "contradicted", "unverifiable")
_CUT = "[cut: the reading limit is reached]"


class _Routes:
    """Which sub-claim had to go where in one pass."""

    def __init__(self, within: Pass) -> None:
        self.mode = within.state["routing"]["mode"]
        self.first = _numbered(within.state.get("rubric"))
        self.latest = _numbered(within.state.get("reassessment"))
        self.direct = {
            id
            for id, each in self.first.items()
            if self.mode == "direct" or (self.mode == "mixed" and each["domain"] in _INTERNAL)
        }
        due = [
            id
            for id, each in self.first.items()
            if each["criticality"] == "critical" and self.mode != "quick"
            if not (each["evidence_type"] in _OBSERVED and float(each["score"]) >= 80)
        ]
        self.for_evidence = [id for id in due if id not in self.direct]
        self.for_observing = [id for id in due if id in self.direct]

    def items(self, ids: Iterable[str]) -> list[Json]:
        return [{"id": id, "title": self.first[id]["text"]} for id in ids]


def _numbered(rubric: Json | None) -> dict[str, Json]:
    return {f"c{n}": each for n, each in enumerate(rubric["sub_claims"] if rubric else (), 1)}


def _commands(within: Pass) -> list[Json]:
    return sorted(within.state["commands"].values(), key=lambda command: int(command["id"]))


def _permitted(within: Pass) -> list[str]:
    allowed = {
        s.request["id"] for s in within.successes("permit", "person") if s.result["approved"]
    }
    return [
        each["id"]
        for each in _commands(within)
        if each["permission"] == "allow_list"
        or (each["permission"] == "approved" and each["id"] in allowed)
    ]


def _router_view(call: Call) -> tuple[str, Json]:
    return call.record.roles["route"]["name"], tables.picked(call.record.input, "claim")


def _rubric_view(call: Call) -> tuple[str, Json]:
    given, routes = call.record.input, call.within.derived(_Routes)
    seen = [(each["source"], each["text"]) for each in given["observed"]]
    again = call.node == "reassess"
    for command in _commands(call.within) if again else ():
        if step := call.within.branches("run").get(command["id"]):
            call.require(
                any(command.items() >= r.items() for r in call.within.results(step, "command"))
            )
            ending = command["problem"] or f"exit code {command['code']}"
            text = f"{command['output'].rstrip()}\n[{ending}]"
            seen.append((f"$ {shlex.join(command['argv'])}", text))
    return call.record.roles["observe" if again else "rubric"]["name"], {
        "claim": given["claim"],
        "lens": call.record.templates[f"lens/{given['lens']}"] if given["lens"] else "",
        "observations": "\n".join(f"=== {source}\n{text}" for source, text in seen),
        "sub_claims": routes.items(routes.first if again else ()),
    }


def _evidence_view(call: Call) -> tuple[str, Json]:
    """When it is asked again, the judge is told which sources it had tried."""
    sub_claim, tried = call.within.derived(_Routes).first[call.branch], call.view["tried"]
    known = [hit["location"] for found in call.results("search") for hit in found["hits"]]
    known += [page.get("location") for page in call.results("page")]
    known += [
        u for each in call.results("model") for u in each.get("reply", {}).get("citations", ())
    ]
    call.require(all(location in known for location in tried))
    view = {"sub_claim": sub_claim["text"], "domain": sub_claim["domain"], "tried": tried}
    return call.record.roles["evidence"]["name"], view


def _proposer_view(call: Call) -> tuple[str, Json]:
    given, routes = call.record.input, call.within.derived(_Routes)
    allowed = (each if isinstance(each, str) else shlex.join(each) for each in given["allow"])
    return call.record.roles["observe"]["name"], {
        "claim": given["claim"],
        "sub_claims": routes.items(routes.for_observing),
        "allowed": "\n".join(allowed),
    }


def _is_research(call: Call, output: str) -> bool:
    """An output may be cut short, to fit the seat."""
    return any(whole.startswith(output.removesuffix(_CUT)) for whole in _research(call, output))


def _research(call: Call, output: str) -> Iterator[str]:
    yield "The tools are search(query) and open_source(location, offset)."
    for found in call.results("search"):
        hits = [f"{h['location']} ({h['title']})\n{h['snippet']}\n\n" for h in found["hits"]]
        files = f"The files are: {', '.join(found['files'])}" if found["files"] else ""
        yield "".join(hits) or f"Nothing was found.\n{files}"
    for page in call.results("page"):
        if "text" not in page:
            yield f"It could not be opened: {page['problem']}"
            continue
        opening, text = f"{page['location']}, from character ", page["text"]
        offset = int(found[0]) if (found := re.match(r"[0-9]+", output[len(opening) :])) else 0
        yield f"{opening}{offset} of {len(text)}:\n{text[offset : offset + len(output)]}"


def _isolated(record: Record) -> CheckResult:
    if not (calls := [call for call in record.calls if call.stage == "evidence"]):
        return "not_applicable", "The evidence judge was not asked."
    for call in calls:
        alone = call.view == _evidence_view(call)[1]
        require(alone, f"{call.step} saw more than a sub-claim and its domain.")
    count = plural(len(calls), "request")
    return "held", f"In {count} the evidence judge saw one sub-claim and its domain."


def _independent(record: Record) -> CheckResult:
    rubric, evidence = (
        {call.seat["family"] for call in record.calls if call.stage == stage}
        for stage in ("rubric", "evidence")
    )
    if not evidence:
        return "not_applicable", "The evidence judge was not asked."
    if not _is_independent(record):
        return tables.ONE_FAMILY
    require(not rubric & evidence, "One family judged both the rubric and the evidence.")
    return "held", "The rubric and the evidence were judged by different families."


def _is_independent(record: Record) -> bool:
    evidence = record.roles.get("evidence")
    return not evidence or evidence["family"] != record.roles["rubric"]["family"]


def _verdict(within: Pass) -> Expected:
    record, state, routes = within.record, within.state, within.derived(_Routes)
    gated, inquiries = bool(within.branches("gate")), state.get("inquiries", {})
    _hold_to_replies(within, routes)
    expected, settled = {}, True
    for id in routes.first | routes.latest:
        again = id in routes.latest and (id in routes.direct or id not in routes.first)
        said = routes.latest[id] if again else routes.first[id]
        testimony = inquiries.get(id, {}).get("testimony")
        expected[id] = tables.picked(said, "text", "criticality", "contradicted") | {
            "support": testimony["support"] if testimony else None,
            "blocks": gated and _blocks(said, testimony, again=again),
        }
        if id in routes.for_evidence:
            settled = settled and bool(testimony) and _is_settled(said, testimony)
        settled = settled and (again or id not in routes.for_observing)
    blocking = {id: {"blocks": True} for id, each in expected.items() if each["blocks"]}
    tables.require_reported(within.report["sub_claims"], expected)
    tables.require_reported(within.report["findings"], blocking)
    independent = _is_independent(record) or not routes.for_evidence
    tables.require_fields(within, mode=routes.mode, independent=independent)
    results = (state.get(field) for field in ("routing", "rubric", "proposal", "reassessment"))
    whole = (
        gated
        and settled
        and bool(expected)
        and not any(each and each["failure"] for each in results)
        and not (routes.for_evidence and record.input["sources"]["unreadable"])
        and (independent or record.input["single_family"])
    )
    gate = "BLOCKED" if blocking else "PASS" if whole else None
    require(within.report["gate"] in (gate, None), "The report's gate does not follow.")
    return Expected(bool(blocking), whole)


def _hold_to_replies(within: Pass, routes: _Routes) -> None:
    chosen = within.record.input["mode"]
    require(chosen in (None, routes.mode), "The mode is not the one that was chosen.")
    if routes.mode and not chosen:
        require(routes.mode != "quick", "Only a person chooses the quick mode.")
        tables.require_answer(within, "route")
    if routes.first:
        tables.require_answer(within, "score", partial(_is_rubric, [*routes.first.values()]))
    if routes.latest not in ({}, routes.first):
        tables.require_answer(within, "reassess")
    steps, inquiries = within.branches("inquire"), within.state.get("inquiries", {})
    require(inquiries.keys() == steps.keys(), "No step made some inquiries.")
    for id, step in steps.items():
        if testimony := inquiries[id]["testimony"]:
            tables.require_answer(within, step, partial(_is_testimony, testimony["support"]))


def _is_rubric(sub_claims: list[Json], answer: Json) -> bool:
    return len(answer["sub_claims"]) == len(sub_claims) and all(
        (said["criticality"] != "critical" or taken["criticality"] == "critical")
        and (said["contradicted"] is not True or taken["contradicted"])
        for said, taken in zip(answer["sub_claims"], sub_claims, strict=True)
    )


def _is_testimony(support: str, answer: Json) -> bool:
    """With none of its quotes found, any answer counts as unverifiable."""
    return support == "unverifiable" or tables.is_taken(answer["support"], [support], _SUPPORT)


def _blocks(said: Json, testimony: Json | None, *, again: bool) -> bool:
    """The gate's table, for a critical sub-claim."""
    score, observed = float(said["score"]), said["evidence_type"] in _OBSERVED
    if said["criticality"] != "critical":
        return False
    if said["contradicted"] or (again and not observed):
        return True
    if testimony and testimony["support"] == "unverifiable":
        niche = testimony["domain_match"] == "niche_or_proprietary" or said["domain"] in _INTERNAL
        return score < (60 if observed or niche else 80)
    if testimony and _is_weighty(testimony):
        return bool(testimony["support"] == "contradicted")
    return score < 60


def _is_settled(said: Json, testimony: Json) -> bool:
    refuted = testimony["support"] == "contradicted" and _is_weighty(testimony)
    return refuted or testimony["support"] == "supported" or said["evidence_type"] in _OBSERVED


def _is_weighty(testimony: Json) -> bool:
    return any(quote["high_priority"] for quote in testimony["quotes"])


TABLES = (
    Table(
        versions=[1, 2],
        nodes={
            "route": ("route", ["score", "gate"]),
            "score": ("rubric", ["inquire", "gather"]),
            "inquire": ("evidence", ["gather"]),
            "gather": ("evidence", ["propose", "gate"]),
            "propose": ("observe", ["permit", "gate"]),
            "permit": ("observe", ["run", "reassess", END]),
            "run": ("observe", ["reassess"]),
            "reassess": ("observe", ["gate"]),
            "gate": ("gate", [END]),
        },
        branches={
            "score": lambda within: tables.once_if(within.derived(_Routes).mode),
            "inquire": lambda within: within.derived(_Routes).for_evidence,
            "propose": lambda within: tables.once_if(within.derived(_Routes).for_observing),
            "permit": lambda within: tables.once_if(not within.state["proposal"]["failure"]),
            "run": lambda within: () if within.state["questions"] else _permitted(within),
        },
        views={
            "route": _router_view,
            "score": _rubric_view,
            "inquire": _evidence_view,
            "propose": _proposer_view,
            "reassess": _rubric_view,
        },
        instructions=["lens", "domain"],
        is_tool_output=_is_research,
        verdict=_verdict,
        checks={
            "same_subject": lambda run: tables.shown_whole(run, "claim", run.input["claim"]),
            "independent": _independent,
            "isolated": _isolated,
        },
        schemas=[
            *("a3c4a45ef6c078be", "dc8c8d6b2e81d456", "7221a7fe60aacb93", "37859308b7912e9b"),
            *("b2fae3518400e531", "43ac510dd4f9cde4", "91ff4b4b7599c031", "a20701d4d12381f5"),
        ],
        templates={
            **tables.SHARED_TEMPLATES,
            "allowed": "2143e131ab44d266",
            "claim": "dc103744544d7416",
            "evidence": "ea67914a0be513d6",
            "evidence_reply": "e19acb62c3593998",
            "lens": "ef4db6e777debbb0",
            "lens/api": "489992c702b858ca",
            "lens/legal": "14638204ad1cd1b7",
            "lens/performance": "a68b727931c2bd85",
            "lens/security": "c0f852f5fdecd375",
            "lens/statistics": "d6e4e4ebe77fce74",
            "observations": "465759bed58d1590",
            "probes": "23a9cc7137bbbc86",
            "requery": "3b0a3d5dc6eab093",
            "route": "3595794a51cdd731",
            "rubric": "0c1ce22c97a3a4c0",
            "rubric_again": "059c5a182133f4fe",
            "rubric_reply": "9496760c926f05d8",
            "search_by_request": "1a2f14d8f280ca25",
            "search_with_tools": "c4bedf73ae55a89e",
            "sub_claim": "ec4ed7c495736c71",
            "system": "55766f3dbf6c42bb",
        },
    ),
)
