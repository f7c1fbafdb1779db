"""Sources of evidence: the user's own files, web pages, search services and commands."""

from crossjudge.state.claim import EvidenceError
from crossjudge.text.secrets import Masker


def masked_error(masker: Masker, cause: str, cure: str) -> EvidenceError:
    return EvidenceError(masker.line(cause, 600), masker.line(cure))
