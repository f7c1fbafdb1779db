"""`[audit]`."""

from crossjudge.state.base import Frozen


class AuditSettings(Frozen):
    reader: str | None = None
    author: str | None = None
    single_family: bool = False
