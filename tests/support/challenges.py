"""A repository with a plan, and loopback seats that challenge it as a test tells them to."""

import hashlib
import re

from tests.support.models import Request
from tests.support.reviews import Bench, allegations, config_text, toml

PLAN = """# Cache the averages

## Approach

Keep each result of `average` from prices.py in a dictionary.
Prices never change, so the cache needs no expiry.

## Rollout

Ship it on a Friday.
"""


def challenge(title="Stale prices", **fields) -> dict:
    """By default a grounded concern, with a signature of its own."""
    return {
        "title": title,
        "dimension": "assumptions",
        "severity": "concern",
        "reference": "docs/plan.md:6",
        "attack": f"{title}.",
        "evidence": "The plan says so.",
        "root_cause": "No expiry.",
        "signature": title,
        "required_change": "Expire it.",
        "impact": "internal",
    } | fields


def blocker(title="Wrong totals", **fields) -> dict:
    return challenge(title, **{"severity": "blocker", "impact": "data_integrity"} | fields)


def task_of(request: Request) -> str:
    if re.search(r"Answer with `(\w+)`", request.prompt)[1] == "challenges":
        return "attack"
    if "rate it alone" in request.prompt:
        return "rate"
    return "strictly" if "strict examination" in request.prompt else "refute"


def red_team(*challenges, verdict="stands", extra=None, **tasks):
    """A `respond` function. `verdict` is a word, a dict of fields, None for no verdict, or a
    function from a challenge to one of those. `extra` adds fields to the attack's reply. `attack`,
    `refute`, `strictly` or `rate` replaces that task's answer, with a value or a function."""

    def respond(request: Request):
        if (given := tasks.get(task := task_of(request))) is not None:
            return given(request) if callable(given) else given
        if task == "attack":
            reply = {"summary": "A cache.", "challenges": list(challenges), "solid": ["Small."]}
            return reply | (extra or {})
        return ruling(verdict)(request)

    return respond


def ruling(verdict):
    def respond(request: Request):
        said = [(c, verdict(c) if callable(verdict) else verdict) for c in allegations(request)]
        return {
            "refutations": [
                {"id": each["id"], "attempt": "I looked for a guard."}
                | ({"verdict": fields} if isinstance(fields, str) else fields)
                for each, fields in said
                if fields
            ]
        }

    return respond


def contents_of(folder) -> dict:
    """Every file's hash, those in .git included."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


class Range(Bench):
    """`settings` is the `[challenge]` table. The plan is not committed."""

    def __init__(self, folder) -> None:
        super().__init__(folder)
        self.repo.write("docs/plan.md", PLAN)

    def teams(self, first=None, second=None, **settings):
        return self.pair(first or red_team(), second or red_team(), **settings)

    def arguments(self, command: str, *arguments) -> list[str]:
        given = super().arguments(command, *arguments)
        table = "".join(f"{key} = {toml(value)}\n" for key, value in self.settings.items())
        self.config.write_text(f"{config_text(self.seats)}[challenge]\n{table}")
        return given

    def challenge(self, *arguments, target="docs/plan.md", **options):
        return self.run("challenge", target, *arguments, **options)

    def file(self, name: str, text: str | bytes):
        path = self.folder / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def calls(self) -> dict[str, list[str]]:
        return {name: list(map(task_of, s.requests)) for name, s in self.servers.items()}
