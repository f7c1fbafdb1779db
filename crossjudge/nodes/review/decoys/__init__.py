"""Decoys: allegations on real lines, each resting on a statement that the diff contradicts."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from crossjudge.engine.anonymity import neutral_id
from crossjudge.nodes.review.decoys.falsehoods import Falsehood, kinds_for
from crossjudge.nodes.review.decoys.lines import Spot, spots
from crossjudge.nodes.review.decoys.phrases import ASIDES, EFFECTS, WORDINGS
from crossjudge.state.diffs import FileDiff
from crossjudge.state.findings import Draft
from crossjudge.state.review import Decoy
from crossjudge.text.splitting import Part

_MOST_QUOTED = 5
# Wordings whose lengths differ by less than this fit equally well.
_SLACK = 15

_MOST_SPOTS = 200
# Real findings mostly stand on added lines.
_ODDNESS = {"+": 0, " ": 3, "-": 4}


def draw(*salt: object) -> int:
    """`random` may change between Python versions, and a replay must not."""
    return int.from_bytes(sha256("\0".join(map(str, salt)).encode(errors="replace")).digest()[:8])


class Writer:
    """Writes one list's decoys, and avoids saying anything twice in it."""

    def __init__(self, salt: str) -> None:
        self._salt = salt
        self._said: set[str] = set()

    def draft(self, kind: str, spot: Spot, falsehood: Falsehood, model: Draft) -> Draft:
        wording = WORDINGS[kind]
        words = falsehood.words | {"path": spot.file.path, "line": str(spot.line.number)}

        def put(template: str, like: str, room: int) -> tuple[str, str]:
            """The choice that is new and fits best, and its text."""
            choices, ending = template[1:].split("]")
            plain = "`" not in like
            texts = {
                choice: (choice.replace("`", "") if plain else choice).format_map(words) + ending
                for choice in choices.split("|")
            }
            return min(
                texts.items(),
                key=lambda each: (
                    each[0] in self._said,
                    abs(len(texts[each[0]]) - room) // _SLACK,
                    draw(self._salt, each[0]),
                ),
            )

        choice, title = put(wording.title, model.title, len(model.title))
        self._said.add(choice)
        if model.title[:1].islower() and choice[0].isupper():
            title = title[0].lower() + title[1:]

        sentences: list[str] = []
        asides = sorted(ASIDES, key=lambda aside: draw(self._salt, *spot.place, aside))
        effect = EFFECTS.get(model.category, wording.effect)
        for template in (wording.claim, effect, *asides, wording.cure):
            room = len(model.rationale) - sum(len(each) + 1 for each in sentences)
            choice, sentence = put(template, model.rationale, room)
            if not sentences or (len(sentence) // 2 <= room and choice not in self._said):
                sentences.append(sentence)
                self._said.add(choice)
        rationale = " ".join(sentences)
        return Draft(
            path=spot.file.path,
            line=spot.line.number,
            severity=model.severity,
            category=model.category,
            title=title + "." * model.title.endswith("."),
            rationale=rationale if re.search(r"[.!?]\W*$", model.rationale) else rationale[:-1],
            quote=_quote(spot, model.quote),
        )


def _quote(spot: Spot, like: str | None) -> str | None:
    if not like:
        return None
    more = spot.below[: min(like.strip().count("\n"), _MOST_QUOTED - 1)]
    text = "\n".join(line.text for line in (spot.line, *more)).rstrip()
    return text if like[0].isspace() else text.strip()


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
        repeated = 3 * used[each.kind] + 4 * used[spot.place]
        # A judge could be forgiven for confirming anything on a line with a real defect.
        return spot.place in taken, each.ease + _oddness(spot, [model.path]) + repeated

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
        return _oddness(spot, paths), draw(salt, *spot.place)

    candidates = [
        _Candidate(name, kind.ease, spot, falsehood)
        for spot in sorted(found, key=order)[:_MOST_SPOTS]
        for name, kind in kinds_for(spot).items()
        if (falsehood := kind.find(spot))
    ]
    return sorted(candidates, key=lambda each: draw(salt, each.kind))


def _oddness(spot: Spot, paths: Collection[str]) -> int:
    """How unlike the place of a real finding in `paths`. Comments and prose are a last resort."""
    return _ODDNESS[spot.line.marker] + (spot.file.path not in paths) + (0 if spot.line.code else 5)
