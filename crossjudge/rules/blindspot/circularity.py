"""Whether an audit would be a family grading itself."""

from collections.abc import Iterator

from crossjudge.rules.text import listed
from crossjudge.state.blindspot import Authorship, Circularity, CircularityVerdict, Ties

_VERDICTS: dict[tuple[bool, bool], CircularityVerdict] = {
    (True, True): "strong",
    (False, True): "model",
    (True, False): "path",
    (False, False): "none",
}


def circularity_of(ties: Ties, family: str) -> Circularity:
    """`family` is the inside seat's."""
    by_path, by_family = list(_path_overlaps(ties, family)), list(_family_overlaps(ties, family))
    untested = (
        "The reviewer's folder is unknown, so the only test of path overlap was whether both are"
        f" instructions for {family}."
    )
    apart = "The target is neither in the reviewer's folder nor holds a file that it refers to."
    path_reasons = [*by_path, untested] if ties.inside_reviewer is None else by_path or [apart]
    clear = f"{_author(ties.author)}, and it holds no prompt that was written for {family}."
    return Circularity(
        path_overlap=bool(by_path),
        family_overlap=bool(by_family),
        verdict=_VERDICTS[bool(by_path), bool(by_family)],
        reasons=(*path_reasons, *(by_family or [clear])),
    )


def barred_families(ties: Ties, family: str) -> set[str]:
    """Those that the external seat may not be of."""
    return {family, *ties.author.families}


def _path_overlaps(ties: Ties, family: str) -> Iterator[str]:
    if ties.inside_reviewer:
        yield "The target is inside the reviewer's own folder."
    elif ties.referred:
        yield f"The target holds the reviewer, or files that it refers to: {listed(ties.referred)}."
    for_family = any(mark.family == family for mark in ties.prompts)
    if ties.target_is_instructions and for_family and family in ties.reviewer_written_for:
        yield f"The target and the reviewer are both instructions written for {family}."


def _family_overlaps(ties: Ties, family: str) -> Iterator[str]:
    if not ties.author.human and not ties.author.marks:
        yield "The author is unknown, which counts as overlap. If you know, pass --author."
    for mark in ties.author.marks:
        if mark.family == family:
            yield f"The inside seat's family, {family}, wrote the target (from {mark.where})."
        elif mark.family is None:
            yield f"A tool wrote it with an unknown model ({mark.where}), which counts as overlap."
    for mark in ties.prompts:
        if mark.family == family:
            yield f"The target holds prompts written for {family}, as in {mark.where}."


def _author(author: Authorship) -> str:
    if author.human:
        return "A person wrote the target (from --author)"
    return "The target is by " + listed([f"{m.family} (from {m.where})" for m in author.marks])
