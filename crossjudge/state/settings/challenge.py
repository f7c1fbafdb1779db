"""`[challenge]`."""

from crossjudge.state.base import Frozen


class ChallengeSettings(Frozen):
    """PLACEHOLDER"""
