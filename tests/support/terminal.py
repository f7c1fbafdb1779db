"""The command line on a real pseudo-terminal, read as a terminal would draw it."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time

import pyte

from tests.support.cli import COMMAND


class Terminal(contextlib.AbstractContextManager):
    def __init__(self, *arguments, rows=24, columns=80):
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        environment = os.environ | {"TERM": "xterm"}
        self.process = subprocess.Popen(
            [*COMMAND, *arguments],
            env=environment,
            # A suite that a shell put in the background ignores SIGINT, and would pass that on.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **streams,
        )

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
