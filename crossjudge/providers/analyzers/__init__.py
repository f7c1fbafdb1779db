"""Running an analyzer on a scratch copy of the reviewed revision."""

from crossjudge.providers.analyzers.copying import Change
from crossjudge.providers.analyzers.running import Analysis, not_ready, run_analyzer

__all__ = ["Analysis", "Change", "not_ready", "run_analyzer"]
