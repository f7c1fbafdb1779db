"""Models of different families check your work blind, and leave a record that you can verify.

Each name is imported on first use, so `import crossjudge` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from crossjudge.api.auditing import aaudit as aaudit
    from crossjudge.api.auditing import audit as audit
    from crossjudge.api.blindspot.running import ablindspot as ablindspot
    from crossjudge.api.blindspot.running import blindspot as blindspot
    from crossjudge.api.challenge.running import achallenge as achallenge
    from crossjudge.api.challenge.running import challenge as challenge
    from crossjudge.api.checking import arender_figure as arender_figure
    from crossjudge.api.checking import lint as lint
    from crossjudge.api.checking import packet as packet
    from crossjudge.api.checking import render_figure as render_figure
    from crossjudge.api.claim.running import aclaim as aclaim
    from crossjudge.api.claim.running import aclaim_each as aclaim_each
    from crossjudge.api.claim.running import claim as claim
    from crossjudge.api.claim.running import claim_each as claim_each
    from crossjudge.api.comparing import compare as compare
    from crossjudge.api.continuing import afork as afork
    from crossjudge.api.continuing import aresume as aresume
    from crossjudge.api.continuing import fork as fork
    from crossjudge.api.continuing import resume as resume
    from crossjudge.api.evaluation.evaluating import aevaluate as aevaluate
    from crossjudge.api.evaluation.evaluating import estimate_eval as estimate_eval
    from crossjudge.api.evaluation.evaluating import eval_cases as eval_cases
    from crossjudge.api.evaluation.evaluating import evaluate as evaluate
    from crossjudge.api.inspecting import events as events
    from crossjudge.api.inspecting import exchanges as exchanges
    from crossjudge.api.inspecting import inspect as inspect
    from crossjudge.api.keeping import export_run as export_run
    from crossjudge.api.keeping import import_run as import_run
    from crossjudge.api.keeping import prune as prune
    from crossjudge.api.listing import runs as runs
    from crossjudge.api.reading import areplay as areplay
    from crossjudge.api.reading import graph as graph
    from crossjudge.api.reading import replay as replay
    from crossjudge.api.reading import show as show
    from crossjudge.api.rendering import render as render
    from crossjudge.api.rethinking import arethink as arethink
    from crossjudge.api.rethinking import rethink as rethink
    from crossjudge.api.review.running import areview as areview
    from crossjudge.api.review.running import estimate_review as estimate_review
    from crossjudge.api.review.running import review as review
    from crossjudge.api.statistics import stats as stats
    from crossjudge.api.tracing import trace as trace
    from crossjudge.api.verifying import verify as verify
    from crossjudge.api.walk.running import awalk as awalk
    from crossjudge.api.walk.running import walk as walk
    from crossjudge.graphs.observer import Observer as Observer
    from crossjudge.state.audit import AuditReport as AuditReport
    from crossjudge.state.blindspot import BlindspotReport as BlindspotReport
    from crossjudge.state.challenge import ChallengeReport as ChallengeReport
    from crossjudge.state.checks import Verification as Verification
    from crossjudge.state.claim import ClaimReport as ClaimReport
    from crossjudge.state.errors import CrossjudgeError as CrossjudgeError
    from crossjudge.state.errors import LedgerError as LedgerError
    from crossjudge.state.errors import UsageError as UsageError
    from crossjudge.state.evaluation import Evaluation as Evaluation
    from crossjudge.state.findings import Finding as Finding
    from crossjudge.state.report import Report as Report
    from crossjudge.state.rethink import RethinkReport as RethinkReport
    from crossjudge.state.review import ReviewReport as ReviewReport
    from crossjudge.state.statistics import Stats as Stats
    from crossjudge.state.trace import TraceResult as TraceResult
    from crossjudge.state.walk import WalkReport as WalkReport

_EXPORTS = {
    "api.auditing": "aaudit audit",
    "api.blindspot.running": "ablindspot blindspot",
    "api.challenge.running": "achallenge challenge",
    "api.checking": "arender_figure lint packet render_figure",
    "api.claim.running": "aclaim aclaim_each claim claim_each",
    "api.comparing": "compare",
    "api.continuing": "afork aresume fork resume",
    "api.evaluation.evaluating": "aevaluate estimate_eval eval_cases evaluate",
    "api.inspecting": "events exchanges inspect",
    "api.keeping": "export_run import_run prune",
    "api.listing": "runs",
    "api.reading": "areplay graph replay show",
    "api.rendering": "render",
    "api.rethinking": "arethink rethink",
    "api.review.running": "areview estimate_review review",
    "api.statistics": "stats",
    "api.tracing": "trace",
    "api.verifying": "verify",
    "api.walk.running": "awalk walk",
    "graphs.observer": "Observer",
    "state.audit": "AuditReport",
    "state.blindspot": "BlindspotReport",
    "state.challenge": "ChallengeReport",
    "state.checks": "Verification",
    "state.claim": "ClaimReport",
    "state.errors": "CrossjudgeError LedgerError UsageError",
    "state.evaluation": "Evaluation",
    "state.findings": "Finding",
    "state.report": "Report",
    "state.rethink": "RethinkReport",
    "state.review": "ReviewReport",
    "state.statistics": "Stats",
    "state.trace": "TraceResult",
    "state.walk": "WalkReport",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'crossjudge' has no attribute '{name}'")
        return getattr(import_module(f"crossjudge.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
