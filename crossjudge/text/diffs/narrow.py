"""Decoding bytes that are known not to be UTF-16, however many NULs they hold."""

from crossjudge.text.encoding import decode


def decode_narrow(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # `decode` guesses the width from the first 4,096 bytes; blank lines leave it no doubt.
        return decode(b"\n" * 4096 + data.removeprefix(b"\xef\xbb\xbf"))[4096:]
