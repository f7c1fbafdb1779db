"""From a forge's delivery to the posted review."""

import hmac
import json
import shutil

import pytest

from crossjudge.providers.forges import client
from crossjudge.service import webhooks
from tests.support.forge import NUMBER, PROJECT
from tests.support.forge_github import GitHubServer
from tests.support.forge_gitlab import GitLabServer
from tests.support.repos import Repo
from tests.support.reviews import finding, reviewer
from tests.support.service import until

SECRET = "hook-Zq81xT4mV7"


def event(kind, head, project=PROJECT, is_open=True):
    if kind == "github":
        return {
            "action": "synchronize" if is_open else "closed",
            "repository": {"full_name": project},
            "pull_request": {"number": NUMBER, "head": {"sha": head}},
        }
    request = {"iid": NUMBER, "action": "update", "last_commit": {"id": head}}
    return {
        "object_kind": "merge_request",
        "project": {"path_with_namespace": project},
        "object_attributes": request | {"state": "opened" if is_open else "merged"},
    }


@pytest.mark.parametrize("kind", [GitHubServer, GitLabServer], ids=["github", "gitlab"])
def test_a_signed_delivery_reviews_each_head_once(site, monkeypatch, kind):
    site.pair(reviewer([finding()]))
    site.repo.git("branch", "-m", "feature")
    upstream = Repo(shutil.copytree(site.repo.path, site.folder / "upstream"))
    forge = site.enter_context(kind(upstream))
    monkeypatch.setattr(client, "sleep", lambda _: None)
    for name, value in (forge.environment | {"HOOK_SECRET": SECRET}).items():
        monkeypatch.setenv(name, value)
    server = site.serve(
        f'[service.repositories.shop]\nurl = "https://{forge.site}/{PROJECT}"\n'
        'webhook_secret_env = "HOOK_SECRET"\npost = true'
    )

    def deliver(payload, secret=SECRET, to=forge.kind):
        body = json.dumps(payload).encode()
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        headers = {
            "Content-Type": "application/json",
            "X-Hub-Signature-256": f"sha256={signature}",
            "X-Gitlab-Token": secret,
        }
        return server.client.post(f"/webhooks/{to}", content=body, headers=headers)

    pushed = event(forge.kind, forge.history.head)
    other = "gitlab" if forge.kind == "github" else "github"
    for refused in (deliver(pushed, "wrong"), deliver(pushed, ""), deliver(pushed, to=other)):
        assert refused.status_code == 401
    assert deliver(event(forge.kind, forge.history.head, "stranger/shop")).status_code == 403
    for idle in (event(forge.kind, forge.history.head, is_open=False), {"zen": "Hello"}, []):
        assert "ignored" in deliver(idle).json()
    assert forge.requests == []

    first = deliver(pushed)
    assert first.status_code == 202, first.text
    assert server.finished(first.json()["run"])["outcome"] == "blocked"
    until(lambda: "queue_depth 0.0" in server.client.get("/metrics").text)
    assert [(note.path, note.line) for note in forge.inline] == [("prices.py", 11)]
    again = deliver(pushed)
    assert (again.status_code, again.json()) == (200, first.json())

    early = event(forge.kind, "b" * 40) | {"before": forge.history.head}
    early.get("object_attributes", {})["oldrev"] = forge.history.head
    monkeypatch.setattr(webhooks, "_WAITS_FOR_THE_FORGE", (0,))
    assert deliver(early).status_code == 503

    # Two pushes, whose deliveries both come after the second.
    heads = []
    for name in ("a.py", "b.py"):
        upstream.write(name, "value = 1\n")
        heads.append(upstream.commit())
    late, newest = (deliver(event(forge.kind, head)) for head in heads)
    assert (late.status_code, newest.status_code, late.json()) == (202, 200, newest.json())
    assert deliver(event(forge.kind, heads[0])).json() == newest.json()
    assert len(server.finished(newest.json()["run"])["coverage"]) == 3
    assert len(server.get("/api/runs")["runs"]) == 2
    until(lambda: "queue_depth 0.0" in server.client.get("/metrics").text)
