import os
import shutil
from pathlib import Path

import pytest

from tests.support.agent_server import AgentServer
from tests.support.agents import AGENTS, CLEAN, PROGRAMS


@pytest.fixture
def programs(monkeypatch, tmp_path_factory, isolated) -> Path:
    """A folder that is the whole PATH, so that no agent of the developer's is ever run."""
    folder = tmp_path_factory.mktemp("programs")
    for tool in ("env", "git", "node", "sh", "touch"):
        if found := shutil.which(tool):
            (folder / tool).symlink_to(found)
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def installed(programs) -> Path:
    if not all((PROGRAMS / agent).exists() for agent in AGENTS):
        stop = pytest.fail if os.getenv("CI") == "true" else pytest.skip
        stop("The agent CLIs are missing: run .ci/install-agents")
    for agent in AGENTS:
        (programs / agent).symlink_to(PROGRAMS / agent)
    return programs


@pytest.fixture
def server(installed, monkeypatch):
    """It is also the programs' proxy, so a request to any other host stops here and fails."""
    with AgentServer(lambda _: CLEAN) as server:
        monkeypatch.setenv("HTTPS_PROXY", server.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
    assert [path for path in server.other_paths if path.endswith(":443")] == []
