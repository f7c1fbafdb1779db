"""Review several patches at once, and follow each as it runs.

python examples/follow.py PATCH...
"""

import asyncio
import sys
from pathlib import Path

import crossjudge


class Printer(crossjudge.Observer):
    def __init__(self, name):
        self.name = name

    def digest(self, stage, lines):
        for line in lines:
            print(f"{self.name} {stage}: {line}")


async def main(patches):
    reviews = (crossjudge.areview(patch, observer=Printer(patch.name)) for patch in patches)
    for patch, report in zip(patches, await asyncio.gather(*reviews), strict=True):
        print(f"{patch.name}: {report.outcome}")


asyncio.run(main([Path(name) for name in sys.argv[1:]]))
