"""Generated changes of any size, and small seats that find something in every part of one."""

import re
import sysconfig
import zlib
from collections.abc import Sequence
from pathlib import Path

from tests.support.models import Request
from tests.support.reviews import Bench, finding, reviewer

CONTEXT_TOKENS = 32_000
LINES_PER_FILE = 100
_FIRST_HUNK = re.compile(r"^\+\+\+ b/(.+)\n@@ \S+ \+(\d+).*\n((?:\+.*\n)+)", re.MULTILINE)


def path_of(file: int) -> str:
    return f"shop/module_{file:04}.py"


def line_of(file: int, line: int) -> str:
    rate = zlib.crc32(f"{file}:{line}".encode()) % 1000
    return f"total_{file}_{line} = price_of(order, rate={rate})\n"


def commit_files(bench: Bench, lengths: Sequence[int]) -> None:
    for file, length in enumerate(lengths):
        bench.repo.write(path_of(file), "".join(line_of(file, n + 1) for n in range(length)))
    bench.repo.commit("Add modules")


def many_files(lines: int) -> list[int]:
    return [LINES_PER_FILE] * (lines // LINES_PER_FILE)


def commit_real_code(bench: Bench, lines: int) -> None:
    """The first modules of Python's own library, as new files."""
    for module in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        if taken := module.read_text(encoding="utf-8").splitlines(keepends=True)[:lines]:
            bench.repo.write(f"library/{module.name}", "".join(taken))
            lines -= len(taken)
    bench.repo.commit("Add modules")


def seat_two_families(bench: Bench, context_tokens: int = CONTEXT_TOKENS) -> None:
    bench.pair(_faults_the_first_line, _faults_the_first_line, context_tokens=context_tokens)


def _faults_the_first_line(request: Request) -> dict:
    if not (hunk := _FIRST_HUNK.search(request.prompt)):
        return reviewer([finding()])(request)
    path, start, added = hunk.groups()
    lines = enumerate((line[1:] for line in added.split("\n")), int(start))
    line, quote = next((number, text) for number, text in lines if len(text.strip()) > 10)
    return reviewer([finding("The rate is wrong", path=path, line=line, quote=quote)])(request)
