"""Loopback judges that assess a claim as a test tells them to."""

import re

from tests.support.models import Answer, Request

LIMIT = "A message may be up to 256 KB, attributes included."
DOCS = f"# Limits\n\n{LIMIT}\n\nStandard queues deliver each message at least once.\n"


def sub_claim(text="Acme Queue takes messages of up to 256 KB.", **fields) -> dict:
    """By default critical, secondhand and scoring 85."""
    return {
        "text": text,
        "criticality": "critical",
        "evidence_type": "secondhand",
        "domain": "public_api",
        "stability": "high",
        "specific": True,
        "flags": [],
        "contradicted": False,
        "confidence": 85,
        "rationale": "Recalled.",
    } | fields


def evidence(support="supported", quote=LIMIT, location="limits.md", kind="official_docs", **more):
    source = {"location": location, "source_type": kind}
    return {
        "support": support,
        "domain_match": "well_covered",
        "sources_checked": [source],
        "quotes": [source | {"quote": quote}] if quote else [],
        "reasoning": "It says so.",
    } | more


def reply_wanted(request: Request) -> str:
    return re.search(r"Answer with `(\w+)`", request.prompt)[1]


def judge(*sub_claims, familiar=True, **replies):
    """A `respond` function. Each keyword is a reply's name, and its value the reply or a function
    of the request. `again` is the rubric once commands have run."""
    usual = {
        "route": {"kind": "public", "reason": "It is documented."},
        "subclaims": {"familiar": familiar, "sub_claims": list(sub_claims or [sub_claim()])},
        "evidence": evidence(),
    }

    def respond(request: Request):
        name = "again" if "already been split" in request.prompt else reply_wanted(request)
        given = (usual | replies)[name]
        return given(request) if callable(given) else given

    return respond


def after(*tool_calls, answer):
    """Makes one tool call a turn, then gives the answer."""

    def respond(request: Request):
        due = tool_calls[len(request.tool_results) :]
        return Answer(tool_calls=[due[0]]) if due else answer

    return respond
