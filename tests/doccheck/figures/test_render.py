from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import get_cachedir
from PIL import Image

from crossjudge.doccheck.figures import render as running
from crossjudge.doccheck.figures.render import render_figure
from crossjudge.doccheck.figures.rules import contrast, faults_in
from crossjudge.state.doccheck import Drawing, Label, Line
from tests.support.cli import crossjudge

START = "import os, sys\nimport matplotlib.pyplot as plt\n"
DRAW = "plt.figtext(0.5, 0.5, 'Fine', size=40)\n"
FONT_CACHE = get_cachedir()


@pytest.fixture(autouse=True)
def known_fonts(monkeypatch):
    """Each test has a new home, in which matplotlib would list the fonts again."""
    monkeypatch.setenv("MPLCONFIGDIR", FONT_CACHE)


def script(body):
    Path("figure.py").write_text(START + body)
    return "figure.py"


def test_every_figure_counts_once_however_it_is_made_or_lost(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "k-81726354")
    monkeypatch.setenv("SEAT_PATH", "k-18273645")
    monkeypatch.setenv("DATA_DIR", "results")
    Path("helper.py").write_text("NAME = 'closed'")
    body = """
import matplotlib, warnings, helper
from matplotlib.figure import Figure
from matplotlib.backends.backend_pdf import PdfPages
assert (__name__, sys.argv[1:], os.environ["DATA_DIR"]) == ("__main__", [], "results")
assert not {"ACME_API_KEY", "SEAT_PATH"} & set(os.environ)
matplotlib.use("TkAgg")
print("noise")
def draw(words): return plt.figtext(0.5, 0.5, words)
draw(helper.NAME); plt.close()
draw("cleared"); plt.clf()
text = draw("saved"); plt.savefig("a.png"); plt.savefig("a.pdf")
text.set_text("changed after saving"); plt.close()
with PdfPages("b.pdf") as pages: draw("paged"); pages.savefig(); plt.close()
text = draw("shown"); plt.show(); text.remove()
Figure().text(0.5, 0.5, "without pyplot")
sys.exit(0)
"""
    result = render_figure(script(body), key_names=["SEAT_PATH"])
    assert sorted(problem.text for problem in result.problems) == [
        *("changed after saving", "cleared", "closed", "paged", "saved", "shown", "without pyplot")
    ]
    assert result.problems[1].detail.startswith("figure 2: ")
    assert Path("a.png").exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (DRAW + "plt.savefig('a.png'); 1 / 0", "ZeroDivisionError"),
        (DRAW + "sys.exit(1)", "exit code 1"),
        (DRAW + "plt.savefig('a.png'); os._exit(0)", "ended before"),
        ("plt.figure()", "drew nothing"),
        (DRAW + r"plt.figure().text(0, 0, r'$\nosuch$')", "could not be measured"),
    ],
)
def test_a_script_that_goes_wrong_is_no_pass(body, cause):
    ran = crossjudge("render", script(body))
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err


def test_a_script_that_hangs_is_ended():
    ran = crossjudge("render", script(DRAW + "import time; time.sleep(600)"), "--timeout", 0.5)
    assert ran.code == 2
    assert "stopped after 0.5 seconds" in ran.err
    assert "Raise --timeout (--figure-timeout in an audit)" in ran.err


def test_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setattr(running, "find_spec", lambda name: None)
    ran = crossjudge("render", script(DRAW))
    assert ran.code == 2
    assert '".[figures]"' in ran.err


@pytest.mark.parametrize(
    "option",
    [("--scale", "nan"), ("--scale", "0"), ("--min-ratio", "nan"), ("--outline", "figure.py")],
)
def test_an_option_that_makes_no_sense_is_refused(option):
    assert crossjudge("render", script(DRAW), *option).code == 2


def test_a_missing_script_is_named():
    ran = crossjudge("render", "absent.py")
    assert (ran.code, "absent.py cannot be read" in ran.err) == (2, True)


def test_blind_spot_a_clean_figure_whose_shape_misleads_passes():
    body = """
plt.rc("font", size=36)
fig, ax = plt.subplots(figsize=(10, 7), layout="constrained")
ax.bar(["Before", "After"], [90.1, 90.4])
ax.set(ylim=(90, 90.5), yticks=[], title="A fourfold gain")
"""
    ran = crossjudge("render", script(body), "--no-color")
    assert ran.code == 0
    assert "A clean figure whose shape misleads" in " ".join(ran.out.split())


def test_problems_are_given_as_json_and_outlined():
    body = "plt.figtext(0.5, 0.5, 'Pale', size=40, color='0.9'); plt.figure()\n" + DRAW
    ran = crossjudge("render", script(body), "--format", "json", "--outline", "out/marked.png")
    detail = "figure 1: contrast is 1.25:1; needs 3:1"
    assert ran.json == {"problems": [{"rule": "contrast", "text": "Pale", "detail": detail}]}
    assert (ran.code, "Blind spot" in ran.err) == (1, True)
    marked = {}
    for path in Path("out").iterdir():
        with Image.open(path) as picture:
            marked[path.name] = (0xD0, 0, 0x6F) in {
                colour for _, colour in picture.getcolors(10**6)
            }
    assert marked == {"marked.png": True, "marked-2.png": False}


COLOURS = st.tuples(*[st.floats(0, 1)] * 3)


@given(COLOURS, COLOURS)
def test_contrast_is_symmetric_and_bounded(first, second):
    assert contrast(first, 1, second) == contrast(second, 1, first)
    assert 1 <= contrast(first, 1, second) <= 21.0001
    assert contrast(first, 0, second) == 1


@given(st.floats(0, 360), st.integers(-30, 30))
def test_touching_does_not_depend_on_the_angle(angle, gap):
    def label(text, left):
        line = Line(angle=angle, left=left, right=left + 50, top=0, bottom=10, characters=5)
        return Label(text=text, points=12, lines=(line,))

    drawing = Drawing(width=9, height=9, dpi=100, labels=(label("a", 0), label("b", 50 + gap)))
    assert any(fault.rule == "touching" for fault in faults_in(drawing)) == (gap < 10 / 3)
