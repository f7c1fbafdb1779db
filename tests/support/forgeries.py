"""Rewriting an export as someone who knows the format would."""

import hashlib
import json
from contextlib import contextmanager
from pathlib import Path

import rfc8785

import crossjudge


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Forgery:
    """An export with its blobs inlined, written back with every hash made right."""

    class Text(str):
        pass

    def __init__(self, lines):
        records = [json.loads(line) for line in lines]
        texts = {each["blob"]: self.Text(each["text"]) for each in records if "blob" in each}
        self.events = [self._inlined(each, texts) for each in records if "blob" not in each]

    def _inlined(self, value, texts):
        if isinstance(value, dict):
            if "$blob" in value:
                return texts[value["$blob"]]
            return {key: self._inlined(item, texts) for key, item in value.items()}
        return [self._inlined(item, texts) for item in value] if isinstance(value, list) else value

    def _packed(self, value, blobs):
        if isinstance(value, self.Text):
            blobs.setdefault(name := sha256(value.encode()), value)
            return {"$blob": name}
        if isinstance(value, dict):
            return {key: self._packed(value[key], blobs) for key in sorted(value)}
        return [self._packed(item, blobs) for item in value] if isinstance(value, list) else value

    def data(self, type, step="", kind=None):
        matches = (e["data"] for e in self.events if (e["type"], e["step"]) == (type, step))
        return next(data for data in matches if data.get("kind") == kind)

    def as_older(self):
        """As if other code had made it, so that no difference from today's steps counts."""
        for event in self.events:
            for key in ("source_digest", "edges", "concluded"):
                event["data"].pop(key, None)
        return self

    def rehashed(self):
        """Gives each effect the hash of the request that it has now."""
        hashes = {}
        for event in (each for each in self.events if each["type"].startswith("effect_")):
            data = event["data"]
            key = event["step"], data["request_hash"]
            if "request" in data:
                packed = {"kind": data["kind"], "request": self._packed(data["request"], {})}
                hashes[key] = sha256(rfc8785.dumps(packed))
            data["request_hash"] = hashes[key]
        return self

    def drop(self, step):
        self.events = [event for event in self.events if event["step"] != step]

    @contextmanager
    def report(self):
        """The last report, to edit. The seal's small fields are made to agree with it."""
        seal = self.events[-1]["data"]
        yield (report := json.loads(seal["report"]))
        seal |= {name: report[name] for name in ("outcome", "complete")}
        seal |= {"findings": len(report["findings"]), "report": self.Text(json.dumps(report))}

    def lines(self):
        blobs, prev, lines = {}, "0" * 64, []
        for seq, event in enumerate(self.events):
            record = self._packed(event, blobs) | {"seq": seq, "prev": prev}
            del record["hash"]
            prev = sha256(rfc8785.dumps(record))
            lines.append(json.dumps(record | {"hash": prev}))
        return lines + [json.dumps({"blob": name, "text": text}) for name, text in blobs.items()]


def verify(lines, head=None):
    Path("run.jsonl").write_text("\n".join(lines))
    result = crossjudge.verify("run.jsonl", head=head)
    return result.exit_code, {check.name: check.status for check in result.checks}
