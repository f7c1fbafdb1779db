"""Reading other tools' findings. Whatever cannot be read is an error, never fewer findings."""

from collections.abc import Sequence

from crossjudge.state.errors import UsageError
from crossjudge.text.findings_files.base import Document, Imported, joined, parse_documents

__all__ = ["Imported", "read_findings", "read_sarif"]


def read_findings(text: str, roots: Sequence[str]) -> list[Imported]:
    """SARIF, reviewdog's rdjson or rdjsonl, or ours. Paths are made relative to one of `roots`.

    No two entries share both tool and family, and there is always at least one.
    """
    found = [each for document in parse_documents(text) for each in _read(document, roots)]
    return joined(found)


def read_sarif(text: str, roots: Sequence[str]) -> list[Imported]:
    from crossjudge.text.findings_files import sarif

    documents = parse_documents(text)
    if not all(map(sarif.recognises, documents)):
        raise UsageError('The JSON has no "runs", so it is not SARIF.', sarif.CURE)
    return joined([each for document in documents for each in sarif.read(document, roots)])


def _read(document: Document, roots: Sequence[str]) -> list[Imported]:
    # Their models take time to build, and most reviews read no findings.
    from crossjudge.text.findings_files import ours, reviewdog, sarif

    if reviewdog.is_list_of_diagnostics(document):
        return reviewdog.read(document, roots)
    readers = [reader for reader in (sarif, ours, reviewdog) if reader.recognises(document)]
    if len(readers) != 1:
        raise document.error(
            f"is in {'more than one' if readers else 'none'} of the known formats",
            'Give SARIF 2.1.0, reviewdog\'s rdjson or rdjsonl, or {"findings": [...]}.',
        )
    found: list[Imported] = readers[0].read(document, roots)
    return found
