"""Real git is the reference for paths, counts and line numbers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossjudge.text.diffs import (
    apply_hunks,
    diff_text,
    fits,
    new_lines,
    old_lines,
    parse_diff,
    shown_diff,
)
from crossjudge.text.encoding import split_lines
from tests.support.repos import Repo

NAMES = ["a.py", "plan b/run.py", "señal/pago.py", 'q"\t.txt', "b/b", "x and y ", "new\nline"]
LINES = ["", "x", "y", "- ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "a\fb", "a\u2028b", "cr\r", "\\ x"]
CONTENTS = st.builds(
    lambda lines, end: "\n".join(lines) + end,
    st.lists(st.sampled_from(LINES), max_size=25),
    st.sampled_from(["", "\n"]),
)
TREES = st.dictionaries(st.sampled_from(NAMES), CONTENTS, min_size=1)


def numstat(repo, patch):
    rows = repo.git("apply", "--numstat", "-z", "--allow-empty", stdin=patch).decode()
    return [
        (path, *(None if count == "-" else int(count) for count in counts))
        for *counts, path in (row.split("\t", 2) for row in rows.split("\0")[:-1])
    ]


def counted(text):
    return [(file.path, file.added, file.removed) for file in parse_diff(text)]


def write_tree(repo, files):
    for name in NAMES:
        (repo.path / name).unlink(missing_ok=True)
    for name, content in files.items():
        repo.write(name, content)
    repo.git("add", "-A")
    return repo.git("write-tree").decode().strip()


@settings(max_examples=40)
@given(before=TREES, after=TREES, context=st.sampled_from(["-U0", "-U1", "-U3"]))
def test_random_edits(tmp_path_factory, before, after, context):
    repo = Repo(tmp_path_factory.mktemp("repo"))
    patch = repo.git("diff", "-C", context, write_tree(repo, before), write_tree(repo, after))
    text = diff_text(patch)
    assert counted(text) == numstat(repo, patch)
    assert shown_diff(text) == text
    for file in parse_diff(text):
        old = split_lines(before.get(file.old_path or file.path, ""))
        new = split_lines(after.get(file.path, ""))
        assert apply_hunks(old, file) == new
        assert apply_hunks(new, file, reverse=True) == old
        assert fits(old, file, "old")
        assert fits(new, file, "new")
        assert old_lines(file).items() <= dict(enumerate(old, 1)).items()
        assert new_lines(file).items() <= dict(enumerate(new, 1)).items()


@pytest.fixture
def history(tmp_path):
    repo = Repo(tmp_path)
    repo.write("src/a.py", "one\n\ntwo\n")
    repo.write("memo.txt", "import os\n")
    repo.commit("Start")
    repo.write("src/a.py", "one\n\nthree\n")
    repo.write("logo.png", b"\x89PNG\0\1\2" * 40)
    (repo.path / "link").symlink_to("src/a.py")
    repo.commit("SECRET-MESSAGE\n\n- item\n+ item")
    repo.git("mv", "memo.txt", "hook.py")
    repo.write("src/a.py", "one\n\nfour\n").chmod(0o755)
    repo.commit("SECRET-MESSAGE")
    return repo


@pytest.mark.parametrize(
    "command",
    [
        "log -p -2",
        "log -p --stat --oneline -2",
        "show --binary HEAD^",
        "format-patch --stdout -2",
        "format-patch --stdout --no-signature --base=HEAD~2 -2",
        "format-patch --stdout --attach -2",
    ],
)
def test_history_is_read_as_git_reads_it_and_shown_without_messages(history, command):
    patch = history.git(*command.split())
    shown = shown_diff(diff_text(patch))
    assert counted(diff_text(patch)) == counted(shown) == numstat(history, patch)
    assert "SECRET-MESSAGE" not in shown
    assert "literal" not in shown


def test_colour_and_prefixes_change_nothing(history):
    plain = diff_text(history.git("diff", "HEAD~2"))
    assert diff_text(history.git("diff", "--color=always", "HEAD~2")) == plain
    assert counted(diff_text(history.git("diff", "--no-prefix", "HEAD~2"))) == counted(plain)


def test_kinds_of_change(history):
    files = parse_diff(diff_text(history.git("diff", "HEAD~2")))
    assert [(f.path, f.old_path, f.change, f.old_mode, f.new_mode) for f in files] == [
        ("hook.py", "memo.txt", "renamed", None, None),
        ("link", None, "added", None, "120000"),
        ("logo.png", None, "added", None, "100644"),
        ("src/a.py", None, "modified", "100644", "100755"),
    ]


def test_fits_allows_only_for_line_ends_and_masks():
    (file,) = parse_diff("--- a\n+++ a\n@@ -2 +2 @@\n-old\n+key = '[MASKED]'\n")
    assert fits(["", "old\r"], file, "old")
    assert fits(["", "key = 'abc'"], file, "new")
    assert not fits(["old"], file, "old")
    assert not fits(["", "other = 'abc'"], file, "new")
