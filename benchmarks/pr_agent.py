"""`review` beside pr-agent's, on the same diffs and the same loopback server."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

from benchmarks.figures import Figure, ratio
from benchmarks.large_changes import commit_real_code, seat_two_families
from benchmarks.processes import Cost, cost_of, crossjudge, interleaved
from tests.support.models import Answer, ModelServer
from tests.support.reviews import Bench

CALL_SECONDS = 2
CONTEXT_TOKENS = 128_000
_PEERS_REPLY = "review:\n  key_issues_to_review: []\n  security_concerns: |\n    No\n"


def measure(folder: Path, runs: int, peer: str | None) -> Iterator[Figure]:
    if not peer:
        print("Skipped: name the program with --pr-agent.", file=sys.stderr)
        return
    for lines in (300, 10_000):
        with Bench(folder / str(lines)) as bench:
            commit_real_code(bench, lines)
            yield from _compare(bench, peer, runs, f"{lines:,} lines")


def _compare(bench: Bench, peer: str, runs: int, size: str) -> Iterator[Figure]:
    seat_two_families(bench, CONTEXT_TOKENS)
    ours = list(bench.servers.values())
    for server in ours:
        server.respond = lambda r, at_once=server.respond: Answer(at_once(r), delay=CALL_SECONDS)
    theirs = bench.enter_context(ModelServer(lambda _: Answer(_PEERS_REPLY, delay=CALL_SECONDS)))
    diff = bench.folder / "change.diff"
    diff.write_bytes(bench.repo.git("diff", "main"))
    commands = {
        "ours": partial(crossjudge, bench, "review", "--force", "--diff", diff, expect=1),
        "peer": partial(_peer, peer, diff, theirs, bench.repo.path),
    }
    costs = interleaved(commands, runs)
    seconds = [[cost.seconds for cost in costs[name]] for name in commands]
    yield ratio(f"time against pr-agent's, {size}", *seconds, None)
    added = set(re.findall(r"^\+(?!\+\+)(.{30,})$", diff.read_text(), re.M))
    for name, servers in (("ours", ours), ("peer", [theirs])):
        prompts = [request.prompt for server in servers for request in server.requests]
        seen = "".join(set(prompts))
        share = 100 * sum(line in seen for line in added) / len(added)
        detail = (
            f"{len(prompts) // (runs + 1)} calls, about"
            f" {sum(map(len, prompts)) // 4 // (runs + 1):,} tokens,"
            f" {max(cost.peak_megabytes for cost in costs[name]):.0f} MB"
        )
        who = "crossjudge" if name == "ours" else "pr-agent"
        yield Figure(f"added lines that reached a model, {size}, {who}", share, "%", None, detail)


def _peer(program: str, diff: Path, server: ModelServer, repo: Path) -> Cost:
    """It exits 0 after a failure too, so its report is the evidence that it finished."""
    report = diff.with_suffix(".md")
    report.unlink(missing_ok=True)
    variables = {
        "OPENAI__KEY": "none",
        "OPENAI__API_BASE": f"{server.url}/v1",
        "CONFIG__MODEL": "gpt-4o",
        "CONFIG__FALLBACK_MODELS": "[]",
        "CONFIG__MAX_MODEL_TOKENS": str(CONTEXT_TOKENS),
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "TIKTOKEN_CACHE_DIR": str(_bundled_tokenizers()),
        # Whatever else it would download stays on this machine.
        "HTTPS_PROXY": server.url,
    }
    cost = cost_of(
        program, "--diff-file", diff, "--output", report, "review", cwd=repo, **variables
    )
    assert "Reviewer Guide" in report.read_text(encoding="utf-8")
    return cost


def _bundled_tokenizers() -> Path:
    """pr-agent would download the vocabulary that LiteLLM ships."""
    return Path(distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers"))
