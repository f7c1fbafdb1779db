"""What requests to any server share."""

import asyncio
import gzip
import time
from email.utils import formatdate

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tenacity import Retrying

from crossjudge.providers.http import (
    TooLargeError,
    TransientError,
    aread_body,
    read_body,
    retry_after,
    retry_policy,
)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("1.5", 1.5),
        ("1, 2592000", 1),
        ("-3", 0),
        (formatdate(0, usegmt=True), 0),
        *((value, None) for value in (None, "", "soon", "nan", "inf", "9" * 400)),
    ],
)
def test_a_wait_is_read_in_each_form(value, seconds):
    assert retry_after(value) == seconds


def test_a_date_is_a_wait_from_now():
    assert 500 < retry_after(formatdate(time.time() + 600, usegmt=True)) <= 600


@settings(derandomize=True, max_examples=200)
@given(
    st.text() | st.from_regex(r"Mon, \d{1,3} Jan \d{1,30} \d\d:\d\d(:\d+)? [+-]\d+", fullmatch=True)
)
def test_any_header_is_a_wait_or_none(value):
    assert 0 <= (retry_after(value) or 0) < float("inf")


@pytest.mark.parametrize("read", [read_body, lambda *given: asyncio.run(aread_body(*given))])
@pytest.mark.parametrize(
    ("encoding", "pack"), [("", bytes), ("utf-8", bytes), ("gzip", gzip.compress)]
)
def test_a_body_is_held_to_its_limit_however_it_is_packed(read, encoding, pack):
    def response(size):
        stream = httpx.ByteStream(pack(bytes(size)))
        return httpx.Response(200, headers={"content-encoding": encoding}, stream=stream)

    assert read(response(5000), 5000) == bytes(5000)
    with pytest.raises(TooLargeError):
        read(response(5001), 5000)


@pytest.mark.parametrize(
    ("asked", "longest", "waits"),
    [(None, 9, [1, 2]), (5, 9, [5, 5, 5]), (None, 1, [1]), (10, 9, [])],
)
def test_tries_end_at_their_number_or_when_time_runs_out(asked, longest, waits):
    def attempt():
        raise TransientError(LookupError(len(slept)), asked)

    slept = []
    with pytest.raises(LookupError) as raised:
        Retrying(slept.append, **retry_policy(1, 3, 4, lambda wait: wait <= longest))(attempt)
    assert (slept, raised.value.args) == (waits, (len(waits),))
