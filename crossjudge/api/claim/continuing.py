"""The claim's part in `resume` and `fork`."""

from crossjudge.api.hooks import Hooks
from crossjudge.state.claim import ClaimInput
from crossjudge.state.runs import RunStart


class _ClaimHooks(Hooks):
    def reaches(self, start: RunStart) -> str | None:
        given = ClaimInput.model_validate(start.input)
        if given.mode == "quick":
            return None
        return "read the files, use the search and run the commands that it names"


HOOKS = _ClaimHooks()
