"""Ways in which a false number could slip through, each beside a true one."""

from pathlib import Path

import pytest

from tests.support.cli import crossjudge

TABLE = "| model | {} |\n|---|---|\n| egret | {} |\n"
SPLITS = "model,split,f1\nheron,dev,0.5\nheron,test,0.6\negret,dev,0.7\negret,test,0.8\n"
GROUPED = "| model | split | f1 |\n|---|---|---|\n| heron | dev | 0.5 |\n| | test | {} |\n"


def statuses(result):
    return [number.status for number in result.numbers]


@pytest.mark.parametrize(
    "files",
    [
        {"r_csv": "model,f1\nheron,0.71\negret,\n"},
        {"r_csv": "model,f1\nheron,0.71\negret,OOM\n"},
        {"r_json": '{"heron": {"f1": 0.71}, "egret": {"f1": NaN}}'},
        {"r_json": '[{"model": "heron", "f1": 0.71}, {"model": "egret", "f1": null}]'},
        {"r_yaml": "heron: {f1: 0.71}\negret: {f1: null}\n"},
    ],
)
def test_a_missing_result_is_not_supported_by_another_row(traced, files):
    assert statuses(traced(TABLE.format("F1", 0.71), **files)) == ["unsupported"]
    assert statuses(traced(TABLE.format("F1", 0.71).replace("egret", "heron"), **files)) == [
        "supported"
    ]


@pytest.mark.parametrize(
    ("text", "right", "wrong", "files"),
    [
        (
            TABLE.format("F1", "{}"),
            77.9,
            81.4,
            {"r_json": '{"heron_f1": 0.814, "f1_egret": 0.779}'},
        ),
        (GROUPED, 0.6, 0.8, {"r_csv": SPLITS}),
        (
            TABLE.format("Top-1 Accuracy", "{}").replace("egret", "ViT-B/16"),
            77.9,
            81.4,
            {"r_json": '{"resnet50": {"top1": 0.814}, "vit_b_16": {"top1": 0.779}}'},
        ),
        ("There were {} crashes.", 7, 1, {"r_csv": ",run,crashes\n0,a,7\n1,b,9\n"}),
        ("Speedup: x{}.", 7.4, 4.7, {"r_json": '{"speedup": 7.4}'}),
        ("heron-{}% leads.", 81.4, 66.1, {"r_json": '{"heron": 0.814}'}),
        ("!!! note\n\n    It was {}%.\n", 81.4, 66.1, {"r_json": '{"heron": 0.814}'}),
        ("It ran over {} days.", 40, 12, {"r_json": '{"days": 40}'}),
    ],
)
def test_only_the_right_number_passes(traced, text, right, wrong, files):
    assert statuses(traced(text.format(right), **files))[-1:] == ["supported"]
    assert not traced(text.format(right), **files).failed
    assert statuses(traced(text.format(wrong), **files))[-1:] == ["unsupported"]


def test_a_packet_does_not_vouch_for_its_document(traced):
    traced("Score 99.9%.")
    crossjudge("packet", "report.md", "--data", "results.json", "-o", "packet.txt")
    assert crossjudge("trace", "report.md", "--data", ".").code == 1


@pytest.mark.parametrize("output", ["report.md", "./results.json"])
def test_the_result_never_replaces_an_input(traced, output):
    traced("Score 99.9%.")
    before = Path(output).read_bytes()
    ran = crossjudge("trace", "report.md", "--data", "results.json", "-o", output)
    assert (ran.code, Path(output).read_bytes()) == (2, before)
