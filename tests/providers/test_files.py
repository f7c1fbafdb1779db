"""Walking a folder."""

from pathlib import Path

import pytest

from crossjudge.providers.files import walk
from crossjudge.state.errors import UsageError


@pytest.fixture
def root():
    for name in ("z.txt", "a/b/c.txt", "a/d.txt", "skipped/e.txt"):
        Path("root", name).parent.mkdir(parents=True, exist_ok=True)
        Path("root", name).touch()
    Path("outside").mkdir()
    Path("outside/f.txt").touch()
    Path("root/loop").symlink_to(".")
    Path("root/out").symlink_to("../outside")
    return Path("root")


def test_files_come_once_and_in_order(root):
    found = walk(root, lambda path, _: path.name != "skipped")
    names = [path.relative_to(root).as_posix() for path in found]
    assert names == ["a/b/c.txt", "a/d.txt", "loop", "out", "z.txt"]


def test_a_folder_that_cannot_be_listed_is_never_passed_over_in_silence():
    gone, noted = Path("gone"), []
    with pytest.raises(UsageError, match="gone cannot be read"):
        list(walk(gone, lambda *_: True))
    assert not list(walk(gone, lambda *_: True, on_error=lambda path, _: noted.append(path)))
    assert noted == [gone]
