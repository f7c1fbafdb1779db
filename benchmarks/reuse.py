"""What `--reuse` sends again after a one-line push, by the servers' own records."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from benchmarks.large_changes import commit_files, many_files, path_of, seat_two_families
from benchmarks.processes import crossjudge
from tests.support.reviews import Bench

LINES = 20_000
SHAPES = {"200 files": many_files(LINES), "one file": [LINES]}
# As shares of the way through the change.
POSITIONS = (0, 0.13, 0.37, 0.5, 0.81, 0.99999)
EDITS: dict[str, Callable[[str], str]] = {
    "changed": lambda line: line.replace("order,", "order.original,"),
    "inserted": lambda line: f"check(order)\n{line}",
}


def measure(folder: Path, runs: int) -> Iterator[Figure]:
    """Counts do not vary from run to run, so each push is reviewed once."""
    for shape, lengths in SHAPES.items():
        with Bench(folder / shape) as bench:
            commit_files(bench, lengths)
            seat_two_families(bench)
            whole = _tokens_sent(bench)
            first_ledger = _ledger_files(bench)
            for kind, edit in EDITS.items():
                shares = []
                for position in POSITIONS:
                    _restore(bench, first_ledger)
                    _push(bench, *divmod(int(position * LINES), lengths[0]), edit)
                    shares.append(100 * _tokens_sent(bench, "--reuse") / whole)
                    bench.repo.git("reset", "-q", "--hard", "HEAD~")
                assert min(shares) > 0, "the edited line must be reviewed"
                detail = f"worst of {len(shares)} places; median {median(shares):.1f} %"
                yield Figure(
                    f"tokens sent again, {shape}, line {kind}", max(shares), "%", 10, detail
                )


def _push(bench: Bench, file: int, line: int, edit: Callable[[str], str]) -> None:
    lines = (bench.repo.path / path_of(file)).read_text().splitlines(keepends=True)
    lines[line] = edit(lines[line])
    bench.repo.write(path_of(file), "".join(lines))
    bench.repo.commit("Edit one line")


def _tokens_sent(bench: Bench, *options: str) -> int:
    """Counted as the loopback servers bill them, at four characters a token."""
    for server in bench.servers.values():
        server.requests.clear()
    crossjudge(bench, "review", "--force", "--budget", 1000, *options, expect=1)
    requests = [request for server in bench.servers.values() for request in server.requests]
    return sum(len(request.prompt) // 4 + 1 for request in requests)


def _ledger_files(bench: Bench) -> dict[Path, bytes]:
    return {file: file.read_bytes() for file in bench.ledger.parent.iterdir() if file.is_file()}


def _restore(bench: Bench, files: dict[Path, bytes]) -> None:
    """So that no push profits from the review of another."""
    for file in _ledger_files(bench):
        file.unlink()
    for file, content in files.items():
        file.write_bytes(content)
