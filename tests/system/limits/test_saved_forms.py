"""Users' files, as they come from a terminal, a web page or another tool."""

import json
import shutil
from pathlib import Path

import pytest

from benchmarks.limits_cases import NODES
from tests.support.cli import crossjudge


def green(text):
    return f"\x1b[32m{text}\x1b[0m"


@pytest.mark.parametrize(
    ("kind", "code"), [("markdown", 1), ("code", 0), ("raw", 0), ("Markdown", 2), (None, 2)]
)
def test_a_notebook_cell_of_unknown_type_is_no_pass(kind, code):
    cell = {"cell_type": kind, "source": ["Recall was 93.1%."]}
    Path("a.ipynb").write_text(json.dumps({"cells": [cell]}))
    Path("a.json").write_text("[0.838]")
    assert crossjudge("trace", "a.ipynb", "--data", "a.json").code == code


def test_colour_codes_hide_no_phrase_of_a_brief():
    Path("brief.md").write_text(green("We are confident that the numbers are right."))
    coloured = crossjudge("lint", "brief.md", "--format", "json").json
    Path("brief.md").write_text("We are confident that the numbers are right.")
    assert coloured["phrases"]
    assert coloured == crossjudge("lint", "brief.md", "--format", "json").json


def test_colour_codes_hide_no_section_of_a_grammar():
    shutil.copytree(NODES / "challenge" / "demo", ".", dirs_exist_ok=True)
    Path("grammar.txt").write_text(f"command ::= word\n{green('pipeline ::= command')}\n")
    crossjudge("challenge", "plan.md", "--filter-spec", "grammar.txt", "--config", "seats.toml")
    given = json.loads(crossjudge("export").out.partition("\n")[0])["data"]["input"]
    assert [each["title"] for each in given["grammar"]["entries"]] == ["command", "pipeline"]


def test_a_no_break_space_in_the_config_is_named():
    Path("crossjudge.toml").write_text("[review]\ndecoys\u00a0= 1\n", encoding="utf-8")
    ran = crossjudge("claim", "It is cached.")
    assert (ran.code, "no-break space" in ran.err) == (2, True)
