"""Two runs side by side."""

from crossjudge.api.ledgers import Location
from crossjudge.api.reading import show
from crossjudge.rules.matching import THRESHOLD, similarity, stems
from crossjudge.state.base import Json
from crossjudge.state.errors import UsageError
from crossjudge.state.listings import Comparison, FindingChange


def compare(a: str, b: str, *, ledger: Location | None = None) -> Comparison:
    """Pairs the runs' findings by their code and wording, and says which changed."""
    first, second = (show(run, ledger=ledger).model_dump(mode="json") for run in (a, b))
    if first["protocol"] != second["protocol"]:
        cause = f"A {first['protocol']} run cannot be compared with a {second['protocol']} run."
        raise UsageError(cause, "Choose two runs of one protocol.")
    ours, theirs = first["findings"], second["findings"]
    partners = _partners(ours, theirs)
    changes = [
        _change(f, theirs[partners[i]] if i in partners else None) for i, f in enumerate(ours)
    ]
    changes += [_change(None, f) for i, f in enumerate(theirs) if i not in partners.values()]
    kept = ("run", "head", "outcome", "complete", "seats", "usage")
    return Comparison(
        a={key: first[key] for key in kept},
        b={key: second[key] for key in kept},
        same_subject=first["subject"]["shown_sha256"] == second["subject"]["shown_sha256"],
        findings=tuple(changes),
    )


def _partners(ours: list[Json], theirs: list[Json]) -> dict[int, int]:
    def words(finding: Json) -> frozenset[str]:
        return stems(f"{finding['title']} {finding.get('rationale', '')}")

    their_words = list(map(words, theirs))
    pairs = []
    for i, finding in enumerate(ours):
        our_words = words(finding)
        for j, other in enumerate(theirs):
            alike = [finding.get(key) == other.get(key) for key in ("path", "fingerprint", "id")]
            score = similarity(our_words, their_words[j]) + (THRESHOLD * 0.7) * alike[1]
            if alike[0] and (score >= THRESHOLD or finding["title"] == other["title"]):
                pairs.append((-score, not alike[2], i, j))
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for *_, i, j in sorted(pairs):
        if i not in partners and j not in taken:
            partners[i] = j
            taken.add(j)
    return partners


def _change(a: Json | None, b: Json | None) -> FindingChange:
    def brief(finding: Json | None) -> Json | None:
        return finding and {key: finding.get(key) for key in ("id", "status", "severity", "origin")}

    either = a or b or {}
    change = "only_a" if not b else "only_b" if not a else "same"
    return FindingChange.model_validate(
        {
            "title": either["title"],
            "place": f"{either.get('path', '')}:{either.get('line', '')}".strip(":"),
            "a": brief(a),
            "b": brief(b),
            "change": "status" if a and b and a.get("status") != b.get("status") else change,
        }
    )
