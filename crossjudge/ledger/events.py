"""An event, and the hash that binds it to the one before."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any, Literal

import rfc8785

from crossjudge.state.base import Json
from crossjudge.state.errors import DamagedLogError

GENESIS = "0" * 64
RUN_ID = re.compile(r"[0-9a-z][0-9a-z_-]{0,63}")

EventType = Literal[
    "run_started",
    "pass_started",
    "node_started",
    "node_finished",
    "effect_requested",
    "effect_succeeded",
    "effect_failed",
    "sealed",
]


def digest(value: Any) -> str:
    """The SHA-256 of a value's RFC 8785 form."""
    return hashlib.sha256(rfc8785.dumps(value)).hexdigest()


@dataclass(frozen=True)
class Event:
    run: str
    seq: int
    time: str
    type: EventType
    step: str
    data: Json
    prev: str
    hash: str

    @classmethod
    def after(
        cls, last: "Event | None", run: str, type: EventType, step: str, data: Json
    ) -> "Event":
        time = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        seq, prev = (last.seq + 1, last.hash) if last else (0, GENESIS)
        event = cls(run, seq, time, type, step, data, prev, hash="")
        return replace(event, hash=event.true_hash())

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Event":
        """Checks the shape of an event that comes from a store or a file."""
        if record.keys() != _SHAPE.keys():
            raise DamagedLogError(f"An event must have exactly the keys {', '.join(_SHAPE)}.")
        for key, kind in _SHAPE.items():
            if type(record[key]) is not kind:
                raise DamagedLogError(f"An event's '{key}' has the wrong type.")
        return cls(**record)

    def to_json(self) -> Json:
        return {key: getattr(self, key) for key in _SHAPE}

    def true_hash(self) -> str:
        record = self.to_json()
        del record["hash"]
        return digest(record)


_SHAPE = {field.name: {"seq": int, "data": dict}.get(field.name, str) for field in fields(Event)}


def parse_json(text: str | bytes) -> Any:
    """Reads the log's JSON, refusing whatever two readers could take differently."""
    try:
        return json.loads(
            text, object_pairs_hook=_unique, parse_float=_no_float, parse_constant=_no_float
        )
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedLogError(f"The record is not valid JSON ({error}).") from None


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    record = dict(pairs)
    if len(record) != len(pairs):
        raise ValueError("a key is repeated")
    return record


def _no_float(text: str) -> None:
    raise ValueError(f"{text} is not an integer")
