"""Measuring a panel. Scoring a recorded one loads no engine."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossjudge.config.options import with_keyword_options
from crossjudge.config.sync import blocking
from crossjudge.evaluation.files import read_labelled
from crossjudge.evaluation.models import Case, CaseEstimate, Evaluation, LeftOut, Trial
from crossjudge.evaluation.options import EvalOptions, Matcher
from crossjudge.evaluation.scores import rows, score
from crossjudge.providers.git.repository import find_root
from crossjudge.state.errors import UsageError, suggestion
from crossjudge.state.report import Notice
from crossjudge.text.wording import listed, plural

MAX_REVIEWERS = 20
# Lines of a recorded panel, times the ways to combine its reviewers.
MAX_OUTCOMES = 500_000
_FEW_CASES = 20


async def _evaluate(options: EvalOptions) -> Evaluation:
    """Scores a recorded panel, or reviews labelled cases and scores that. Called again, it pays
    only for the calls that the ledger lacks."""
    cases, trials = _labelled(options)
    if trials:
        return _recorded(trials, options)
    if options.reviewers:
        raise UsageError("--reviewer chooses from a recorded panel.", "Choose seats with --seat.")
    from crossjudge.evaluation.reviews import run_panel

    trials, left_out, warnings = await run_panel(cases, options)
    if options.history and (fixes := sum(bool(c.defects) for c in cases)) < options.history:
        message = f"The history has only {plural(fixes, 'suitable fix', 'suitable fixes')}."
        warnings.append(Notice(code="few_fixes", message=message, cure="Name more with --commit."))
    if options.file is None and not options.controls:
        message = "Any finding on a reversed line counts, so objecting to everything scores well."
        warnings.append(Notice(code="no_controls", message=message, cure="Add --controls."))
    return _scored(trials, _reviewers(trials), options.matcher or "same-as", left_out, warnings)


async def _eval_cases(options: EvalOptions) -> list[Case]:
    """The cases that `evaluate` would review. It needs no seat."""
    cases, trials = _labelled(options)
    if trials:
        raise UsageError(f"{options.file} is a recorded panel.", "Scoring it calls no model.")
    return cases


async def _estimate_eval(options: EvalOptions) -> list[CaseEstimate]:
    """What `evaluate` would cost with an empty ledger. It calls no model and writes nothing."""
    from crossjudge.evaluation.reviews import plan_of
    from crossjudge.nodes.review.intake.panel import estimate

    expected = [(c, estimate(plan_of(c, options).review)) for c in await _eval_cases(options)]
    return [
        CaseEstimate(
            id=case.id,
            defects=case.defects,
            changed_lines=once.changed_lines,
            calls=once.calls * options.repeat,
            cost_usd=once.cost_usd and round(once.cost_usd * options.repeat, 4),
        )
        for case, once in expected
    ]


aevaluate = with_keyword_options(EvalOptions, _evaluate)
evaluate = blocking(aevaluate)
eval_cases = blocking(with_keyword_options(EvalOptions, _eval_cases))
estimate_eval = blocking(with_keyword_options(EvalOptions, _estimate_eval))


def _labelled(options: EvalOptions) -> tuple[list[Case], list[Trial]]:
    if options.file is not None:
        return read_labelled(Path(options.file))
    from crossjudge.evaluation.history import named_fixes, newest_fixes

    if not (root := find_root(options.folder)):
        raise UsageError(
            "This folder is not in a git repository.", "Run it in one, or give a file."
        )
    if options.history:
        return newest_fixes(root, options.history, controls=options.controls), []
    return named_fixes(root, options.commits, controls=options.controls), []


def _recorded(trials: Sequence[Trial], options: EvalOptions) -> Evaluation:
    if options.repeat > 1 or options.seats:
        cure = "It is scored as it stands: choose from it with --reviewer."
        raise UsageError("--repeat and --seat do not apply to a recorded panel.", cure)
    chosen = _chosen(trials, options.reviewers)
    # A status was reached by the whole panel, so it says nothing of a part.
    examined = len(chosen) == len(_reviewers(trials)) and any(t.examined for t in trials)
    repeats, recorded = {trial.repeat for trial in trials}, defaultdict(set)
    for trial in trials:
        recorded[trial.id].add(trial.repeat)
    kept, left_out = [], []
    for trial in trials:
        reviewers = {name: trial.reviewers.get(name) for name in chosen}
        missing = [name for name, found in reviewers.items() if found is None]
        if examined and not trial.examined and any(reviewers.values()):
            missing.append("the cross-examination")
        missing = missing or [f"repeat {n}" for n in sorted(repeats - recorded[trial.id])]
        if missing:
            left_out.append(LeftOut(id=trial.id, reason=f"It has no record of {listed(missing)}."))
        else:
            kept.append(trial.model_copy(update={"reviewers": reviewers, "examined": examined}))
    # Findings that have been through a review are merged as that review merged them.
    matcher = options.matcher or ("same-as" if any(t.examined for t in trials) else "tokens")
    lacking = {each.id for each in left_out}
    return _scored([t for t in kept if t.id not in lacking], chosen, matcher, left_out, [])


def _chosen(trials: Sequence[Trial], asked: Sequence[str]) -> list[str]:
    if not (known := _reviewers(trials)):
        raise UsageError("The panel has no reviewers.", "Record at least one for each case.")
    chosen = list(dict.fromkeys(asked)) or known
    for name in chosen:
        if name not in known:
            raise UsageError(f"The panel has no reviewer '{name}'.", suggestion(name, known))
    if len(chosen) > MAX_REVIEWERS:
        cause = f"The panel has {plural(len(chosen), 'reviewer')}."
        raise UsageError(cause, f"Choose up to {MAX_REVIEWERS} with --reviewer.")
    most = MAX_OUTCOMES // sum(len(row.panels) for row in rows(chosen, examined=True))
    if len(trials) > most:
        cause = f"With {len(chosen)} reviewers, the limit is {most:,} lines."
        raise UsageError(cause, "Choose fewer with --reviewer, or take a sample.")
    return chosen


def _reviewers(trials: Sequence[Trial]) -> list[str]:
    return sorted({name for trial in trials for name in trial.reviewers})


def _scored(
    trials: Sequence[Trial],
    reviewers: Sequence[str],
    matcher: Matcher,
    left_out: Sequence[LeftOut],
    warnings: Sequence[Notice],
) -> Evaluation:
    defects = {trial.id: len(trial.defects) for trial in trials}
    return Evaluation(
        cases=len(defects),
        defects=sum(defects.values()),
        repeats=len({trial.repeat for trial in trials}),
        matcher=matcher,
        scores=tuple(score(trials, reviewers, matcher)),
        left_out=tuple({each.id: each for each in reversed(left_out)}.values())[::-1],
        warnings=(*dict.fromkeys(warnings), *_cautions(trials, len(defects))),
        trials=tuple(trials),
    )


def _cautions(trials: Sequence[Trial], cases: int) -> Iterator[Notice]:
    reviews = (found or () for t in trials if t.examined for found in t.reviewers.values())
    if count := sum(each.status == "unconfirmed" for found in reviews for each in found):
        message = f"The judges tied or abstained on {plural(count, 'finding')}."
        cure = "After cross-examination, only confirmed ones count."
        yield Notice(code="undecided", message=message, cure=cure)
    if 0 < cases < _FEW_CASES:
        message = (
            f"With {plural(cases, 'case')}, the intervals for gain and cost may be too narrow."
        )
        yield Notice(code="few_cases", message=message, cure=f"Use {_FEW_CASES} or more.")
