"""Files of an exact size, count or depth."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from crossjudge.ledger.blobs import name_of, references
from crossjudge.ledger.events import Event
from tests.support.cli import crossjudge

SENTENCE = "The new index made the nightly import faster, and recall was 83.8% on the test set.\n"
PROSE = "The worker reads each message from the queue and writes one row for it.\n"


def filled(size: int, piece: str, head: str = "", tail: str = "", pad: str = " ") -> str:
    count, rest = divmod(size - len(head) - len(tail), len(piece))
    return head + piece * count + pad * rest + tail


def nested(depth: int, opening: str = "[", closing: str = "]", core: str = "0.838") -> str:
    return opening * depth + core + closing * depth


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(number) + "\n" for number in range(count))


def added(path: str, text: str) -> str:
    body = "".join(f"+{line}\n" for line in text.splitlines())
    count = body.count("\n")
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{count} @@\n{body}"


def diff(size: int) -> str:
    """New files of 200 lines each."""
    text = lines(200, lambda n: f"total_{n} = add(total, item)  #".ljust(60, "-"))
    one = added("src/m000000.py", text)
    count, rest = divmod(size, len(one))
    return "\n" * rest + "".join(one.replace("000000", f"{n:06}") for n in range(count))


def table(
    size: int, row: str = "0.838,the nightly import of the whole catalogue from disk\n"
) -> str:
    return filled(size, row, "recall,note\n", pad="\n")


def notebook(size: int) -> str:
    cell = json.dumps({"cell_type": "markdown", "source": [SENTENCE]})
    return filled(size, f",\n{cell}", '{"cells": [' + cell, "]}")


def sarif(count: int, properties: str = "0") -> str:
    """`properties` lies three levels down."""
    place = {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 1}}
    results = [
        {"message": {"text": f"Unused name n{n}"}, "locations": [{"physicalLocation": place}]}
        for n in range(count)
    ]
    run = f'"tool": {{"driver": {{"name": "lint"}}}}, "results": {json.dumps(results)}'
    return f'{{"version": "2.1.0", "runs": [{{{run}, "properties": {properties}}}]}}'


def trial(number: int = 0, reviewers: int = 2, defects: int = 1, findings: int = 1) -> str:
    found = [{"text": f"Name n{n} is never closed", "matches": []} for n in range(findings)]
    panel = {f"r{n}": found if n == 0 else [] for n in range(reviewers)}
    known = [{"text": f"File f{n} is left open"} for n in range(defects)]
    return json.dumps({"id": f"c{number}", "defects": known, "reviewers": panel})


def export(size: int, depth: int = 3) -> str:
    """A run that has only started. Its event nests, and names blobs that fill `size`."""
    start = Event.from_json(json.loads(_demo_export().partition("\n")[0]))
    texts = [f"{n:04}".ljust(10**6, "a") for n in range(size // 10**6 - 1)]
    names = [name_of(text.encode()) for text in texts]
    more = {
        "~deep": json.loads(nested(depth - 2, core="")),
        "~large": [{"$blob": n} for n in names],
    }
    start = replace(start, data=start.data | {"input": start.data["input"] | more})
    start = replace(start, hash=start.true_hash())
    known = {each.get("blob"): each for each in map(json.loads, _demo_export().splitlines())}
    known |= {name: {"blob": name, "text": text} for name, text in zip(names, texts, strict=True)}
    records = [start.to_json(), *map(known.get, dict.fromkeys(references(start.data)))]
    return "\n".join(map(json.dumps, records)).ljust(size, "\n")


@cache
def _demo_export() -> str:
    with TemporaryDirectory() as folder:
        ledger = ("--ledger", Path(folder, "ledger.db"))
        crossjudge("demo", *ledger)
        return crossjudge("export", *ledger).out


def workbook(rows: Iterable[str]) -> bytes:
    """`rows` is the XML of its one sheet's data."""
    import openpyxl

    empty, packed, sheet = io.BytesIO(), io.BytesIO(), "xl/worksheets/sheet1.xml"
    openpyxl.Workbook().save(empty)
    with zipfile.ZipFile(empty) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            if name != sheet:
                new.writestr(name, old.read(name))
        with new.open(sheet, "w") as file:
            space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
            file.write(f'<worksheet xmlns="{space}"><sheetData>'.encode())
            file.writelines(row.encode() for row in rows)
            file.write(b"</sheetData></worksheet>")
    return packed.getvalue()


def pdf(pages: int) -> bytes:
    text = f"BT /F1 12 Tf 72 720 Td ({PROSE.strip()}) Tj ET"
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}/Contents 3 0 R>>"
    kids = " ".join(f"{n + 4} 0 R" for n in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        *[page] * pages,
    ]
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + end).encode()
