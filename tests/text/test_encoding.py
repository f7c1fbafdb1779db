"""Bytes as people save them."""

import random

import pytest

from crossjudge.state.errors import UsageError
from crossjudge.text.encoding import decode

NOTE = "“Año” costs €5.\n"
PIECES = [
    *"ab \n\r\0\x1b\x85(é€Ã©\u2019日😀\u200b",
    "# coding: latin-1\n",
    "charset=cp1252 ",
    "+/v8",
]


def test_valid_utf_8_always_comes_out_as_it_is():
    chance = random.Random(1)
    for _ in range(3000):
        text = "".join(chance.choices(PIECES, k=chance.choice([0, 1, 2, 5, 30, 3000])))
        assert decode(text.encode()) == (text, "UTF-8", False)


@pytest.mark.parametrize("copies", [1, 700_000], ids=["short", "over 10 MB"])
@pytest.mark.parametrize(
    ("codec", "mark", "name"),
    [
        ("utf-8", "\ufeff", "UTF-8"),
        ("utf-16-le", "\ufeff", "UTF-16"),
        ("utf-16-be", "\ufeff", "UTF-16"),
        ("utf-32-le", "\ufeff", "UTF-32"),
        ("utf-32-be", "\ufeff", "UTF-32"),
        ("cp1252", "", "Windows-1252"),
    ],
)
def test_each_encoding_is_read_and_named(codec, mark, name, copies):
    text = NOTE * copies
    is_same = decode((mark + text).encode(codec)) == (text, name, bool(mark))
    assert is_same
    assert decode(mark.encode(codec)).text == ""


def test_any_bytes_are_read_and_keep_their_ascii():
    chance = random.Random(1)
    for _ in range(1000):
        data = chance.randbytes(chance.randrange(12))
        text = decode(data, bytewise=True).text
        assert text.encode("ascii", "ignore") == bytes(byte for byte in data if byte < 128)


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_document_with_no_mark_is_refused_by_name(codec):
    with pytest.raises(UsageError, match=r"a\.md is UTF-16 .* no byte order mark.* as UTF-8"):
        decode(NOTE.encode(codec)).document("a.md")


def test_a_stray_nul_is_no_reason_to_refuse():
    assert decode(b"3 passed\0\0\r\nall done\r").document("log") == "3 passed\0\0\nall done\n"
