"""`[audit]`."""

from crossjudge.state.base import Frozen


class AuditSettings(Frozen):
    """PLACEHOLDER"""
