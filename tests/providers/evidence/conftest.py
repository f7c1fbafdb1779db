import pytest

from crossjudge.providers.evidence import search
from crossjudge.providers.evidence.local import Library
from tests.support.search import SearchServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(search, "FIRST_WAIT", 0.001)
    with SearchServer() as server:
        yield server


@pytest.fixture
def library(tmp_path):
    """Writes files, and makes a library of the paths named, or else of them all."""

    def build(files: dict[str, str | bytes], *named: str) -> Library:
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Library([tmp_path / name for name in named or ["."]], tmp_path)

    return build
