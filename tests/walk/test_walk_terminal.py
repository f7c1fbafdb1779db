"""`walk` on a real pseudo-terminal, read as a terminal would draw it."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte

from tests.support.cli import COMMAND
from tests.support.reviews import finding, reviewer


class Terminal(contextlib.AbstractContextManager):
    def __init__(self, *arguments, rows=24, columns=80):
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        environment = os.environ | {"TERM": "xterm"}
        self.process = subprocess.Popen([*COMMAND, *arguments], env=environment, **streams)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def shows(self, wanted, after=""):
        os.write(self.ours, after.encode())
        deadline = time.monotonic() + 120
        while wanted not in self.text:
            assert time.monotonic() < deadline, f"{wanted!r} never came:\n{self.text}"
            while select.select([self.ours], [], [], 0.05)[0]:
                self._stream.feed(os.read(self.ours, 65536))
        return self.text


def test_fifty_findings_by_single_keys_across_a_kill(bench):
    many = [finding(f"Defect {n}", rationale="Why. " * 20) for n in range(49)]
    long = finding("Long \x1b[2J one", rationale="Words. " * 300 + "The end.")
    bench.pair(
        reviewer([*many, long]),
        reviewer(verdict=lambda a: "refute" * ("7" in a["title"]) or "confirm"),
    )
    reviewed = bench.review().json
    ids = [each["id"] for each in reviewed["findings"]]

    def decided():
        report = bench.run("walk").json
        return {d["finding"]: (d["decision"], d["note"]) for d in report["decisions"]}

    with Terminal(*bench.arguments("walk")) as terminal:
        first = terminal.shows("q quit")
        assert "Finding 1 of 50" in first
        assert "> 11 │     return total(items) / len(items)" in first
        terminal.shows("Finding 2 of 50", "a")
        terminal.shows("Finding 3 of 50", "nnot ours: éx\x7f\rd")
        terminal.shows("Finding 4 of 50", "s")
        terminal.shows("Finding 5 of 50", "\x1b[200~aaa\ndad\x1b[201~f")
        terminal.shows("Dismissed. Note: not ours: é", "bb\x1b[D")
        terminal.shows("2 accepted, 1 deferred, 47 undecided", "a")
        terminal.process.kill()
    kept = {ids[0]: ("accept", None), ids[1]: ("accept", "not ours: é"), ids[3]: ("defer", None)}
    assert decided() == kept

    with Terminal(*bench.arguments("walk")) as terminal:
        usual = termios.tcgetattr(terminal.theirs)
        assert "Finding 3 of 50" in terminal.shows("Going on from 2 accepted")
        place = [each["title"][:4] for each in reviewed["findings"]].index("Long") + 1
        assert "Long \\x1b[2J one" in terminal.shows("↓", f"g{place}\r")
        terminal.shows("The end.", "j" * 12)
        terminal.shows("Every finding has a decision", "d" * 47)
        os.write(terminal.ours, b"q")
        terminal.shows("Head")
        assert terminal.process.wait(120) == 0
        assert termios.tcgetattr(terminal.theirs) == usual
    assert decided() == dict.fromkeys(ids, ("dismiss", None)) | kept
    walked = bench.run("walk")
    assert walked.json["complete"]
    bench.assert_sound(walked)
