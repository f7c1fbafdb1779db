import pytest

from crossjudge.providers.evidence import search
from tests.support.claims import DOCS, judge
from tests.support.reviews import Bench, toml
from tests.support.search import SearchServer


class Court(Bench):
    """`alpha` applies the rubric and `beta` weighs the evidence. `rules` is the [claim] table."""

    def __init__(self, folder) -> None:
        super().__init__(folder)
        self.repo.write("limits.md", DOCS)
        self.rules: dict = {}

    def sit(self, *sub_claims, **replies):
        return self.pair(judge(*sub_claims, **replies), judge(*sub_claims, **replies))

    def arguments(self, command, *arguments):
        arguments = super().arguments(command, *arguments)
        with self.config.open("a") as file:
            file.writelines(["[claim]\n", *(f"{k} = {toml(v)}\n" for k, v in self.rules.items())])
        return arguments

    def claim(self, *arguments, text="Our messages fit in Acme Queue.", **options):
        return self.run("claim", text, *arguments, **options)

    def full(self, *arguments, **options):
        return self.claim("--mode", "full", "--evidence", "limits.md", *arguments, **options)


@pytest.fixture
def court(tmp_path):
    with Court(tmp_path) as court:
        yield court


@pytest.fixture
def web(court, monkeypatch):
    monkeypatch.setattr(search, "FIRST_WAIT", 0.001)
    with SearchServer([("/limits", "Limits", "What a queue takes.")]) as server:
        paragraphs = "".join(f"<p>{line}</p>" for line in DOCS.split("\n"))
        server.pages["/limits"] = ("text/html", f"<html><body>{paragraphs}</body></html>")
        court.rules = {"search": server.settings(), "allow_private": True}
        yield server
