"""Real git repositories for tests."""

import subprocess
from pathlib import Path


class Repo:
    def __init__(self, path: Path, *init_options: str) -> None:
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", "main", *init_options)
        with (self.path / ".git/config").open("a") as config:
            config.write("[user]\nname = Test\nemail = test@example.com\n")
            config.write("[gc]\nauto = 0\n[maintenance]\nauto = false\n")

    def write(self, path: str, content: str | bytes) -> Path:
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def commit(self, message: str = "Change") -> str:
        """Commits everything in the working tree."""
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").decode().strip()

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        result = subprocess.run(
            ["git", *arguments], cwd=self.path, input=stdin, capture_output=True, timeout=60
        )
        if result.returncode:
            raise RuntimeError(f"git {' '.join(arguments)}: {result.stderr.decode()}")
        return result.stdout
