"""Which token goes to which server. Nothing here makes a request."""

import pytest

from crossjudge.providers.forges.servers import configured_servers, parse_address
from crossjudge.state.errors import UsageError

GITHUB, GITLAB = "https://api.github.com", "https://gitlab.com/api/v4"
GHES, OWN = "https://git.test/api/v3", "https://git.test/api/v4"


@pytest.fixture
def servers(monkeypatch):
    def configure(settings: str):
        for setting in settings.split():
            name, _, value = setting.partition("=")
            monkeypatch.setenv(name, value or name)
        return [server for server in configured_servers() if server.token]

    return configure


@pytest.mark.parametrize(
    ("settings", "tokens"),
    [
        ("GITHUB_TOKEN GH_TOKEN", {GITHUB: "GH_TOKEN"}),
        ("GH_ENTERPRISE_TOKEN", {}),
        ("GH_HOST=git.test GH_TOKEN", {GITHUB: "GH_TOKEN"}),
        ("GH_HOST=git.test GH_ENTERPRISE_TOKEN", {GHES: "GH_ENTERPRISE_TOKEN"}),
        ("GH_HOST=acme.ghe.com GH_TOKEN", {"https://api.acme.ghe.com": "GH_TOKEN"}),
        ("GITHUB_SERVER_URL=https://git.test GITHUB_TOKEN", {GHES: "GITHUB_TOKEN"}),
        (f"GITHUB_API_URL={GHES}/ GITHUB_TOKEN", {GHES: "GITHUB_TOKEN"}),
        (f"GITHUB_API_URL={GITHUB} GH_ENTERPRISE_TOKEN", {}),
        (
            f"GITHUB_API_URL={GITHUB} GITHUB_TOKEN GH_HOST=git.test GH_ENTERPRISE_TOKEN",
            {GITHUB: "GITHUB_TOKEN", GHES: "GH_ENTERPRISE_TOKEN"},
        ),
        (f"GITHUB_API_URL={GHES} GITHUB_TOKEN GH_HOST=github.com", {GHES: "GITHUB_TOKEN"}),
        ("GITLAB_TOKEN", {GITLAB: "GITLAB_TOKEN"}),
        ("GITLAB_HOST=https://me:secret@git.test GITLAB_TOKEN", {OWN: "GITLAB_TOKEN"}),
        (f"CI_API_V4_URL={GITLAB} GITLAB_HOST=git.test GITLAB_TOKEN", {OWN: "GITLAB_TOKEN"}),
    ],
)
def test_each_token_has_one_server(servers, settings, tokens):
    assert {str(server.api): server.token for server in servers(settings)} == tokens


@pytest.mark.parametrize(
    ("settings", "remote", "project"),
    [
        ("GH_TOKEN", "git@github.com:acme/shop.git", "acme/shop"),
        ("GH_TOKEN", "ssh://git@ssh.github.com:443/acme/shop", "acme/shop"),
        ("GH_TOKEN", "https://me:secret@GitHub.com/acme/shop/", "acme/shop"),
        ("GH_TOKEN", "https://github.com.test/acme/shop", None),
        ("GH_TOKEN", "https://github.com@git.test/acme/shop", None),
        (f"GITHUB_API_URL={GHES} GH_TOKEN", "https://git.test/acme/shop", "acme/shop"),
        ("GITHUB_SERVER_URL=https://git.test GH_TOKEN", "https://github.com/acme/shop", None),
        ("GITLAB_HOST=git.test/lab GITLAB_TOKEN", "https://git.test/lab/a/b/c.git", "a/b/c"),
        ("GITLAB_HOST=git.test/lab GITLAB_TOKEN", "ssh://git@git.test:2222/a/b/c.git", "a/b/c"),
        ("GITLAB_HOST=git.test GITLAB_TOKEN", "https://git.test:8443/a/b", None),
        ("GITLAB_HOST=git.test GITLAB_TOKEN", "git@gitlab.com:a/b", None),
        ("GITLAB_HOST=http://127.0.0.1:9 GITLAB_TOKEN", "git@gitlab.com:a/b", "a/b"),
    ],
)
def test_a_remote_belongs_to_its_own_server(servers, settings, remote, project):
    (server,) = servers(settings)
    assert server.project_at(parse_address(remote)) == project


def test_a_bad_address_is_named_and_not_shown(servers):
    with pytest.raises(UsageError, match=r"^GH_HOST is not a web address\. Give"):
        servers("GH_HOST=ftp://me:secret@git.test")
