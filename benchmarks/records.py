"""What a 10,000-line review sends and stores, and how quickly its record is checked."""

import json
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from pathlib import Path

from benchmarks import large_changes
from benchmarks.figures import TIMES, Figure, ratio
from benchmarks.processes import PYTHON, cost_of, crossjudge, interleaved
from tests.support.models import Request
from tests.support.reviews import Bench

LINES = 10_000
BARE_VERIFIER = Path(__file__).parents[1] / "examples" / "verify_export.py"


def measure(folder: Path, runs: int) -> Iterator[Figure]:
    with Bench(folder / "generated") as bench:
        large_changes.commit_files(bench, large_changes.many_files(LINES))
        large_changes.seat_two_families(bench)
        crossjudge(bench, "review", "--force", expect=1)
        yield _size(bench, "short generated lines, 32,000-token seats")
    with Bench(folder / "real") as bench:
        large_changes.commit_real_code(bench, LINES)
        large_changes.seat_two_families(bench, 128_000)
        crossjudge(bench, "review", "--force", expect=1)
        yield _size(bench, "real code, 128,000-token seats")
        yield from _tokens(bench)
        yield from _checking(bench, runs)


def _size(bench: Bench, what: str) -> Figure:
    files = [path for path in bench.ledger.parent.glob(f"{bench.ledger.name}*") if path.is_file()]
    stored, diff = sum(path.stat().st_size for path in files), len(bench.repo.git("diff", "main"))
    calls = sum(len(server.requests) for server in bench.servers.values())
    detail = f"{stored // 1000} kB against {diff // 1000} kB; {calls} calls"
    return Figure(f"ledger against its diff, {what}", stored / diff, TIMES, 1.5, detail)


def _tokens(bench: Bench) -> Iterator[Figure]:
    """In characters, which every tokenizer's count follows closely."""
    seats = [server.requests for server in bench.servers.values()]
    sent = sum(len(_with_tools(request)) for requests in seats for request in requests)
    floor = len(bench.repo.git("diff", "main")) * len(seats) * 2
    detail = f"about {sent // 4:,} tokens against {floor // 4:,}"
    yield Figure("sent, against the diff once a seat and round", sent / floor, TIMES, None, detail)
    for what, text in (("messages", lambda r: r.prompt), ("tools, then messages", _with_tools)):
        repeated = sum(_repeated(requests, text) for requests in seats)
        whole = sum(len(text(request)) for requests in seats for request in requests)
        detail = "a prefix of an earlier request to the same seat"
        yield Figure(f"cacheable share of {what}", 100 * repeated / whole, "%", None, detail)


def _with_tools(request: Request) -> str:
    return json.dumps(request.body.get("tools", [])) + request.prompt


def _repeated(requests: Sequence[Request], text: Callable[[Request], str]) -> int:
    texts = [text(request) for request in requests]
    return sum(
        max((len(commonprefix([each, other])) for other in texts[:n]), default=0)  # noqa: RUF071
        for n, each in enumerate(texts)
    )


def _checking(bench: Bench, runs: int) -> Iterator[Figure]:
    export = bench.folder / "run.jsonl"
    crossjudge(bench, "export", "last", "-o", export)
    commands = {
        "verify": lambda: crossjudge(bench, "verify", export),
        "floor": lambda: cost_of(*PYTHON, BARE_VERIFIER, export, cwd=bench.folder),
        "replay": lambda: crossjudge(bench, "replay", "last"),
        "import": lambda: cost_of(*PYTHON, "-c", "import langgraph.graph", cwd=bench.folder),
    }
    took = {name: [c.seconds for c in each] for name, each in interleaved(commands, runs).items()}
    yield ratio("`verify` against checking the hashes alone", took["verify"], took["floor"], None)
    yield ratio("`replay` against importing LangGraph", took["replay"], took["import"], None)
