"""Generated changes of any size, and small seats that find something in every part of one."""

import re
import zlib
from collections.abc import Sequence

from tests.support.models import Request
from tests.support.reviews import Bench, finding, reviewer

CONTEXT_TOKENS = 32_000
LINES_PER_FILE = 100
_ADDED_LINE = re.compile(r"^\+(total_(\d+)_(\d+) = .*)$", re.MULTILINE)


def path_of(file: int) -> str:
    return f"shop/module_{file:04}.py"


def line_of(file: int, line: int) -> str:
    """Each line names its own place, so a seat can cite it from any part of the diff."""
    rate = zlib.crc32(f"{file}:{line}".encode()) % 1000
    return f"total_{file}_{line} = price_of(order, rate={rate})\n"


def commit_files(bench: Bench, lengths: Sequence[int]) -> None:
    for file, length in enumerate(lengths):
        bench.repo.write(path_of(file), "".join(line_of(file, n + 1) for n in range(length)))
    bench.repo.commit("Add modules")


def many_files(lines: int) -> list[int]:
    return [LINES_PER_FILE] * (lines // LINES_PER_FILE)


def seat_two_families(bench: Bench) -> None:
    bench.pair(_faults_the_first_line, _faults_the_first_line, context_tokens=CONTEXT_TOKENS)


def _faults_the_first_line(request: Request) -> dict:
    if not (first := _ADDED_LINE.search(request.prompt)):
        return reviewer([finding()])(request)
    quote, file, line = first.groups()
    found = finding("The rate is wrong", path=path_of(int(file)), line=int(line), quote=quote)
    return reviewer([found])(request)
