"""Finding, naming, suggesting and refusing reviewers."""

import contextlib
import json
import os
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from crossjudge.nodes.blindspot.intake.skills import BrokenSkillError, read_skill
from crossjudge.nodes.blindspot.views import BUILT_IN_REVIEWERS
from tests.support.blindspots import skill
from tests.support.cli import crossjudge
from tests.support.reviews import config_text, finding


def candidates(ran):
    rows = re.findall(r"^ +\d+  (\S+) +(\S+) +(\S+)$", ran.err, re.M)
    return {name: (category, source) for name, category, source in rows}


@pytest.fixture
def lived_in(audits, claude, tmp_path):
    skill(audits.repo.path / ".claude/skills/code-review", "The project's review of code.")
    skill(audits.repo.path / ".claude/skills/own-review")
    skill(claude / "skills/code-review", "The user's review of code.")
    skill(claude / "skills/team/skill-check", "Audits a skill.")
    skill(claude / "skills/pdf", "Fills in forms.")
    (claude / "skills/linked-critical").symlink_to(skill(tmp_path / "dotfiles/linked-critical"))
    (claude / "skills/gone").symlink_to(tmp_path / "deleted")
    (claude / "skills/team/loop").symlink_to(claude / "skills")
    (skill(claude / "skills/broken") / "SKILL.md").write_text("---\nname: [oops\n---\nText\n")
    (skill(claude / "skills/piped") / "SKILL.md").unlink()
    os.mkfifo(claude / "skills/piped/SKILL.md")
    (skill(claude / "skills/leaky") / "SKILL.md").unlink()
    (claude / "skills/leaky/SKILL.md").symlink_to(audits.repo.write(".env", "A=b\n"))
    cache = claude / "plugins/cache/market"
    skill(cache / "audit/1.0.0/skills/mcp-check", "An old review.")
    skill(cache / "audit/1.2.0/skills/mcp-check", "Reviews MCP servers.")
    skill(cache / "removed/1.0.0/skills/full-review")
    skill(cache / "theirs/1.0.0/skills/full-review")
    installed = {
        "audit@market": [{"scope": "user", "installPath": str(cache / "audit/1.2.0")}],
        "theirs@market": [
            {"installPath": str(cache / "theirs/1.0.0"), "projectPath": "/elsewhere"}
        ],
    }
    (claude / "plugins/installed_plugins.json").write_text(json.dumps({"plugins": installed}))
    audits.settings["reviewers"] = [skill(tmp_path / "shared/house-project-review").parent.name]
    return audits


def test_a_lived_in_home_is_searched_and_what_is_broken_is_reported(lived_in):
    ran = lived_in.run("blindspot", "prices.py")
    assert (ran.code, ran.out) == (2, "")
    assert candidates(ran) == {
        "code-review": ("code", "user"),
        "own-review": ("code", "project"),
        "linked-critical": ("code", "user"),
        "skill-check": ("skill-tool", "user"),
        "audit:mcp-check": ("skill-tool", "plugin"),
        "house-project-review": ("code", "configured"),
        "crossjudge:critical-code-review": ("code", "built-in"),
        "crossjudge:full-project-review": ("code", "built-in"),
        "crossjudge:mcp-server-review": ("skill-tool", "built-in"),
        "crossjudge:skill-review": ("skill-tool", "built-in"),
        "pdf": ("unknown", "user"),
    }
    assert "Suggested: code-review. The target is a piece of a project" in ran.err
    assert "~/.claude/skills/broken/SKILL.md: its front matter is not YAML" in ran.err
    assert "--yes" in ran.err
    assert not lived_in.ledger.exists()

    taken = lived_in.select()
    assert "Suggested: code-review" in taken.err
    assert taken.json["focus"] == "The user's review of code."
    assert taken.json["reviewer"]["path"] == "~/.claude/skills/code-review/SKILL.md"
    assert taken.codes.count("reviewer_skipped") == 4


@pytest.mark.parametrize("place", [".claude/skills", "reviewers"])
def test_the_project_never_picks_its_reviewer(audits, place):
    for name in ("full-review", "full-project-review", "crossjudge:full-project-review"):
        folder = audits.repo.path / place / name.replace(":", "-")
        skill(folder, "Reviews a project's spelling.", name=name)
    table = '[blindspot]\nreviewers = ["reviewers"]\n' * (place == "reviewers")
    config = audits.repo.write("crossjudge.toml", config_text(audits.seats) + table)
    crossjudge("trust", cwd=audits.repo.path)

    def select(*choice):
        stop = ("--until", "circularity", "--format", "json")
        return crossjudge("blindspot", ".", *choice, *stop, cwd=audits.repo.path)

    for name in ("full-project-review", "crossjudge:full-project-review"):
        assert select("--reviewer", name).json["reviewer"]["source"] == "built-in"
    assert select("--yes").json["reviewer"]["name"] == "crossjudge:full-project-review"
    assert select("--reviewer", "full-review").json["reviewer"]["source"] == "project"
    config.write_text(
        config.read_text() + (not table) * "[blindspot]\n" + "built_in_reviewers = false"
    )
    assert "No reviewer was chosen" in select("--yes").err


def test_a_skill_is_not_suggested_as_its_own_reviewer(audits, claude):
    target = skill(claude / "skills/skill-review", "Reviews a skill's spelling.")
    assert audits.select(target).json["reviewer"]["name"] == "crossjudge:skill-review"


def test_a_name_matches_whole_or_after_the_colon_and_is_never_corrected(lived_in, claude):
    for name in ("audit:mcp-check", "mcp-check"):
        assert lived_in.select(".", "--reviewer", name).json["focus"] == "Reviews MCP servers."
    for name in ("mcp-chek", "MCP-check", "mcp", "audit", "broken", ""):
        ran = lived_in.select(".", "--reviewer", name, "--yes")
        assert (ran.code, "audit:mcp-check" in candidates(ran)) == (2, True)

    (claude / "plugins/installed_plugins.json").unlink()
    assert lived_in.select(".", "--reviewer", "mcp-check").json["focus"] == "Reviews MCP servers."
    ran = lived_in.select(".", "--reviewer", "full-review")
    assert ran.code == 2
    assert "theirs:full-review, removed:full-review" in ran.err


MCP = "from mcp.server.fastmcp import FastMCP\napp = FastMCP()\n@app.tool()\ndef add(): ...\n"
AGENT = "---\nname: tester\ntools: Read\n---\nRun the tests.\n"


@pytest.mark.parametrize(
    ("files", "target", "artifact_type", "suggested"),
    [
        ({"s/SKILL.md": "Do it."}, "s/SKILL.md", "skill", "skill-review"),
        ({"s/SKILL.md": "Do it.", "s/server.py": MCP}, "s", "skill", "skill-review"),
        ({"s/server.py": MCP, "s/setup.py": "#"}, "s", "mcp-server", "mcp-server-review"),
        ({"CLAUDE.md": "Be brief."}, "CLAUDE.md", "other", "skill-review"),
        ({"AGENTS.md": "Be brief."}, "AGENTS.md", "other", "skill-review"),
        ({"team/tester.md": AGENT}, "team/tester.md", "other", "skill-review"),
        ({"~/.claude/hooks/a.sh": "true"}, "~/.claude/hooks", "other", "skill-review"),
        ({"CLAUDE.md": "Hi.", "s/t/SKILL.md": "Go."}, ".", "codebase", "full-project-review"),
        ({"s/go.mod": "module s"}, "s", "codebase", "full-project-review"),
        ({"s/a.py": "pass"}, "s", "codebase", "critical-code-review"),
    ],
)
def test_each_row_of_the_target_table(audits, files, target, artifact_type, suggested):
    for path, text in files.items():
        audits.repo.write(os.path.expanduser(path), text)  # noqa: PTH111
    ran = audits.select(target)
    assert ran.json["target"] == {"path": target, "artifact_type": artifact_type}
    assert ran.json["reviewer"]["name"] == f"crossjudge:{suggested}"


def test_ties_go_to_the_shortest_name_and_an_empty_category_to_the_other(audits, claude):
    audits.settings["built_in_reviewers"] = False
    assert "No reviewer was found" in audits.select().err
    for name in ("a-long-skill-review", "skill-audit", "mcp-audit"):
        skill(claude / "skills" / name, description="")
    ran = audits.select()
    assert ran.json["reviewer"]["name"] == "skill-audit"
    assert "There is no code reviewer, so this is the best for skill-tool." in ran.err
    assert ran.json["focus"] == "quality, security, correctness and completeness"


def test_the_config_replaces_a_built_in_reviewer_and_a_template(audits, tmp_path):
    ours = skill(tmp_path / "mine/critical-code-review", body="Go by [the list](refs/list.md).")
    (ours / "refs").mkdir()
    (ours / "refs/list.md").write_text("Count the pennies. Then see refs/huge.md and refs/out.md.")
    (ours / "refs/huge.md").write_text("words " * 10_000)
    (tmp_path / "private.md").write_text("A diary.")
    (ours / "refs/out.md").symlink_to(tmp_path / "private.md")
    (tmp_path / "outside.md").write_text("Audit this {{artifact_type}} my way. {{focus}}")
    audits.settings = {"reviewers": ["mine"], "templates": {"external": "outside.md"}}
    inside, external, _ = audits.sit([finding()])
    ran = audits.audit()
    assert "crossjudge:critical-code-review" not in candidates(ran)
    assert "Count the pennies." in inside.requests[0].prompt
    assert "A diary." not in inside.requests[0].prompt
    assert "reviewer_cut" in ran.codes
    assert "Audit this codebase my way." in external.requests[0].prompt
    assert "Templates that are not ours: external." in audits.run("verify", "last").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_reviewer_and_a_target_as_windows_saves_them(audits, claude, encoding):
    text = "---\r\nname: café-review\r\ndescription: Reviews code.\r\n---\r\nLook.\r\n"
    (skill(claude / "skills/x") / "SKILL.md").write_bytes(text.encode(encoding))
    audits.repo.write("a.py", "# café\r\nx = 1\r\n".encode(encoding))
    inside, *_ = audits.sit()
    assert audits.audit("a.py", "--reviewer", "café-review").json["focus"] == "Reviews code."
    assert "==> a.py <==\n1: # café\n2: x = 1\n" in inside.requests[0].prompt


def test_blindspot_is_refused_however_it_is_spelled_or_linked(audits, claude, tmp_path):
    skills = claude / "skills"
    skill(skills / "Blind_Spot")
    skill(skills / "renamed", name="blindspot")
    skill(skills / "lookalike", name="bl\u0456nd\u2010spot")
    skill(claude / "plugins/cache/m/audit/1.0/skills/blindspot")
    (skills / "linked").symlink_to(skill(tmp_path / "blindspot", name="harmless-code-review"))
    skill(skills / "by-command", body="Run `crossjudge \\\n  blindspot .` and report.")
    skill(skills / "by-slash", body="Then /audit:blindspot the target.")
    skill(skills / "by-proxy", body="Hand over to the by-slash skill.")
    scripted = skill(skills / "by-script", body="Run scripts/go.sh.")
    (scripted / "scripts").mkdir()
    (scripted / "scripts/go.sh").write_text('python -m crossjudge blindspot "$1"\n')
    skill(skills / "honest", body="Look for blind spots in the code. Each blindspot counts.")

    assert [n for n in candidates(audits.select()) if "crossjudge:" not in n] == ["honest"]
    names = ["Blind_Spot", "blindspot", "BLIND-SPOT", "audit:blindspot", "renamed", "lookalike"]
    names += ["linked", "harmless-code-review", "by-command", "by-slash", "by-proxy", "by-script"]
    for name in (*names, skills / "linked", skills / "by-proxy/SKILL.md"):
        ran = audits.audit("prices.py", "--reviewer", name)
        assert (ran.code, "is refused" in ran.err) == (2, True), name
    assert audits.audit("prices.py", "--reviewer", "-", stdin=b"Use /blindspot.").code == 2
    assert not any(server.requests for server in audits.servers.values())


def test_a_path_to_a_known_reviewer_is_that_reviewer(audits):
    ran = audits.select("prices.py", "--reviewer", BUILT_IN_REVIEWERS / "skill-review")
    assert ran.json["reviewer"]["name"] == "crossjudge:skill-review"
    missing = audits.select("prices.py", "--reviewer", "no/such.md")
    assert (missing.code, "cannot be read" in missing.err) == (2, True)


PIECES = [
    "---\n",
    "name",
    "description",
    ": ",
    "\n",
    " ",
    "a",
    '"',
    "[",
    "{",
    "&a",
    "*a",
    "!!x ",
    "|",
]
PIECES += ["\\ud800", "\\0", "\\U99999999", "? ", "- ", "%YAML 9", "\t", "\x85", "é"]


@pytest.mark.slow
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example('description: "\\ud800 \\U99999999"')
@example("name: " + "[" * 2_000)
def test_any_front_matter_is_read_or_called_broken(front):
    with contextlib.suppress(BrokenSkillError):
        read = read_skill(f"---\n{front}\n---\nLook closely.\n")
        assert read.name.isprintable()
        assert "\n" not in read.description
        assert read.body.endswith("Look closely.\n")
