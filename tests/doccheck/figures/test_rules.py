"""Every figure in the gallery is drawn by one script, to pay for matplotlib's start once."""

import asyncio
import contextlib
from typing import get_args

import pytest

from crossjudge.doccheck.figures.render import measure
from crossjudge.doccheck.figures.rules import faults_in
from crossjudge.state.doccheck import Rule
from tests.doccheck.figures.gallery import ORDINARY, PRELUDE, TWINS


def drawn(folder, bodies):
    script = folder / "figures.py"
    # Clearing a figure has it measured, which keeps the drawings in order.
    script.write_text(
        PRELUDE + "".join(f"{body}\nplt.clf(); plt.close()\n" for body in bodies), "utf-8"
    )
    with contextlib.chdir(folder):
        return asyncio.run(measure(script, timeout=300))


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    bodies = [
        f"fig, ax = bare(); v = {value!r}; {body}"
        for _, body, *values in TWINS.values()
        for value in values
    ]
    drawings = drawn(tmp_path_factory.mktemp("twins"), bodies)
    return dict(zip(TWINS, zip(drawings[::2], drawings[1::2], strict=True), strict=True))


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    drawings = drawn(tmp_path_factory.mktemp("ordinary"), ORDINARY.values())
    return dict(zip(ORDINARY, drawings, strict=True))


def found(drawing, **options):
    return [(f.rule, f.labels[0].text, f.detail) for f in faults_in(drawing, **options)]


def test_every_rule_has_twins():
    assert {rule for rule, *_ in TWINS.values()} == set(get_args(Rule))


def test_a_figure_trips_its_rule_and_its_twin_trips_nothing(twins):
    tripped = {name: {rule for rule, *_ in found(bad, scale=1)} for name, (bad, _) in twins.items()}
    assert tripped == {name: {rule} for name, (rule, *_) in TWINS.items()}
    assert {name: found(good, scale=1) for name, (_, good) in twins.items()} == {
        n: [] for n in TWINS
    }


def test_the_contrast_that_is_asked_for_can_be_raised_or_lowered(twins):
    under, over = twins["grey"]
    assert not found(under, scale=1, min_ratio=4)
    assert found(over, scale=1, min_ratio=7)[0][2] == "contrast is 4.54:1; needs 7:1"


def test_the_default_floor_is_ten_pixels_at_three_tenths(twins):
    drawing = twins["small"][1]
    for points, problems in ((33.3, 1), (33.4, 0)):
        label = drawing.labels[0].model_copy(update={"points": points})
        assert len(found(drawing.model_copy(update={"labels": (label,)}))) == problems


def test_ordinary_figures_raise_only_true_legibility_findings(ordinary):
    at_full_size = {name: found(drawing, scale=1) for name, drawing in ordinary.items()}
    assert at_full_size == {name: [] for name in ORDINARY}
    for drawing in ordinary.values():
        assert drawing.labels
        assert [rule for rule, *_ in found(drawing)] == ["legibility"] * len(drawing.labels)
    assert {"Unseen", "\u901f"}.isdisjoint(label.text for label in ordinary["hidden text"].labels)
