"""Keeps every test away from the user's keys, settings and network."""

import gc
import os
import re
import socket

import pytest
from hypothesis import settings

# As the command line does. With LiteLLM loaded, collections are a large share of the time.
gc.set_threshold(200_000, 20, 50)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

AMBIENT = re.compile(
    r"^(CROSSJUDGE|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|VERTEX|OPENAI|ANTHROPIC|CLAUDE|CODEX|GEMINI"
    r"|OLLAMA|LANGSMITH|LANGCHAIN|GIT_|GITHUB|GITLAB|GH_|CI_|FORCE_COLOR|NO_COLOR)"
    r"|(_KEY|_TOKEN|_API_BASE|_BASE_URL|_PROXY)$",
    re.IGNORECASE,
)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    for name in [name for name in os.environ if AMBIENT.search(name)]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))

    resolve = socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        if host not in ("127.0.0.1", "localhost", "::1", b"127.0.0.1", b"localhost", None):
            raise OSError(f"Tests may reach only loopback, not {host!r}")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def bench(tmp_path):
    from tests.support.reviews import Bench

    with Bench(tmp_path) as bench:
        yield bench


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--fault-seeds", type=int, default=1, help="seeds for tests/system/faults")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_generate_tests(metafunc):
    if "fault_seed" in metafunc.fixturenames:
        metafunc.parametrize("fault_seed", range(metafunc.config.getoption("--fault-seeds")))
