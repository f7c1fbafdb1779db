"""The result of verifying a run."""

from typing import Literal

from pydantic import computed_field

from crossjudge.state.base import Frozen

CheckStatus = Literal["held", "failed", "not_applicable", "unprovable"]


class Check(Frozen):
    name: str
    status: CheckStatus
    detail: str


class Verification(Frozen):
    run: str | None
    head: str | None
    outcome: str | None = None
    checks: tuple[Check, ...]

    @property
    def exit_code(self) -> int:
        """1 on a mismatch; 3 if there is no seal, or this version cannot check the verdict."""
        if any(check.status == "failed" for check in self.checks):
            return 1
        unproved = any(c.name == "verdict" and c.status == "unprovable" for c in self.checks)
        return 3 if self.head is None or unproved else 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return self.exit_code == 0
