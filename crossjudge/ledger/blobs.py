"""Moving text out of events and back, so that any value can be hashed and is stored once."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

MAX_BLOB_BYTES = 256 * 2**20
_LONGEST_INLINE = 256
_LARGEST_SAFE_INTEGER = 2**53 - 1


class Raw(str):
    """Outside text, which is a blob however short it is."""

    __slots__ = ()


def name_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


def pack(value: Any, blobs: dict[str, bytes]) -> Any:
    """The value as an event holds it. Text that moves out is added to `blobs`."""
    if isinstance(value, str):
        is_short = len(value) <= _LONGEST_INLINE and not isinstance(value, Raw)
        if is_short and value.replace("\n", "").isprintable():
            return value
        body = value.encode(errors="replace")
        blobs[name := name_of(body)] = body
        return {"$blob": name}
    if isinstance(value, dict):
        return {key: pack(item, blobs) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [pack(item, blobs) for item in value]
    if value is None or (isinstance(value, int) and abs(value) <= _LARGEST_SAFE_INTEGER):
        return value
    return str(value)


def unpack(value: Any, read: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        if _is_reference(value):
            return read(value["$blob"])
        return {key: unpack(item, read) for key, item in value.items()}
    if isinstance(value, list):
        return [unpack(item, read) for item in value]
    return value


def references(value: Any) -> Iterator[str]:
    """The blobs that a packed value names, in the order of its canonical form."""
    if isinstance(value, dict):
        if _is_reference(value):
            yield value["$blob"]
        else:
            for key in sorted(value):
                yield from references(value[key])
    elif isinstance(value, list):
        for item in value:
            yield from references(item)


def _is_reference(value: dict[str, Any]) -> bool:
    return len(value) == 1 and isinstance(value.get("$blob"), str)
