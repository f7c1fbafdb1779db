"""A real Ollama server that keeps to loopback and to a scratch folder."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

MODEL, THIN_MODEL = "smol", "thin"
# More threads spin on each other when other tests keep the cores busy.
OPTIONS = {"num_thread": 1, "seed": 1}
_START_SECONDS = 60


class Ollama:
    """Models outlast the process: each `serving` of one folder sees the same ones."""

    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.host = ""

    @property
    def url(self) -> str:
        return f"http://{self.host}"

    @contextlib.contextmanager
    def serving(self) -> Iterator["Ollama"]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.host = f"127.0.0.1:{free.getsockname()[1]}"
        with (self.folder / "server.log").open("ab") as log:
            process = subprocess.Popen(
                [self.program, "serve"],
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self._wait_until_ready(process)
            yield self
        finally:
            # The whole group, since each loaded model is a child process.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def create(self, name: str, weights: Path) -> None:
        """Imports a folder of safetensors."""
        recipe = self.folder / "Modelfile"
        recipe.write_text(f"FROM {weights}\n")
        command = [self.program, "create", name, "--file", recipe]
        done = subprocess.run(command, env=self._environment(), capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr.decode()

    def seat(self, family: str, model: str = MODEL, **overrides) -> dict:
        settings = {"model": f"ollama/{model}", "api_base": self.url, "family": family}
        return settings | {"max_tokens": 200, "params": OPTIONS} | overrides

    def post(self, path: str, **body) -> dict:
        reply = httpx.post(self.url + path, json=body, timeout=300, trust_env=False)
        return reply.raise_for_status().json()

    def _environment(self) -> dict[str, str]:
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "OLLAMA_MODELS": str(self.folder / "models"),
            "OLLAMA_HOST": self.host,
            "OLLAMA_NO_CLOUD": "1",
        }

    def _wait_until_ready(self, process: subprocess.Popen) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/api/version", trust_env=False).is_success:
                    return
            time.sleep(0.1)
        raise RuntimeError(f"Ollama did not start:\n{(self.folder / 'server.log').read_text()}")
