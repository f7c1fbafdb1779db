import random
from email.message import EmailMessage

import pytest

from crossjudge.state.errors import UsageError
from crossjudge.text.diffs import (
    diff_text,
    fits,
    is_binary_format,
    is_true_binary,
    new_lines,
    old_lines,
    parse_diff,
    read_patch,
    shown_diff,
    source_lines,
)
from crossjudge.text.encoding import UNMARKED

PATCH = "diff --git a/x.py b/x.py\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a = 1\n+año = 2\n"
NOISE = b"\0" + random.Random(1).randbytes(2000)
CODE = b"run(first, second)\n" * 20


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_saved_patch_gives_the_same_text(codec, ending):
    assert diff_text(PATCH.replace("\n", ending).encode(codec)) == PATCH


@pytest.mark.parametrize("content", ["x\r", "a\rb", "a\0b", "x\0" * 3000, "\x1b[31mred"], ids=len)
def test_odd_content_survives(content):
    patch = PATCH.replace("a = 1", content)
    assert diff_text(patch.encode()) == patch
    assert diff_text(patch.replace("\n", "\r\n").encode()) == patch


def test_patches_joined_with_their_byte_order_marks():
    assert diff_text(PATCH.encode("utf-8-sig") * 2) == PATCH * 2


def section(name: str, old: bytes, new: bytes) -> bytes:
    return b"--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-%s\n+%s\n" % (name.encode(), name.encode(), old, new)


@pytest.mark.parametrize("mark", [b"", "\ufeff".encode()])
def test_each_side_of_each_file_has_its_own_encoding(mark):
    utf8, windows = "“año”".encode(), "“año”".encode("cp1252")
    files = [("ñ.py", windows, utf8), ("b.py", utf8, utf8), ("c.py", utf8, windows)]
    patch = read_patch(mark + b"".join(section(*each) for each in files))
    assert patch.text.encode() == b"".join(section(name, utf8, utf8) for name, *_ in files)
    assert patch.encodings("it") == {"ñ.py": "Windows-1252", "c.py": "Windows-1252"}


def test_no_bytes_in_a_line_hide_or_move_the_code_beside_them():
    chance = random.Random(2)
    starts = [b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"\xff\xfe\0\0"]
    for _ in range(300):
        junk = chance.choice(starts) + chance.randbytes(chance.randrange(6)).replace(b"\n", b"")
        data = section("a.sh", junk + b" old()", junk + b" new()") + PATCH.encode()
        first, second = parse_diff(shown_diff(diff_text(data)))
        assert old_lines(first)[1].endswith(" old()")
        assert new_lines(first)[1].endswith(" new()")
        assert new_lines(second) == {1: "año = 2"}


def test_a_diff_fits_its_file_although_another_line_has_another_encoding():
    line = "# 料金".encode("shift_jis")
    [file] = parse_diff(diff_text(section("a.py", b"#", line)))
    assert fits(source_lines(line + "\n# 。\n".encode("shift_jis")), file, "new")
    assert not fits(source_lines("# 料理\n".encode("shift_jis")), file, "new")


@pytest.mark.parametrize(
    "data",
    [
        PATCH.encode("utf-16-le"),
        PATCH.encode("utf-32-be"),
        PATCH.encode("utf-16")[:-1],
        PATCH.encode() + PATCH.encode("utf-16"),
        PATCH.encode("utf-16") + PATCH.replace("año", "an").encode(),
    ],
    ids=["utf-16", "utf-32", "cut short", "appended", "appended to"],
)
def test_a_patch_with_unmarked_utf_16_is_refused_by_name(data):
    with pytest.raises(UsageError, match=r"no byte order mark.*UTF-8"):
        read_patch(data)


def test_a_file_of_unmarked_utf_16_counts_as_unread():
    patch = read_patch(section("wide.py", b"", "x = 1".encode("utf-16-le")) + PATCH.encode())
    assert patch.encodings("it") == {"wide.py": UNMARKED}
    shown = parse_diff(shown_diff(patch.text))
    assert [(file.path, file.binary) for file in shown] == [("wide.py", True), ("x.py", False)]


def mail(encoding):
    message = EmailMessage()
    message["Subject"] = "[PATCH] Change"
    message.set_content(PATCH, cte=encoding)
    return message


@pytest.mark.parametrize("encoding", ["quoted-printable", "base64"])
def test_each_encoded_mail_of_a_series_is_decoded(encoding):
    one = b"From 1a2b Mon Sep 17 00:00:00 2001\n" + mail(encoding).as_bytes()
    assert diff_text(one * 2).count(PATCH) == 2


def test_a_cut_base64_mail_is_refused():
    with pytest.raises(UsageError, match="damaged"):
        diff_text(mail("base64").as_bytes()[:-7])


def test_binary_formats_by_name():
    assert all(map(is_binary_format, ["a/logo.PNG", "x.tar.gz", "font.woff2", "fw.bin"]))
    assert not any(map(is_binary_format, ["x.py", "icon.svg", "bin", "x.png/a", "x.png.sh"]))


@pytest.mark.parametrize(
    ("path", "content", "binary"),
    [
        ("logo.png", b"\x89PNG\r\n\x1a\n" + NOISE, True),
        ("program", NOISE, True),
        ("zeros", bytes(100), True),
        ("logo.png", b"\x89PNG\r\n\x1a\n\0" + CODE, False),
        ("logo.png", b"\x89PNG\r\n\x1a\n\0\nrun(first)\n", False),
        ("app.js", b"/*" + NOISE + b"*/" + CODE, False),
        ("run", b"#!/bin/sh\nexit\n" + NOISE, False),
        ("run", CODE + bytes(5000), False),
        ("notes", CODE.decode().encode("utf-16"), False),
        ("notes", "It\u2019s a note.\n".encode("utf-16-le"), False),
    ],
    ids=range(10),
)
def test_true_binaries_by_content(path, content, binary):
    assert is_true_binary(path, content) is binary
