import shutil

import pytest

from crossjudge.providers.forges import client
from crossjudge.providers.forges.lookup import named_pull_request
from tests.support.forge import PROJECT
from tests.support.forge_github import GitHubServer
from tests.support.forge_gitlab import GitLabServer
from tests.support.repos import Repo


def numbered(numbers) -> str:
    return "".join(f"line {number}\n" for number in numbers)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """app.py changes lines 10-12 of 60; moved.py was before.py, and loses its line 5."""
    repo = Repo(tmp_path_factory.mktemp("template"))
    repo.write("app.py", numbered([*range(1, 10), "a", "b", "c", *range(13, 61)]))
    repo.write("before.py", numbered(range(101, 131)))
    repo.write("docs/read me.md", "Rules\n")
    repo.commit()
    repo.git("checkout", "-qb", "feature")
    repo.write("app.py", numbered(range(1, 61)))
    repo.git("mv", "before.py", "moved.py")
    repo.write("moved.py", numbered(number for number in range(101, 131) if number != 105))
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.write("later.py", "Not part of the pull request\n")
    repo.commit()
    repo.git("checkout", "-q", "feature")
    return repo.path


@pytest.fixture
def upstream(template, tmp_path):
    return Repo(shutil.copytree(template, tmp_path / "upstream"))


@pytest.fixture(autouse=True)
def sleeps(monkeypatch):
    waits = []
    monkeypatch.setattr(client, "sleep", waits.append)
    return waits


@pytest.fixture
def serve(upstream, monkeypatch, request):
    def start(server_type):
        server = server_type(upstream).__enter__()
        request.addfinalizer(server.__exit__)
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        return server

    return start


@pytest.fixture(params=[GitHubServer, GitLabServer], ids=["github", "gitlab"])
def forge(request, serve):
    return serve(request.param)


@pytest.fixture
def github(serve):
    return serve(GitHubServer)


@pytest.fixture
def gitlab(serve):
    return serve(GitLabServer)


@pytest.fixture
def pull(forge):
    return named_pull_request(None, forge.pull_url)


@pytest.fixture
def clone(forge, upstream, tmp_path):
    """Makes a clone with the named branches, whose origin is on the forge's public site."""

    def make(*branches, project=PROJECT, options=()):
        repo = Repo(tmp_path / "clone")
        specs = [f"{branch}:{branch}" for branch in branches]
        repo.git("fetch", "-qu", *options, f"file://{upstream.path}", *specs)
        repo.git("checkout", "-qf", branches[-1])
        repo.git("remote", "add", "origin", f"git@{forge.site}:{project}.git")
        return repo

    return make
