"""How much self-grading is left in a run's result, and what a reader can do about it."""

from crossjudge.state.base import Frozen
from crossjudge.state.blindspot import Bias

SELF_GRADING_RISKS = (
    "Self-preference: a model rates work in its own style above the same work in another.",
    "Shared training: what the author never thought of, its family's auditor will not look for.",
    "Agreeableness: a model tends to accept what confident prose and comments say of the work.",
)
SELF_GRADING_ADVICE = (
    "Add a seat of a second family, and run the audit again.",
    "Have a person read the findings and the target, looking for leniency.",
    'Distrust "no issues": a circular audit that finds nothing has shown little.',
    "Compare the severities with those of a non-circular audit of similar work.",
)
_SELF_MATCHED = (
    "An auditor's family matched its own findings, and may have over- or under-matched.",
    "Seat a third family as the matcher: crossjudge fork RUN --from converge --seat SEAT",
)
_UNKNOWN_AUTHOR = (
    "The author is unknown, so the external seat could be of its family too.",
    "If you know who wrote the target, pass --author.",
)


class Residue(Frozen):
    residual_bias: Bias
    risks: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()


def residue(*, circular: bool, outsider: bool, self_matched: bool, author_known: bool) -> Residue:
    """`outsider` is whether an external seat completed its audit."""
    if not circular:
        return Residue(residual_bias="low")
    if not outsider:
        return Residue(residual_bias="high", risks=SELF_GRADING_RISKS, advice=SELF_GRADING_ADVICE)
    doubts = [_SELF_MATCHED] * self_matched + [_UNKNOWN_AUTHOR] * (not author_known)
    return Residue(
        residual_bias="medium" if doubts else "low",
        risks=tuple(risk for risk, _ in doubts),
        advice=tuple(advice for _, advice in doubts),
    )
