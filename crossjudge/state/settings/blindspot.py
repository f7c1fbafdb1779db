"""`[blindspot]`."""

from crossjudge.state.base import Frozen


class BlindspotSettings(Frozen):
    """PLACEHOLDER"""
