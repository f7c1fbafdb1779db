"""A run as JSON Lines that stand alone."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from crossjudge.ledger.blobs import MAX_BLOB_BYTES
from crossjudge.ledger.events import Event, parse_json
from crossjudge.ledger.log import RunLog
from crossjudge.state.errors import DamagedLogError


def export_lines(log: RunLog) -> Iterator[str]:
    """Copies what is stored without judging it, so that a damaged run can be examined."""
    for event in log.events:
        yield _line(event.to_json())
    for name in log.blob_names():
        if (body := log.fetch(name)) is None:
            continue
        try:
            yield _line({"blob": name, "text": body.decode()})
        except UnicodeDecodeError:
            yield _line({"blob": name, "base64": base64.b64encode(body).decode()})


@dataclass(frozen=True)
class Export:
    log: RunLog
    # What each line holds: None for an event, else the blob's name.
    layout: list[str | None]

    def layout_problem(self) -> str | None:
        """No hash covers a stray line or the order of blobs, so the format fixes both."""
        used = self.log.blob_names()
        if self.layout == [None] * len(self.log.events) + used:
            return None
        if stray := sorted({name for name in self.layout if name} - set(used)):
            return f"No event refers to blob {stray[0][:12]}."
        return "The lines are not the events, then each blob once in order of first use."


def read_export(text: str) -> Export:
    events: list[Event] = []
    blobs: dict[str, bytes] = {}
    layout: list[str | None] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = parse_json(line)
            if isinstance(record, dict) and "blob" not in record:
                events.append(Event.from_json(record))
                layout.append(None)
            else:
                name, body = _blob(record)
                # A ledger would take it, and never give it back.
                if len(body) > MAX_BLOB_BYTES:
                    raise DamagedLogError(f"The blob is larger than {MAX_BLOB_BYTES >> 20} MiB.")
                if blobs.setdefault(name, body) != body:
                    raise DamagedLogError("Two blobs share a name.")
                layout.append(name)
        except DamagedLogError as error:
            raise DamagedLogError(f"Line {number}: {error.cause}") from None
    return Export(RunLog(events, blobs.get), layout)


def _blob(record: Any) -> tuple[str, bytes]:
    try:
        match record:
            case {"blob": str(name), "text": str(text)} if len(record) == 2:
                return name, text.encode()
            case {"blob": str(name), "base64": str(encoded)} if len(record) == 2:
                return name, base64.b64decode(encoded, validate=True)
    except ValueError:
        pass
    raise DamagedLogError("This is neither an event nor a blob.")


def _line(record: dict[str, Any]) -> str:
    # ASCII only, so that no editor or line splitter can change a blob.
    return json.dumps(record, separators=(",", ":")) + "\n"
