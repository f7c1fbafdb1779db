import json
from pathlib import Path

import pytest

from crossjudge.doccheck.numbers.trace import trace


@pytest.fixture
def traced():
    """Traces a text against one JSON object, or against files given as keywords: `runs_csv`."""

    def run(text, data=None, *, name="report.md", **files):
        if data is not None or not files:
            files["results_json"] = json.dumps(data or {"unrelated": 987654.321})
        paths = [Path(".".join(key.rsplit("_", 1))) for key in files]
        for path, content in zip(paths, files.values(), strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        Path(name).write_bytes(text.encode())
        return trace(name, paths)

    return run
