"""What a CI job, or the user's shell, says that it is working on."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossjudge.providers.forges.addresses import is_project
from crossjudge.providers.forges.clones import pull_number_in
from crossjudge.providers.forges.servers import Kind
from crossjudge.state.errors import UsageError


@dataclass(frozen=True)
class Job:
    kind: Kind
    project: str
    number: int | None
    branch: str | None
    # True where the job checks out the target branch, as on `pull_request_target`.
    lacks_change: bool = False


def current_job() -> Job | None:
    env = os.environ
    if project := _project_in("GITHUB_REPOSITORY"):
        ref = env.get("GITHUB_REF", "")
        checked_out = pull_number_in(ref)
        number = checked_out or _number_in_event()
        branch = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
        return Job("github", project, number, branch, lacks_change=number != checked_out)
    if project := _project_in("CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH"):
        iid = env.get("CI_MERGE_REQUEST_IID", "")
        number = int(iid) if iid.isdecimal() else None
        return Job("gitlab", project, number, env.get("CI_COMMIT_BRANCH") or None)
    return None


def _project_in(*variables: str) -> str | None:
    for variable in variables:
        if project := os.environ.get(variable, "").strip():
            if not is_project(project):
                raise UsageError(f"{variable} is not a project's path.", "Write it as OWNER/NAME.")
            return project
    return None


def _number_in_event() -> int | None:
    if not (path := os.environ.get("GITHUB_EVENT_PATH")):
        return None
    try:
        event = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(
            f"The event at GITHUB_EVENT_PATH cannot be read: {error}.",
            "Make that file readable here, or unset the variable and pass --pr.",
        ) from None
    numbers = [
        _at(event, "pull_request", "number"),
        _at(event, "issue", "pull_request") and _at(event, "issue", "number"),
        _at(event, "workflow_run", "pull_requests", 0, "number"),
    ]
    return next((number for number in numbers if isinstance(number, int)), None)


def _at(value: Any, *keys: str | int) -> Any:
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value
