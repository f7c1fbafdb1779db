"""From the matcher's signals to pairs and buckets. No reply can drop or double a finding."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from crossjudge.state.blindspot import Bucket, Counts, Pair, Signal

SIGNALS: tuple[Signal, ...] = get_args(Signal)
_SIGNALS_FOR_A_MATCH = 2


class Pairing(NamedTuple):
    """In each pair, `a` is the inside finding and `b` the external one."""

    buckets: dict[str, Bucket]
    agreed: list[Pair]
    # Pairs with one signal, and those with more whose finding had a better partner.
    near_misses: list[Pair]
    ignored: int
    counts: Counts


def is_match(pair: Pair) -> bool:
    return len(pair.signals) >= _SIGNALS_FOR_A_MATCH


def pair_up(inside: Sequence[str], external: Sequence[str], claimed: Iterable[Pair]) -> Pairing:
    """One to one, most signals first. The order of `claimed` makes no difference."""
    candidates, ignored = _candidates(inside, external, claimed)
    buckets: dict[str, Bucket] = dict.fromkeys(inside, "inside_only")
    buckets.update(dict.fromkeys(external, "external_only"))
    agreed, near_misses = [], []
    for pair in candidates:
        free = "agreed" not in (buckets[pair.a], buckets[pair.b])
        if free and is_match(pair):
            buckets[pair.a] = buckets[pair.b] = "agreed"
            agreed.append(pair)
        elif pair.signals:
            near_misses.append(pair)
    sorted_into = list(buckets.values())
    counts = Counts(
        raw=len(inside) + len(external),
        inside=len(inside),
        external=len(external),
        agreed=len(agreed),
        inside_only=sorted_into.count("inside_only"),
        external_only=sorted_into.count("external_only"),
    )
    return Pairing(buckets, agreed, near_misses, ignored, counts)


def _candidates(
    inside: Sequence[str], external: Sequence[str], claimed: Iterable[Pair]
) -> tuple[list[Pair], int]:
    ours, theirs = ({id: rank for rank, id in enumerate(ids)} for ids in (inside, external))
    held: dict[tuple[str, str], tuple[Signal, ...]] = {}
    ignored = 0
    for pair in claimed:
        # The matcher does not know who found what, so either may come first.
        a, b = (pair.a, pair.b) if pair.a in ours else (pair.b, pair.a)
        if a in ours and b in theirs:
            # A pair that is given twice keeps only the signals that it has both times.
            held[a, b] = tuple(each for each in held.get((a, b), SIGNALS) if each in pair.signals)
        else:
            ignored += 1
    pairs = [Pair(a=a, b=b, signals=signals) for (a, b), signals in held.items()]
    return sorted(pairs, key=lambda p: (-len(p.signals), ours[p.a], theirs[p.b])), ignored
