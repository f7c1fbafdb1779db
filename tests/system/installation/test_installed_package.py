"""The package works away from the checkout. It borrows the tests' dependencies, to stay offline."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.cli import Ran
from tests.support.repos import Repo
from tests.support.reviews import finding, reviewer

OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")

pytestmark = pytest.mark.usefixtures("build_backend")


def run(*command, cwd=None) -> Ran:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        [*map(str, command)], cwd=cwd, env=environment, capture_output=True, timeout=300
    )
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())


def pip(python: Path | str, *arguments) -> None:
    ran = run(python, "-m", "pip", *arguments, *OFFLINE)
    assert ran.code == 0, ran.err


def environment_in(folder: Path) -> tuple[Path, Path]:
    """Gives its folders of programs and of packages."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    # The .pth files of a folder named here are not read, so the editable checkout stays out.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"]), Path(paths["purelib"])


def wheel(folder: Path) -> str:
    pip(sys.executable, "wheel", ROOT, "--wheel-dir", folder)
    return str(next(folder.glob("*.whl")))


def git_url(folder: Path) -> str:
    """A repository of the working tree, so that uncommitted work is what gets tested."""
    shutil.copytree(ROOT / "crossjudge", folder / "crossjudge")
    for name in (".gitignore", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    Repo(folder).commit()
    return f"git+{folder.as_uri()}"


def files_in(package: Path) -> set[Path]:
    files = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package) for path in files if "__pycache__" not in path.parts}


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.slow)])
def test_an_installed_copy_runs_the_demos_and_a_review(source, tmp_path, bench):
    programs, packages = environment_in(tmp_path / "venv")
    pip(programs / "python", "install", source(tmp_path / "source"))
    imported = run(programs / "python", "-c", "import crossjudge; print(crossjudge.__file__)")
    assert Path(imported.out.strip()).parent.samefile(packages / "crossjudge")
    assert files_in(packages / "crossjudge") == files_in(ROOT / "crossjudge")
    assert [path.parent.name for path in packages.glob("*/__init__.py")] == ["crossjudge"]

    demo = run(programs / "crossjudge", "demo", "--format", "json")
    assert (demo.code, demo.json["outcome"]) == (0, "blocked")

    for name in ("claim", "blindspot", "challenge", "audit") if source is wheel else ():
        other = run(programs / "crossjudge", "demo", name, "--format", "json")
        assert (other.code, other.json["protocol"], other.json["complete"]) == (0, name, True)

    bench.pair(reviewer([finding()]))
    arguments = bench.arguments("review", "--format", "json")
    review = run(programs / "crossjudge", *arguments, cwd=bench.repo.path)
    assert review.code == 1, review.err
    assert [each["status"] for each in review.json["findings"]] == ["confirmed"]
    assert bench.calls() == {"alpha": ["r1"], "beta": ["r1", "r2"]}
    bench.assert_sound(review)
