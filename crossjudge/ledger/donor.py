"""An earlier run's successes, as a fork or `--reuse` may copy them."""

from collections.abc import Sequence

from crossjudge.ledger.log import Attempt, EffectKey, RunLog

# These depend on nothing but their request. Anything read from the world is read again.
_REUSABLE_ANYWHERE = ("model", "seed")


class Donor:
    def __init__(self, log: RunLog, stages: Sequence[str] | None) -> None:
        """With `stages` it gives all their effects; without, answers to identical requests."""
        self.log = log
        log.hold()
        self._by_step = stages is not None
        self._successes: dict[EffectKey, Attempt] = {}
        for key, attempts in log.effects().items():
            data = attempts[-1].intent.data
            offered = data["kind"] in _REUSABLE_ANYWHERE
            if stages is not None:
                offered = data["stage"] in stages or data["kind"] == "seed"
            if offered and attempts[-1].succeeded:
                self._successes[self._slot(key)] = attempts[-1]

    def find(self, key: EffectKey) -> Attempt | None:
        return self._successes.get(self._slot(key))

    def _slot(self, key: EffectKey) -> EffectKey:
        return key if self._by_step else key._replace(step="")
