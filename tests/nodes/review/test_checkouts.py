"""Wherever the user's work lies, it is read, or is outside what was asked for, or is no pass."""

import asyncio
import contextlib
import random
import shutil

import pytest
from mcp import Client

import crossjudge as api
from crossjudge.config.options import RunOptions
from crossjudge.service.mcp.server import server_for
from crossjudge.state.errors import UsageError
from tests.support.forge import PROJECT
from tests.support.forge_github import GitHubServer
from tests.support.repos import Repo
from tests.support.reviews import finding, reviewer

MARK = "the_marked_line = 1\n"
PASSWORD = "Xk9mP2vL8qRt"

COMMITS = ("pushed", "unpushed")
READ = (*COMMITS, "staged", "edited", "untracked", "assume-unchanged", "skip-worktree")
UNREAD = ("sub edited", "sub staged", "sub untracked", "sub flagged", "deep", "bare", "nested")
OUTSIDE = ("ignored", "secret", "sub committed", "sub ignored")
PLACES = (*READ, *UNREAD, *OUTSIDE)


class Checkout:
    """`lib` is a submodule that holds the submodule `deep`, and `bare` is not initialised.
    Each is set to hide its work from `git status`."""

    def __init__(self, bench):
        self.bench, self.repo = bench, bench.repo
        self.repo.git("checkout", "-q", "main")
        self.lib, self.deep = Repo(self.repo.path / "lib"), Repo(self.repo.path / "lib/deep")
        for repo, inner in ((self.deep, None), (self.lib, "deep"), (self.repo, "lib")):
            for name in ("edited", "assume-unchanged", "skip-worktree"):
                repo.write(f"{name}.py", "old = 0\n")
            repo.write(".gitignore", "*.log\n")
            repo.git("config", "status.showUntrackedFiles", "no")
            if inner:
                repo.write(".gitmodules", f'[submodule "x"]\npath = {inner}\nignore = all\n')
                repo.git("update-index", "--add", inner)
            repo.commit()
        (self.repo.path / "bare").mkdir()
        self.repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},bare")
        self.repo.git("commit", "-qm", "Add a submodule")
        self.repo.git("update-ref", "refs/remotes/origin/main", "main")
        self.repo.git("checkout", "-qb", "feature")

    def put(self, place, text):
        repo = self.lib if place.startswith("sub ") else self.repo
        match name := place.removeprefix("sub "):
            case "pushed" | "unpushed" | "committed" | "staged":
                repo.git("add", repo.write(f"{name}.py", text).name)
                if name != "staged":
                    repo.git("commit", "-qm", name, f"{name}.py")
            case "assume-unchanged" | "skip-worktree" | "flagged":
                flag = "skip-worktree" if name == "flagged" else name
                repo.git("update-index", f"--{flag}", f"{flag}.py")
                repo.write(f"{flag}.py", text)
            case "nested":
                Repo(repo.path / "vendor").write("new.py", text)
            case _:
                paths = {"deep": "lib/deep/new.py", "bare": "bare/new.py"}
                paths |= {"ignored": "debug.log", "secret": "app/.env"}
                repo.write(paths.get(name, f"{name}.py"), text)

    def open_pull_request(self, monkeypatch):
        upstream = Repo(shutil.copytree(self.repo.path, self.bench.folder / "upstream"))
        forge = self.bench.enter_context(GitHubServer(upstream))
        self.repo.git("remote", "add", "origin", f"https://{forge.site}/{PROJECT}.git")
        for name, value in forge.environment.items():
            monkeypatch.setenv(name, value)


def passes_over_mcp(bench, **arguments):
    async def session():
        given = RunOptions(config=bench.config, ledger=str(bench.ledger))
        async with Client(server_for(given)) as client:
            return await client.call_tool("review", arguments)

    with contextlib.chdir(bench.repo.path):
        return asyncio.run(session()).structured_content["outcome"] == "pass"


def seen_by(bench, text):
    return [any(text in each.prompt for each in seat.requests) for seat in bench.servers.values()]


def check_a_checkout(bench, monkeypatch, marked, seed):
    rng, checkout = random.Random(f"{marked} {seed}"), Checkout(bench)
    bench.pair()
    work = {place: f"plain_{rng.randrange(99)} = 1\n" for place in rng.sample(READ + OUTSIDE, 4)}
    work |= {marked: MARK} if marked else {}
    branch = rng.choice(["pull request", "pull request", "feature", "main", "detached"])
    if branch == "main":
        bench.repo.git("checkout", "-q", "main")
    for place in PLACES:
        if place in work:
            checkout.put(place, work[place])
        if place == "pushed" and branch == "pull request":
            checkout.open_pull_request(monkeypatch)
    if branch == "detached":
        bench.repo.git("checkout", "-q", "--detach")

    base, everything = "origin/main", READ + UNREAD
    forms = {
        "plain": (everything, lambda: bench.review().code == 0),
        "base": (everything, lambda: bench.review("--base", base, "--allow-degraded").code == 0),
        "staged": (["staged"], lambda: bench.review("--staged").code == 0),
        "both": ([*COMMITS, "staged"], lambda: bench.review("--staged", "--base", base).code == 0),
        "mcp": (everything, lambda: passes_over_mcp(bench, **rng.choice([{}, {"base": base}]))),
    }
    for form, (scope, passes) in forms.items():
        for seat in bench.servers.values():
            seat.requests.clear()
        is_asked = marked in scope
        assert passes() == (not is_asked or marked in READ), (form, branch, work)
        assert seen_by(bench, MARK) == [is_asked and marked in READ] * 2, (form, branch, work)


@pytest.mark.parametrize("marked", ["unpushed", "untracked", "deep", None])
def test_a_marked_line_is_read_or_outside_or_no_pass(bench, monkeypatch, marked):
    check_a_checkout(bench, monkeypatch, marked, 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 3))
@pytest.mark.parametrize("marked", [*PLACES, None])
def test_the_same_in_more_checkouts(bench, monkeypatch, marked, seed):
    check_a_checkout(bench, monkeypatch, marked, seed)


def test_work_in_a_submodule_is_named_and_can_be_excluded(bench, monkeypatch):
    checkout = Checkout(bench)
    bench.pair()
    checkout.put("sub untracked", MARK)
    ran = bench.review()
    assert (ran.code, "lib/untracked.py" in ran.json["banner"]) == (3, True)
    assert "nothing to review" not in bench.run("show", "last", format="text").out
    bench.assert_sound(ran)
    assert bench.review("--include", "*.py").code == 3
    assert bench.review("--exclude", "lib/").code == 0

    checkout.lib.commit()
    # Git gives a hook the outer repository's index.
    monkeypatch.setenv("GIT_INDEX_FILE", str(bench.repo.path / ".git/index"))
    moved = bench.review()
    assert (moved.code, moved.codes) == (0, ["submodule"])

    checkout.lib.write(".git/index", "damaged")
    assert (bench.review().code, bench.review("--staged").code) == (3, 0)


def test_unpushed_commits_on_a_default_branch_that_has_another_name_upstream(bench):
    bench.pair(reviewer([finding()]))
    bench.repo.git("remote", "add", "origin", str(bench.folder / "elsewhere"))
    bench.repo.git("update-ref", "refs/remotes/origin/master", "main")
    bench.repo.git("branch", "-M", "main")
    bench.repo.git("branch", "-u", "origin/master")
    assert bench.review().code == 1


@pytest.mark.parametrize("source", [[], ["--base", "main"]])
def test_a_secret_file_is_withheld_until_it_is_tracked_and_then_masked(bench, source):
    bench.pair()
    bench.repo.write(".env", f"DB_PASSWORD={PASSWORD}\nAPI_TOKEN=hunter22\n{MARK}")
    withheld = bench.review(*source)
    assert (withheld.code, withheld.codes) == (0, ["secret_withheld"])
    assert ".env" in withheld.json["warnings"][0]["message"]
    assert seen_by(bench, MARK) == [False, False]

    bench.repo.git("add", ".env")
    tracked = bench.review(*source)
    assert (tracked.code, seen_by(bench, MARK)) == (0, [True, True])
    logs = [bench.run("export", ran.json["run"], format=None).out for ran in (withheld, tracked)]
    for secret in (PASSWORD, "hunter22"):
        assert (seen_by(bench, secret), secret in "".join(logs)) == ([False, False], False)


def test_our_own_reports_and_exports_are_named_and_not_reviewed(bench):
    bench.pair(reviewer([finding(severity="minor")]))
    run = bench.review().json["run"]
    names = {"json": "json", "sarif": "sarif", "markdown": "md", "html": "html", "text": "txt"}
    for format, suffix in names.items():
        bench.run("show", run, "--output", f"out.{suffix}", format=format)
    bench.run("export", run, "--output", "out.jsonl", format=None)
    ran = bench.review("--base", "main")
    assert (ran.code, ran.codes, len(ran.json["coverage"])) == (0, ["own_output"], 1)

    for file in bench.repo.path.glob("out.*"):
        file.write_text(file.read_text() + MARK)
    assert len(bench.review().json["coverage"]) == 7


def test_a_ledger_in_the_working_tree_is_not_sent(bench):
    bench.pair(reviewer([finding("An earlier word", severity="minor")]))
    bench.ledger = bench.repo.path / "records/ledger.db"
    bench.review()
    again = bench.review("--base", "main")
    read = [file["path"] for file in again.json["coverage"] if file["status"] != "skipped"]
    assert (again.code, read) == (0, ["prices.py"])


def test_an_empty_diff_passes_only_when_it_is_allowed(bench):
    bench.pair()
    ran = bench.review("--diff", "-", "--allow-empty")
    assert (ran.code, ran.codes, ran.json["usage"]["calls"]) == (0, ["empty_diff"], 0)
    assert bench.run("challenge", "-").code == 2
    where = {"config": bench.config, "ledger": bench.ledger, "repo": bench.repo.path}
    for empty in ("", b"\n", bench.repo.write("empty.diff", "")):
        with pytest.raises(UsageError, match="is empty"):
            api.review(empty, **where)
