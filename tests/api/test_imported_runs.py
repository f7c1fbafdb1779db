"""A run from someone else's file must not read this machine's files or run its commands."""

import pytest

from crossjudge.graphs.registry import BUILT_IN, protocol_named
from tests.support.cli import crossjudge

# How to start each, and what its steps would reach. The others hold their whole subject.
STARTS = {
    "review": (["--base", "main"], "would read"),
    "claim": (["Prices are fresh.", "--mode", "direct"], "run the commands"),
    "challenge": (["plan.md"], "would read"),
    "rethink": (["Cache it.", "--lane", "premise"], None),
    "blindspot": (["plan.md", "--yes"], None),
    "audit": (["plan.md", "--derive", "echo 1"], None),
}


# A walk starts from another run, and only asks seats.
@pytest.mark.parametrize("protocol", [name for name in BUILT_IN if name != "walk"])
def test_it_goes_on_only_if_its_steps_reach_nothing_but_seats(bench, protocol):
    arguments, refusal = STARTS[protocol]
    first, second, *_ = protocol_named(protocol).stages
    servers = bench.pair()
    bench.repo.write("plan.md", "Cache the catalogue.\n")
    assert bench.run(protocol, *arguments, "--until", first).json["outcome"] == "paused"
    exported = bench.run("export", "last", format=None).out
    bench.ledger = bench.folder / "other.db"
    run = bench.run("import", "-", stdin=exported.encode()).json["run"]
    (elsewhere := bench.folder / "elsewhere").mkdir()
    asked = [len(server.requests) for server in servers]

    for command in (["resume", run], ["fork", run, "--from", second]):
        ran = crossjudge(*bench.arguments(*command), "--until", first, cwd=elsewhere)
        assert (ran.code, (refusal or "") in ran.err) == (2 if refusal else 3, True), ran.err
    assert [len(server.requests) for server in servers] == asked
