"""The demo and the HTTP service."""

from tests.support.challenges import PLAN, blocker, red_team
from tests.support.cli import crossjudge
from tests.support.service import serving


def test_the_demo_runs_offline_and_forks_once_its_folder_is_gone():
    assert "BLOCKED (scripted seats): 1 blocker" in crossjudge("demo", "challenge").out
    report = crossjudge("fork", "last", "--from", "scope", "--format", "json").json
    sections = [report[name] for name in ("findings", "refuted", "decisions")]
    assert [[each["grounded"] for each in section] for section in sections] == [
        [True, True],
        [True],
        [True],
    ]
    assert report["blast_radius"]["touched"][0]["path"] == "shop/payments.js"
    assert crossjudge("verify", "last").code == 0


def test_the_service_takes_text_and_never_a_path_or_a_command(field):
    alpha, _ = field.teams(red_team(blocker(reference="prices.py:1")))
    field.arguments("serve")
    files = {"prices.py": "RATE = 1\n", "cart.py": "import prices\n"}
    with serving(field.config, field.ledger) as service:
        report = service.finished(service.start("challenge", text=PLAN, files=files))
        path = str(field.repo.path / "docs/plan.md")
        service.finished(service.start("challenge", text=path, signatures=path))
        body = {"protocol": "challenge", "input": {"text": PLAN, "classifier": "true"}}
        refused = service.client.post("/api/runs", json=body)
    assert (report["outcome"], report["findings"][0]["grounded"]) == ("blocked", True)
    assert report["blast_radius"]["touched"][0]["dependents"] == ["cart"]
    assert path in alpha.requests[-1].prompt
    assert "Prices never change" not in alpha.requests[-1].prompt
    assert refused.is_client_error
