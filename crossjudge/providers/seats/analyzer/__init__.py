"""Running an analyzer on a scratch copy of the reviewed revision."""

from crossjudge.providers.seats.analyzer.checkout import Change
from crossjudge.providers.seats.analyzer.command import Analysis, not_ready, run_analyzer

__all__ = ["Analysis", "Change", "not_ready", "run_analyzer"]
