"""What the log of each version of the challenge must look like."""

import re
from collections.abc import Iterator
from functools import partial

from crossjudge.engine import tables
from crossjudge.engine.record import Call, Pass, Record, require
from crossjudge.engine.tables import END, CheckResult, Expected, Table
from crossjudge.state.base import Json
from crossjudge.text.wording import plural

_RULINGS = ("stands", "weakened", "refuted")
_SEVERITIES = ("blocker", "concern", "nitpick")
# Each node that tests challenges, with its field of the state and the start of its branches.
_TESTS = {
    "refute": ("refutations", ""),
    "refute_strictly": ("strict_refutations", "strictly/"),
    "rate": ("ratings", "rate/"),
}
# All that the text of a blast radius says, besides numbers and what was recorded.
_RADIUS_WORDING = (
    "It could not be built. Most depended on, none. Touched by the target, none that it names, and"
    " more, which fewer modules depend on. Not followed, imports in. imported by module test tests"
    " in all, directly or not"
)
_WORD = re.compile(r"[^\W\d]+")


class _Attacks:
    """Who had to attack what in one pass, and the challenges that they made."""

    def __init__(self, within: Pass) -> None:
        self.state, logged = within.state, within.branches("attack")
        # Only the report counts the parts, so a pass that was killed goes by its last branch.
        numbers = (int(branch.partition("/")[2] or 0) for branch in logged)
        last = max(numbers, default=0)
        self.count: int = within.report.get("parts", max(last, 2) if last else min(len(logged), 1))
        self.branches = {
            branch: (side, part)
            for side in _sides(within.record)
            for part, branch in enumerate(tables.in_parts(side, self.count))
        }
        ended = self.state.get("attacks", {})
        self.attacks: dict[str, Json] = {b: ended[b] for b in self.branches if b in ended}
        self.challenges: dict[str, tuple[str, Json]] = {
            each["id"]: (branch, each)
            for branch, attack in self.attacks.items()
            for each in attack["challenges"]
        }
        own = (self.attacks.get(branch) for branch in tables.in_parts("attacker", self.count))
        self.declined = bool(self.count) and all(each and each["declined"] for each in own)

    def rulings(self, field: str, key: str) -> Json:
        rulings: Json = self.state.get(field, {}).get(key, {}).get("rulings", {})
        return rulings

    def to_refute(self) -> list[str]:
        return [branch for branch, attack in self.attacks.items() if attack["challenges"]]

    def to_refute_strictly(self) -> list[str]:
        """If none of eight or more was refuted."""
        tested = {b: found for b in self.to_refute() if (found := self.rulings("refutations", b))}
        verdicts = [each["verdict"] for found in tested.values() for each in found.values()]
        is_due = len(verdicts) >= 8 and "refuted" not in verdicts
        return [f"strictly/{branch}" for branch in tested if is_due]


def _sides(record: Record) -> list[str]:
    second, attacker = record.roles.get("cross_check"), record.roles["attacker"]
    sits = second and (second["family"] != attacker["family"] or record.input["single_family"])
    return ["attacker", "cross_check"] if sits else ["attacker"]


def _refuter_of(record: Record, side: str) -> Json:
    roles, own = record.roles, record.roles[side]
    seats = (roles[role] for role in ("refuter", "attacker", "cross_check") if role in roles)
    return min(seats, key=lambda s: (s["family"] == own["family"], s["name"] == own["name"]))


def _is_independent(record: Record) -> bool:
    sides = _sides(record)
    return all(_refuter_of(record, s)["family"] != record.roles[s]["family"] for s in sides)


def _subject_of(call: Call) -> tuple[str, int]:
    """The side and the part of the attack that the call makes or tests."""
    attacks = call.within.derived(_Attacks)
    branch = call.branch.removeprefix(_TESTS[call.node][1]) if call.node in _TESTS else call.branch
    return attacks.branches[attacks.challenges[branch][0] if call.node == "rate" else branch]


def _target_view(call: Call) -> Json:
    lists = {"report": call.record.input["symptoms"], "grammar": call.record.input["grammar"]}
    numbered = {field: tables.numbered_file(each) if each else "" for field, each in lists.items()}
    return tables.picked(call.view, "target") | numbered


def _attacker_view(call: Call) -> tuple[str, Json]:
    given, (side, _) = call.record.input, _subject_of(call)
    symptoms, grammar, radius = given["symptoms"], given["grammar"], call.view["blast_radius"]
    known = " ".join([_RADIUS_WORDING, *_texts(call.within.results("scope", "blast_radius"))])
    call.require(set(_WORD.findall(radius)) <= set(_WORD.findall(known)))
    return call.record.roles[side]["name"], _target_view(call) | {
        "blast_radius": radius,
        "signatures": "\n".join(": ".join(filter(None, each)) for each in given["signatures"]),
        "symptoms": symptoms["entries"] if symptoms else [],
        "sections": grammar["entries"] if grammar else [],
        "readers": "\n".join(given["readers"]) if grammar and side == "attacker" else "",
    }


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _refuter_view(call: Call) -> tuple[str, Json]:
    attacks, (side, part), challenges = call.within.derived(_Attacks), _subject_of(call), []
    for shown in sorted(call.view["challenges"], key=lambda each: each["id"]):
        branch, made = attacks.challenges[tables.neutral(call, shown["id"])]
        call.require(attacks.branches[branch] == (side, part))
        placed = made["grounded"] and made["line"]
        where = f"{made['path']}:{made['line']}" if placed else made["reference"]
        words = tables.picked(made, "title", "quote", "attack", "evidence")
        words["reference"] = ", ".join([where, *made["occurrences"]])
        found = "The place exists." if made["grounded"] else f"Not found: {made['grounding']}."
        challenges.append(
            tables.picked(made, "id", "dimension", "severity", "impact")
            | tables.anonymous(call, shown, words, call.record.roles[side], call.view["target"])
            | {"checked": f"{found} {made['note'] or ''}".strip()}
        )
    return _refuter_of(call.record, side)["name"], _target_view(call) | {"challenges": challenges}


def _same_subject(record: Record) -> CheckResult:
    given, shown = record.input, record.shown_sha256
    text = given["text"]
    require(tables.hashed(text) == shown, "The stored target does not match shown_sha256.")
    whole = tables.numbered_file({"path": given["target"], "text": text}) + text
    needed = tables.changed_lines(text) if given["change"] else tables.numbered_lines(text)
    tables.require_parts(record, "target", lambda call: _subject_of(call)[1], whole, needed)
    if not record.calls:
        return tables.NOT_ASKED
    return "held", f"Every seat was shown the target {shown[:12]}."


def _independent(record: Record) -> CheckResult:
    if not _is_independent(record):
        return tables.ONE_FAMILY
    tested = set()
    for call in record.calls:
        attacks = call.within.derived(_Attacks)
        for each in call.view.get("challenges", ()):
            side, _ = attacks.branches[attacks.challenges[each["id"]][0]]
            is_other = record.roles[side]["family"] != call.seat["family"]
            require(is_other, f"{call.step} tested a challenge of its own family.")
            tested.add(each["id"])
    if not tested:
        return "not_applicable", "No challenge was tested."
    return "held", f"{plural(len(tested), 'challenge')} went only to the other family."


def _verdict(within: Pass) -> Expected:
    """A blocker that is not refuted blocks, even untested."""
    record, report, attacks = within.record, within.report, within.derived(_Attacks)
    converged, probing = bool(within.branches("converge")), within.state.get("probing") or {}
    # Each of these holds the state against the replies, so none is skipped.
    whole = all([_all_attacked(within, attacks), _all_tested(within, attacks), converged])
    expected = {} if attacks.declined else dict(_tested(attacks, probing))
    leads = [*report["findings"], *report["decisions"]]
    standing = [each for lead in leads for each in (lead, *lead["merged"])]
    for listed, refuted in ((standing, False), (report["refuted"], True)):
        due = {id: e for id, e in expected.items() if (e["verdict"] == "refuted") == refuted}
        tables.require_reported(listed, due)
    for lead in leads:
        is_blocker = any(each["severity"] == "blocker" for each in (lead, *lead["merged"]))
        require(lead["blocks"] == is_blocker, f"Whether {lead['id']} blocks does not follow.")
    tables.require_fields(within, independent=_is_independent(record))
    whole = (
        whole
        and ("cross_check" in record.roles) == ("cross_check" in _sides(record))
        and _variants_answered(report, probing)
    )
    return Expected(converged and any(lead["blocks"] for lead in leads), whole)


def _variants_answered(report: Json, probing: Json) -> bool:
    """A fix needs an answer on each symptom. A filter needs its table, and a telling probe."""
    if (symptoms := report["symptoms"]) is not None and (
        not report["cause"] or any(each["status"] == "unverified" for each in symptoms)
    ):
        return False
    if not report["coverage"]:
        return True
    results = {(each["expected"], each["result"]) for each in probing["probes"]}
    expected, given = ({pair[side] for pair in results} for side in (0, 1))
    refuses_all = "admitted" in expected and given == {"refused"}
    gaps = report["coverage"]["missing"] or probing["problems"] or refuses_all
    return "refused" in expected and not gaps


def _all_attacked(within: Pass, attacks: _Attacks) -> bool:
    for branch, step in within.branches("attack").items():
        if not (attack := attacks.attacks[branch])["failure"]:
            tables.require_answer(within, step, partial(_is_attack, attack))
    return not any(each["failure"] or each["declined"] for each in attacks.attacks.values())


def _is_attack(attack: Json, answer: Json) -> bool:
    """Code adds challenges of its own after the seat's, and sets the severity of two kinds."""
    if attack["declined"]:
        return bool(answer.get("unsupported"))
    charges = answer.get("challenges")
    return (
        charges is not None
        and len(charges) <= len(attack["challenges"])
        and all(
            made["kind"] != "defect"
            or tables.is_taken(said["severity"], [made["severity"]], _SEVERITIES)
            for said, made in zip(charges, attack["challenges"], strict=False)
        )
    )


def _all_tested(within: Pass, attacks: _Attacks) -> bool:
    whole = True
    for node, (field, prefix) in _TESTS.items():
        steps = {branch.removeprefix(prefix): s for branch, s in within.branches(node).items()}
        require(within.state.get(field, {}).keys() == steps.keys(), f"No step made some {field}.")
        for key, step in steps.items():
            said = {id: [each["verdict"]] for id, each in attacks.rulings(field, key).items()}
            tables.require_rulings(within, step, "refutations", said, _RULINGS)
            due = [key] if node == "rate" else [c["id"] for c in attacks.attacks[key]["challenges"]]
            whole = whole and all(id in said for id in due)
    return whole


def _tested(attacks: _Attacks, probing: Json) -> Iterator[tuple[str, Json]]:
    for id, (branch, made) in attacks.challenges.items():
        first, strict = (attacks.rulings(f, branch) for f in ("refutations", "strict_refutations"))
        ruling, rating = strict.get(id) or first.get(id), attacks.rulings("ratings", id).get(id)
        severity = (rating and rating["severity"]) or made["severity"]
        yield attacks.state["ids"][id], _outcome(made, ruling and ruling["verdict"], severity)
    answered = [probe for probe in probing.get("probes", ()) if probe["result"]]
    for probe, made in zip(answered, probing.get("challenges", ()), strict=True):
        bypassed = (probe["expected"], probe["result"]) == ("refused", "admitted")
        yield made["id"], _outcome(made, "stands" if bypassed else "refuted", made["severity"])


def _outcome(made: Json, verdict: str | None, severity: str) -> Json:
    status = {None: "unconfirmed", "refuted": "rejected"}.get(verdict, "confirmed")
    return {"title": made["title"], "verdict": verdict, "severity": severity, "status": status}


TABLES = (
    Table(
        versions=[1, 2],
        nodes={
            "scope": ("scope", ["attack", "collect"]),
            "attack": ("attack", ["collect"]),
            "collect": ("attack", ["probe", "converge"]),
            "probe": ("refute", ["refute", "tally"]),
            "refute": ("refute", ["tally"]),
            "tally": ("refute", ["refute_strictly", "weigh"]),
            "refute_strictly": ("refute", ["weigh"]),
            "weigh": ("refute", ["rate", "converge"]),
            "rate": ("refute", ["converge"]),
            "converge": ("converge", [END]),
        },
        branches={
            "attack": lambda within: within.derived(_Attacks).branches,
            "probe": lambda within: tables.once_if(not within.derived(_Attacks).declined),
            "refute": lambda within: within.derived(_Attacks).to_refute(),
            "refute_strictly": lambda within: within.derived(_Attacks).to_refute_strictly(),
            "rate": lambda within: [f"rate/{id}" for id in within.state["to_rate"]],
        },
        views={"attack": _attacker_view} | dict.fromkeys(_TESTS, _refuter_view),
        verdict=_verdict,
        checks={"same_subject": _same_subject, "independent": _independent},
        schemas=[
            *tables.REPOSITORY_TOOLS,
            *("c46f5728c3132b07", "2419316115640ed2", "d02ecaeb2b57c2f9", "b6b8b3e8c9583c49"),
            *("4e1e320bcecd31ca", "c8eedc8fd2d152da", "1390f52f88e15964", "1d2ea732b030b62a"),
        ],
        templates={
            **tables.SHARED_TEMPLATES,
            "after_fix": "8b8abc0e23e103a3",
            "attack": "2d57a90084c96843",
            "blast_radius": "35c3360f21851952",
            "challenges": "79702ffb096db09f",
            "coverage": "7d95a6b1bca80e81",
            "diff": "7bc4e589f65a1be7",
            "document": "2223ffb4e5e3a929",
            "filter": "179a4fc77d6ca1da",
            "grammar": "a786362191e34fe4",
            "no_code": "cac2e7f830b93476",
            "part": "ab6f188bbfdc012b",
            "probes": "43e290859fe482db",
            "rate": "1d51cf9b246164eb",
            "read_by_request": "4e57941f719d079a",
            "read_with_tools": "f64a02464382c019",
            "readers": "62d4d78f1ccfd1b2",
            "refutations": "39085fe794072525",
            "refute": "f260c5176c3ef7c0",
            "refute_strictly": "8b186755c39c4f1b",
            "report": "b86a2ae5ddec605d",
            "severity": "b5d102277ed1c4c8",
            "signatures": "24ecaa4d526a7696",
            "system": "768e7c07980c6171",
        },
    ),
)
