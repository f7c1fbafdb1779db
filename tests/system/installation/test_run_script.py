"""run.py, with real venv and pip, in a checkout whose package only reports how it was started."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.cli import Ran

STAND_IN = """
import json, os, sys, time

if "wait" in sys.argv:
    print(flush=True)
    time.sleep(60)
program = os.environ.get("CROSSJUDGE_PROGRAM")
seen = {"arguments": sys.argv[1:], "cwd": os.getcwd(), "stdin": sys.stdin.read()}
print(json.dumps(seen | {"program": program}))
sys.exit(3)
"""

pytestmark = [
    pytest.mark.xdist_group("run.py"),
    pytest.mark.skipif(os.name == "nt", reason="these tests send POSIX signals"),
]


class Checkout:
    def __init__(self, path: Path) -> None:
        self.path, self.script = path, path / "run.py"
        for name in ("crossjudge", "requirements", "wheels"):
            (path / name).mkdir()
        for name in ("LICENSE", "README.md", "pyproject.toml", "run.py", "crossjudge/version.py"):
            shutil.copy(ROOT / name, path / name)
        (path / "crossjudge/__init__.py").write_text('"""A stand-in."""\n')
        for name in ("crossjudge/__main__.py", "pytest.py"):
            (path / name).write_text(STAND_IN)
        backend = self._wheel_of("flit_core")
        self.runtime = path / "requirements/runtime.txt"
        self.runtime.write_text(backend)
        (path / "requirements/dev.txt").write_text(backend + self._wheel_of("iniconfig"))

    def _wheel_of(self, name: str) -> str:
        """Packs an installed package up again, and gives the line that pins it."""
        installed = metadata.distribution(name)
        wheel = self.path / f"wheels/{name}-{installed.version}-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for file in installed.files:
                if file.suffix != ".pyc":
                    archive.write(file.locate(), file)
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        return f"{name}=={installed.version} --hash=sha256:{digest}\n"

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen:
        offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": (self.path / "wheels").as_uri()}
        return subprocess.Popen(
            [sys.executable, self.script, *arguments],
            env=os.environ | offline | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments: str, stdin: str = "", **variables: str) -> Ran:
        return finish(self.start(*arguments, **variables), stdin)

    def has(self, pattern: str) -> bool:
        return any(self.path.glob(f".venv/lib/*/site-packages/{pattern}"))


def finish(process: subprocess.Popen, stdin: str = "") -> Ran:
    out, err = process.communicate(stdin, timeout=300)
    return Ran(process.returncode, out, err)


@pytest.fixture
def fresh(tmp_path, build_backend):
    return Checkout(tmp_path)


@pytest.fixture(scope="module")
def ready(tmp_path_factory, build_backend):
    checkout = Checkout(tmp_path_factory.mktemp("a checkout"))
    first = checkout.run()
    assert first.code == 3, first.err
    return checkout


def test_without_arguments_it_runs_the_demo_and_installs_nothing_twice(ready):
    ran = ready.run()
    assert (ran.json["arguments"], ran.err) == (["demo"], "")


def test_the_dependencies_are_compiled(ready):
    assert ready.has("flit_core/__pycache__/buildapi.*.pyc")


def test_the_command_gets_the_callers_arguments_directory_and_input(ready):
    ran = ready.run("review", "--diff", "a b", stdin="a diff")
    assert ran.code == 3
    assert ran.json["arguments"] == ["review", "--diff", "a b"]
    assert (ran.json["cwd"], ran.json["stdin"]) == (str(Path.cwd()), "a diff")
    assert ran.json["program"].endswith(f" '{ready.script}'")


def test_the_callers_modules_shadow_nothing(ready):
    for name in ("crossjudge.py", "json.py"):
        Path(name).write_text("raise SystemExit('shadowed')")
    assert ready.run("runs", PYTHONPATH=".").json["arguments"] == ["runs"]


def test_a_signal_reaches_the_command(ready):
    process = ready.start("wait")
    process.stdout.readline()
    process.terminate()
    assert finish(process).code == -signal.SIGTERM


def test_only_the_tests_bring_the_development_tools(ready):
    assert not ready.has("iniconfig")
    ran = ready.run("test", "-k", "ledger")
    assert ready.has("iniconfig")
    assert ran.json["arguments"] == ["-n", "auto", "--dist", "loadgroup", "-k", "ledger"]
    assert ran.json["cwd"] == str(ready.path)
    assert (ready.run("test").err, ready.run().err) == ("", "")


@pytest.mark.slow
def test_after_a_killed_set_up_two_runs_at_once_install_once(fresh):
    with fresh.start() as killed:
        assert "Installing" in killed.stderr.readline()
        killed.kill()
    processes = [fresh.start("review"), fresh.start("review")]
    both = [finish(process, "a diff") for process in processes]
    assert [json.loads(ran.out)["stdin"] for ran in both] == ["a diff", "a diff"]
    assert sorted("Installing" in ran.err for ran in both) == [False, True]


@pytest.mark.slow
def test_changed_requirements_are_installed_and_a_wrong_hash_exits_4(ready):
    pinned = ready.runtime.read_text()
    ready.runtime.write_text(pinned.partition("sha256:")[0] + "sha256:" + "0" * 64)
    ran = ready.run("review")
    ready.runtime.write_text(pinned)
    assert (ran.code, ran.out) == (4, "")
    assert "DO NOT MATCH THE HASHES" in ran.err
    assert ready.run("review").code == 3


def test_someone_elses_environment_is_left_alone(fresh):
    theirs = fresh.path / ".venv/pyvenv.cfg"
    theirs.parent.mkdir()
    theirs.touch()
    ran = fresh.run()
    assert (ran.code, [*theirs.parent.iterdir()]) == (4, [theirs])
    assert "Move it away" in ran.err


@pytest.mark.parametrize(
    ("pretence", "cure"),
    [
        ("sys.version_info = (3, 10, 0)", "Python 3.11 or later"),
        ("sys.modules['ensurepip'] = None", "-venv"),
    ],
)
def test_an_unfit_python_is_told_the_cure(fresh, tmp_path, pretence, cure):
    (tmp_path / "sitecustomize.py").write_text(f"import sys\n{pretence}\n")
    ran = fresh.run(PYTHONPATH=str(tmp_path))
    assert (ran.code, ran.out) == (4, "")
    assert cure in ran.err
