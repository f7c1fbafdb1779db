"""`crossjudge.toml`."""

from crossjudge.state.base import Frozen
from crossjudge.state.decoys import DecoyCount
from crossjudge.state.findings import Threshold, Waiver
from crossjudge.state.seats import Dollars, SeatSettings, Seconds
from crossjudge.state.settings.audit import AuditSettings
from crossjudge.state.settings.blindspot import BlindspotSettings
from crossjudge.state.settings.challenge import ChallengeSettings
from crossjudge.state.settings.claim import ClaimSettings, RethinkSettings
from crossjudge.state.settings.review import ReviewSettings
from crossjudge.state.settings.service import ServiceSettings

# The keys of each table that name seats.
ROLE_KEYS = {
    "review": ("finders", "judges"),
    "claim": ("rubric", "evidence"),
    "rethink": ("examiner", "solver"),
    "blindspot": ("inside", "external", "matcher"),
    "challenge": ("attacker", "refuter", "cross_check"),
    "audit": ("reader",),
}


class Config(Frozen):
    budget: Dollars | None = None
    seats: dict[str, SeatSettings] = {}
    review: ReviewSettings = ReviewSettings.model_construct()
    claim: ClaimSettings = ClaimSettings.model_construct()
    rethink: RethinkSettings = RethinkSettings.model_construct()
    blindspot: BlindspotSettings = BlindspotSettings.model_construct()
    challenge: ChallengeSettings = ChallengeSettings.model_construct()
    audit: AuditSettings = AuditSettings.model_construct()
    service: ServiceSettings = ServiceSettings.model_construct()

    @property
    def key_names(self) -> list[str]:
        holders = (*self.seats.values(), self.claim.search)
        return [each.api_key_env for each in holders if each and each.api_key_env]


class Overrides(Frozen):
    """What a flag, or a `CROSSJUDGE_` variable of the same name, can set."""

    seats: tuple[str, ...] = ()
    budget: Dollars | None = None
    timeout: Seconds | None = None
    fail_on: Threshold | None = None
    single_family: bool | None = None
    decoys: DecoyCount | None = None


class WaiverFile(Frozen):
    waivers: tuple[Waiver, ...] = ()
