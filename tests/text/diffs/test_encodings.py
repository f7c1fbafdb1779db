import random
from email.message import EmailMessage

import pytest

from crossjudge.state.errors import UsageError
from crossjudge.text.diffs import diff_text, is_binary_format, is_true_binary

PATCH = "diff --git a/x.py b/x.py\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a = 1\n+año = 2\n"
NOISE = b"\0" + random.Random(1).randbytes(2000)
CODE = b"run(first, second)\n" * 20


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_saved_patch_gives_the_same_text(codec, ending):
    assert diff_text(PATCH.replace("\n", ending).encode(codec)) == PATCH


@pytest.mark.parametrize("content", ["x\r", "a\rb", "a\0b", "x\0" * 3000, "\x1b[31mred"], ids=len)
def test_odd_content_survives(content):
    patch = PATCH.replace("a = 1", content)
    assert diff_text(patch.encode()) == patch
    assert diff_text(patch.replace("\n", "\r\n").encode()) == patch


def test_patches_joined_with_their_byte_order_marks():
    assert diff_text(PATCH.encode("utf-8-sig") * 2) == PATCH * 2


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
    ],
    ids=range(9),
)
def test_true_binaries_by_content(path, content, binary):
    assert is_true_binary(path, content) is binary
