"""Which change is captured."""

import os
import shutil

import pytest

from crossjudge.providers.git.changes import capture
from crossjudge.providers.git.repository import find_root, is_tracked
from crossjudge.state.errors import UsageError
from crossjudge.text.diffs import diff_text, parse_diff
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    """A branch with one commit, after which main has moved on."""
    repo = Repo(tmp_path / "repo")
    repo.write("src/a.py", "one\n")
    repo.write(".gitignore", "*.log\n")
    repo.start = repo.commit()
    repo.write("later.py", "main moved\n")
    repo.commit()
    repo.git("checkout", "-qb", "topic", repo.start)
    repo.write("committed.py", "two\n")
    repo.tip = repo.commit()
    return repo


def paths(captured):
    return [file.path for file in parse_diff(diff_text(captured.data))]


def make_edits(repo):
    repo.write("staged.py", "three\n")
    repo.git("add", "staged.py")
    repo.write("src/a.py", "edited\n")
    for name in ("new.py", "ignored.log", ".crossjudge/ledger.db"):
        repo.write(name, "four\n")


def test_the_default_is_everything_since_the_merge_base(repo):
    make_edits(repo)
    captured = capture(repo.path)
    assert paths(captured) == ["committed.py", "new.py", "src/a.py", "staged.py"]
    assert (captured.source.base, captured.source.head) == (repo.start, repo.tip)
    assert captured.source.description.endswith(f"merge base with main ({repo.start[:7]})")
    assert (captured.checkout.commit, captured.checkout.apply_diff) == (repo.start, True)


@pytest.mark.parametrize(
    ("options", "command", "unstaged"),
    [
        ({"base": "main"}, "--merge-base main", ()),
        ({"staged": True}, "--cached", ("new.py", "src/a.py")),
        ({"staged": True, "base": "main"}, "--cached --merge-base main", ("new.py", "src/a.py")),
        ({"base": "main", "head": "topic"}, "main...topic", ()),
    ],
)
def test_each_source_equals_git_diff(repo, options, command, unstaged):
    make_edits(repo)
    captured = capture(repo.path, **options)
    repo.git("add", "-N", "new.py")
    assert captured.data == repo.git("diff", *command.split())
    assert captured.unstaged == unstaged


def test_nothing_is_written(repo):
    make_edits(repo)
    repo.git("config", "core.splitIndex", "true")
    repo.git("update-index", "--split-index")
    repo.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch hooked\n").chmod(0o755)

    def contents():
        return {file: file.is_file() and file.read_bytes() for file in repo.path.rglob("*")}

    before = contents()
    assert "new.py" in paths(capture(repo.path))
    assert paths(capture(repo.path, staged=True)) == ["staged.py"]
    assert contents() == before


def test_a_hook_s_own_index_is_used(repo, monkeypatch):
    shutil.copy(repo.path / ".git/index", repo.path / ".git/next-index")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    make_edits(repo)
    assert paths(capture(repo.path, staged=True)) == ["staged.py"]
    monkeypatch.delenv("GIT_INDEX_FILE")
    assert capture(repo.path, staged=True).data == b""


def test_files_folders_and_links_that_swap_places(repo):
    shutil.rmtree(repo.path / "src")
    (repo.path / "src").symlink_to("..")
    (repo.path / "committed.py").unlink()
    repo.write("committed.py/inner", "x\n")
    repo.write("promised.py", "y\n")
    repo.git("add", "-N", "promised.py")
    captured = capture(repo.path)
    repo.git("add", "-A")
    assert captured.data == repo.git("diff", "--cached", repo.start)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_before_and_after_the_first_commit(tmp_path, object_format):
    repo = Repo(tmp_path / 'odd: "ñ', f"--object-format={object_format}")
    assert capture(repo.path).data == b""
    repo.write("a.py", "one\n")
    assert paths(capture(repo.path)) == ["a.py"]
    assert capture(repo.path).checkout.commit is None
    assert not is_tracked(repo.path, repo.path / "a.py")
    repo.commit()
    repo.write("a.py", "two\n")
    assert capture(repo.path).data == repo.git("diff")


def test_an_unknown_default_branch_is_not_an_empty_diff(repo):
    repo.git("branch", "-m", "main", "production")
    with pytest.raises(UsageError, match="--base"):
        capture(repo.path)
    repo.git("update-ref", "refs/remotes/origin/production", "production")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/production")
    assert "origin/production" in capture(repo.path).source.description


def test_a_lone_branch_is_compared_with_head(repo):
    repo.git("branch", "-D", "main")
    repo.write("new.txt", "new\n")
    assert "against HEAD" in capture(repo.path).source.description


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", "", "main..topic", "HEAD:src", "a\0b"])
def test_bad_refs(repo, ref):
    for options in ({"base": ref}, {"base": "main", "head": ref}):
        with pytest.raises(UsageError):
            capture(repo.path, **options)


def test_a_shallow_clone_names_its_cure(repo, tmp_path):
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.path.as_uri(), "../clone")
    with pytest.raises(UsageError, match="--unshallow"):
        capture(tmp_path / "clone", base="origin/main")


def test_a_partial_clone_names_its_cure(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-qn", "--filter=blob:none", repo.path.as_uri(), "../clone")
    with pytest.raises(UsageError, match="partial clone"):
        capture(tmp_path / "clone", base="origin/main", head="HEAD")


@pytest.mark.parametrize("staged", [False, True])
def test_conflicts_are_refused(repo, staged):
    repo.write("later.py", "topic moved\n")
    repo.commit()
    with pytest.raises(RuntimeError):
        repo.git("merge", "main")
    with pytest.raises(UsageError, match=r"later\.py has unresolved conflicts"):
        capture(repo.path, staged=staged)


def test_a_linked_sparse_worktree(repo, tmp_path):
    repo.git("worktree", "add", "-q", "../linked", "-b", "other")
    repo.git("-C", "../linked", "sparse-checkout", "set", "--cone", "--sparse-index", "docs")
    repo.write("../linked/new.py", "x\n")
    assert not (tmp_path / "linked/src").exists()
    assert paths(capture(tmp_path / "linked")) == ["committed.py", "new.py"]


def test_a_nested_repository_is_named_as_left_out(repo):
    Repo(repo.path / "vendor").write("x.py", "x\n")
    assert capture(repo.path).nested == ("vendor/",)


def test_find_root(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert find_root(repo.path / "src/a.py") == repo.path
    assert find_root(tmp_path) is None
    repo.write(".git/config", "[broken")
    with pytest.raises(UsageError, match="bad config"):
        find_root(repo.path)
    monkeypatch.setenv("PATH", os.devnull + "-nothing")
    assert find_root(repo.path) is None


def test_is_tracked(repo, tmp_path):
    make_edits(repo)
    repo.git("rm", "-q", "--cached", "committed.py")
    names = ["src", "SRC/a.py", "staged.py", "committed.py", "new.py", "*.py", "sr", "../elsewhere"]
    assert [name for name in names if is_tracked(repo.path, repo.path / name)] == names[:4]
    (tmp_path / "alias").symlink_to(repo.path)
    assert is_tracked(repo.path, tmp_path / "alias/src/a.py")
