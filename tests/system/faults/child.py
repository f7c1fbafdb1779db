"""One pass of a run in a process of its own, which may be killed or run out of disk.

A fork server imports this once, so that no child pays for loading LiteLLM.
"""

import os
import resource
import signal
from importlib import import_module

import crossjudge
from crossjudge.graphs.registry import BUILT_IN, protocol_named
from tests.support.models import ModelServer
from tests.support.wire_calls import ask

DEMOS = {name: protocol_named(name).parts().demo for name in BUILT_IN}
import_module("crossjudge.api.protocols")
import_module("crossjudge.graphs.runner")
import_module("crossjudge.engine.calls")
# LiteLLM loads more of itself during its first calls.
with ModelServer(lambda _: "Fine.") as server:
    for format in ("openai", "anthropic"):
        ask(server.seat(format))


class Witness(crossjudge.Observer):
    """Passes on each event that the run was told is committed."""

    def __init__(self, pipe, dies_after):
        self.pipe, self.left = pipe, dies_after

    def event(self, event):
        self.pipe.send(("event", event.run, event.hash))
        self.left -= 1
        if self.left == 0:
            os.kill(os.getpid(), signal.SIGKILL)


def make_pass(pipe, protocol, folder, ledger, run, dies_after, disk):
    if disk:
        resource.setrlimit(resource.RLIMIT_FSIZE, (disk, disk))
    options = {"ledger": ledger, "observer": Witness(pipe, dies_after)}
    fresh = options | {"repo": folder, "config": folder / "seats.toml"}
    fresh["seats"] = ["first", "second"]
    try:
        if run:
            report = crossjudge.resume(run, **options)
        elif protocol == "rethink":
            report = crossjudge.rethink("Cache the catalogue", lane="premise", **fresh)
        else:
            report = getattr(crossjudge, protocol)(**fresh | DEMOS[protocol].options(folder))
    except crossjudge.LedgerError as error:
        pipe.send(("refused", str(error)))
    else:
        pipe.send(("report", report.run, report.head, report.outcome, report.complete))
