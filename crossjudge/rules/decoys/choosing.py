"""Choosing a judge's decoys. The same seed always gives the same ones."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from crossjudge.rules.anonymity import neutral_id
from crossjudge.rules.decoys.falsehoods import Falsehood, kinds_for
from crossjudge.rules.decoys.lines import Spot, spots
from crossjudge.rules.decoys.writing import Writer, draw
from crossjudge.rules.splitting import Part
from crossjudge.state.decoys import Decoy
from crossjudge.state.diffs import FileDiff
from crossjudge.state.findings import Draft

_MOST_SPOTS = 200
# Real findings mostly stand on added lines.
_ODDNESS = {"+": 0, " ": 3, "-": 4}


class _Candidate(NamedTuple):
    kind: str
    ease: int
    spot: Spot
    falsehood: Falsehood


def decoy_id(seed: str, judge: str, part: Part, position: int) -> str:
    """No finder's name holds a NUL, so no real finding has this id."""
    return neutral_id(seed, f"decoy\0{judge}", part.sha256, position)


def decoys_for(
    seed: str,
    judge: str,
    part: Part,
    files: Mapping[str, Sequence[FileDiff]],
    real: Sequence[Draft],
    count: int,
) -> dict[str, Decoy]:
    """By id, each modelled on one of `real`. There are fewer if the part has too few lines."""
    salt = decoy_id(seed, judge, part, -1)
    taken = {(each.path, each.line) for each in real}
    candidates = _candidates(salt, spots(part.hunks, files), {each.path for each in real})
    used: Counter[object] = Counter()

    def unfitness(model: Draft, each: _Candidate) -> tuple[bool, int]:
        spot = each.spot
        odd = _ODDNESS[spot.line.marker] + (spot.file.path != model.path) + _prose_penalty(spot)
        repeated = 3 * used[each.kind] + 4 * used[spot.place]
        # A judge could be forgiven for confirming anything on a line with a real defect.
        return spot.place in taken, each.ease + odd + repeated

    decoys: dict[str, Decoy] = {}
    writer = Writer(salt)
    while real and candidates and len(decoys) < count:
        model = real[(draw(salt) + len(decoys)) % len(real)]
        kind, _, spot, falsehood = min(candidates, key=partial(unfitness, model))
        candidates = [c for c in candidates if (c.kind, c.falsehood) != (kind, falsehood)]
        used.update((kind, spot.place))
        draft = writer.draft(kind, spot, falsehood, model)
        id = decoy_id(seed, judge, part, len(decoys))
        decoys[id] = Decoy(kind=kind, draft=draft, truth=falsehood.truth)
    return decoys


def _candidates(salt: str, found: Iterable[Spot], paths: Collection[str]) -> list[_Candidate]:
    """Shuffled by kind, then by line."""

    def order(spot: Spot) -> tuple[int, int]:
        odd = _ODDNESS[spot.line.marker] + (spot.file.path not in paths) + _prose_penalty(spot)
        return odd, draw(salt, *spot.place)

    candidates = [
        _Candidate(name, kind.ease, spot, falsehood)
        for spot in sorted(found, key=order)[:_MOST_SPOTS]
        for name, kind in kinds_for(spot).items()
        if (falsehood := kind.find(spot))
    ]
    return sorted(candidates, key=lambda each: draw(salt, each.kind))


def _prose_penalty(spot: Spot) -> int:
    """Comments and prose are a last resort."""
    return 0 if spot.line.code else 5
