"""`[service]`."""

from crossjudge.state.base import Frozen


class ServiceSettings(Frozen):
    """PLACEHOLDER"""
