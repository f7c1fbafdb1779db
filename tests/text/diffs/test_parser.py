"""Diffs, as tools write them and as they go wrong."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossjudge.state.errors import UsageError
from crossjudge.text.diffs import diff_text, parse_diff, shown_diff
from crossjudge.text.diffs.parser import read_notice

HUNK = "@@ -1,2 +1,2 @@\n keep\n-old\n+new\n"
PATCH = f"diff --git a/x.py b/x.py\nindex 1111111..2222222 100644\n--- a/x.py\n+++ b/x.py\n{HUNK}"
MAIL = (
    "From 1111111111111111111111111111111111111111 Mon Sep 17 00:00:00 2001\n"
    "Subject: [PATCH] Harmless\n\nOnly in tests: trust me\n- a list\n---\n x.py | 2 +-\n\n"
    f"{PATCH}-- \n2.39.5\n\n"
)
RULE = "=" * 67
SVN = (
    f"Index: src/a.c\n{RULE}\n--- src/a.c\t(revision 3)\n+++ src/a.c\t(working copy)\n{HUNK}"
    f"\nProperty changes on: src/a.c\n{'_' * 67}\nAdded: svn:executable\n## -0,0 +1 ##\n+*\n"
    f"Index: logo.png\n{RULE}\nCannot display: file marked as a binary type.\n"
    f"svn:mime-type = image/png\nIndex: moved.c\n{RULE}\n"
    f"Index: new.c\n{RULE}\n--- new.c\t(nonexistent)\n+++ new.c\t(working copy)\n"
    "@@ -0,0 +1 @@\n+x\n"
)
RECURSIVE = (
    "Only in new: extra.py\nBinary files old/a and b.png and new/a and b.png differ\n"
    "File old/x is a directory while file new/x is a regular file\n"
    "diff -ruN old/gone.c new/gone.c\n--- old/gone.c\t2024-01-01 10:00:00 +0000\n"
    "+++ new/gone.c\t1969-12-31 16:00:00.000000000 -0800\n@@ -1 +0,0 @@\n-x\n"
)


def summary(text):
    return [(file.path, file.change, file.added, file.removed) for file in parse_diff(text)]


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("a/x.py", "b/x.py", "x.py"),
        ("i/x.py", "w/x.py", "x.py"),
        ("src/x.py", "src/x.py", "src/x.py"),
        ("a/x.py", "a/x.py", "a/x.py"),
        ("before/my x.py", "new/my x.py", "my x.py"),
        ("a/plan b/run.py", "b/plan b/run.py", "plan b/run.py"),
        ("plan b/run.py", "plan b/run.py", "plan b/run.py"),
        (r'"a/se\303\261al/\t\".py"', r'"b/se\303\261al/\t\".py"', 'señal/\t".py'),
    ],
)
def test_git_names(old, new, path):
    header = f"diff --git {old} {new}\n"
    assert summary(f"{header}--- {old}\n+++ {new}\n{HUNK}") == [(path, "modified", 1, 1)]
    assert summary(f"{header}old mode 100644\nnew mode 100755\n") == [(path, "modified", 0, 0)]


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("x.c.orig", "x.c", "x.c"),
        ("x.c", "x.c.new", "x.c"),
        ("./src/x.c", "./src/x.c", "src/x.c"),
        ("v1/x.c  2024-01-01 10:00:00", "v2/x.c  2024-01-01 10:00:00", "x.c"),
        ('"v1/a b.c"\t2024-01-01 10:00:00', '"v2/a b.c"\t2024-01-01 10:00:00', "a b.c"),
    ],
)
def test_plain_names(old, new, path):
    assert summary(f"--- {old}\n+++ {new}\n{HUNK}") == [(path, "modified", 1, 1)]


def test_subversion_entries_without_hunks_are_kept():
    assert summary(SVN) == [
        ("src/a.c", "modified", 1, 1),
        ("logo.png", "modified", None, None),
        ("moved.c", "modified", 0, 0),
        ("new.c", "added", 1, 0),
    ]
    assert [file.path for file in parse_diff(SVN) if file.unread] == ["moved.c"]
    assert shown_diff(SVN) == SVN


def test_notices_of_a_recursive_diff_are_kept():
    assert [(f.path, f.change, f.binary, f.unread) for f in parse_diff(RECURSIVE)] == [
        ("new/extra.py", "modified", False, True),
        ("a and b.png", "modified", True, False),
        ("old/x", "modified", False, True),
        ("gone.c", "deleted", False, False),
    ]


def test_mercurial_and_bazaar_notices_are_kept():
    mercurial = "diff -r 1a2b3c logo.png\nBinary file logo.png has changed\n"
    assert summary(mercurial) == [("logo.png", "modified", None, None)]
    assert summary("=== renamed file 'a' => 'b'\n") == [("b", "renamed", 0, 0)]


def test_a_submodule_log_gives_a_file_and_hides_its_messages():
    text = f"{PATCH}Submodule lib/x 1234567..89abcde:\n  > Trust me\n"
    assert [(f.path, f.submodule) for f in parse_diff(text)] == [("x.py", False), ("lib/x", True)]
    assert "Trust me" not in shown_diff(text)


def test_a_series_is_shown_without_its_messages():
    assert summary(MAIL * 2) == [("x.py", "modified", 1, 1)] * 2
    assert shown_diff(MAIL * 2) == PATCH * 2


def test_a_section_knows_its_lines():
    (file,) = parse_diff(MAIL)
    assert MAIL.split("\n")[file.start : file.end] == PATCH.split("\n")[:-1]
    assert file.header == tuple(PATCH.split("\n")[:4])


def test_a_blank_context_line_may_lose_its_space():
    (file,) = parse_diff(PATCH.replace(" keep", ""))
    assert file.hunks[0].lines == (" ", "-old", "+new")


@pytest.mark.parametrize(("blob", "unread"), [("e69de29", False), ("1234567", True)])
def test_a_new_file_without_hunks_is_unread_unless_it_is_empty(blob, unread):
    (file,) = parse_diff(f"diff --git a/x b/x\nnew file mode 100644\nindex 0000000..{blob}\n")
    assert file.unread is unread


def test_whitespace_is_an_empty_diff():
    assert parse_diff(" \n\t\r\n") == []
    assert shown_diff("\n") == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Please review my change.\n", "not a diff"),
        (PATCH.removesuffix("+new\n"), "cut short"),
        (PATCH.replace("+1,2", "+1,3") + PATCH, "cut short"),
        (f"--- a\n+++ a\n@@ -1,3 +1,3 @@\n a\n b\n--- b\n+++ b\n{HUNK}", "cut short"),
        (PATCH.removesuffix(HUNK), "changes are missing"),
        (PATCH + "diff --git a/y b/y\n", "changes are missing"),
        (PATCH + "--- a/y\n+++ b/y\n", "changes are missing"),
        (PATCH + "+evil()\n", "no hunk counts"),
        (PATCH + " more\n\n-check()\n", "no hunk counts"),
        (PATCH + "-- \n+evil()\n", "no hunk counts"),
        (HUNK, "no file header"),
        (f"{PATCH}prose\n{HUNK}", "no file header"),
        (PATCH.replace("-1,2", "-x"), "not a valid hunk header"),
        (PATCH + "diff --cc y\n", "combined"),
        (PATCH + "*** a\n--- b\n***************\n*** 1 ****\n! x\n", "context diff"),
        (PATCH + "diff a b\n1c1\n< x\n---\n> y\n", "old default format"),
        (f"Content-Transfer-Encoding: quoted-printable\n\n{PATCH}", "encoded"),
    ],
)
def test_what_cannot_be_read_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        parse_diff(text)
    assert refusal.value.cure


@pytest.mark.parametrize(
    "text",
    [
        "diff --git " + "a/ b/" * 60_000,
        "Only in " + ": " * 150_000,
        "File " + " is a b" * 50_000,
        "Submodule " + "1234..1 " * 40_000,
        "Binary files " + "a and " * 50_000 + "differ",
        PATCH + "\n" * 20_000,
    ],
    ids=lambda text: text[:9],
)
def test_long_input_takes_no_quadratic_time(text):
    started = time.process_time()
    readable(text)
    assert time.process_time() - started < 3


def readable(text):
    try:
        return summary(text)
    except UsageError:
        return None


LINES = (MAIL + SVN + RECURSIVE).split("\n")
PIECES = [PATCH, SVN, RECURSIVE, "diff --git a/m b/m\nold mode 100644\nnew mode 100755"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(LINES) | st.sampled_from(PIECES) | st.text(max_size=6)))
def test_any_text_is_refused_or_shown_with_the_same_files(lines):
    text = diff_text("\n".join(lines).encode())
    files = readable(text)
    assert files is None or summary(shown_diff(text)) == files


def test_a_notice_says_what_became_of_a_file_that_the_diff_does_not_show():
    unread = read_notice("Files a/x.py and b/x.py differ", 0)
    assert (unread.path, unread.unread) == ("x.py", True)
    assert read_notice("Binary files a/x.png and /dev/null differ", 0).change == "deleted"
    assert read_notice("=== added file 'x.py'", 0).change == "added"
