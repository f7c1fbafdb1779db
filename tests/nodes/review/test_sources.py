"""Where the diff comes from, and what is made of odd changes."""

import subprocess
import zlib

import pytest

from tests.support.reviews import AFTER, BEFORE, finding, reviewer

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + zlib.compress(bytes(range(256)) * 4)


def coverage(ran):
    return {file["path"]: file["status"] for file in ran.json["coverage"]}


def test_each_source_flag_takes_its_own_part_of_the_work(bench):
    bench.pair()
    bench.repo.write("staged.py", "a = 1\n")
    bench.repo.git("add", "staged.py")
    bench.repo.write("cart.py", "edited = 1\n")
    bench.repo.write("untracked.py", "b = 1\n")
    everything = bench.review()
    assert set(coverage(everything)) == {"prices.py", "staged.py", "cart.py", "untracked.py"}
    assert (
        "working tree against its merge base with main" in everything.json["source"]["description"]
    )
    staged = bench.review("--staged")
    assert (staged.code, set(coverage(staged)), staged.codes) == (0, {"staged.py"}, ["unstaged"])
    assert "cart.py, untracked.py" in staged.json["warnings"][0]["message"]
    assert set(coverage(bench.review("--staged", "--base", "main"))) == {"prices.py", "staged.py"}
    assert coverage(bench.review("--base", "main")) == coverage(everything)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_saved_or_mailed_patch_is_the_same_diff(bench, save):
    alpha, _ = bench.pair(reviewer([finding()]))
    from_git = bench.review().json
    mailed = save(bench.repo.git("format-patch", "--stdout", "main"))
    supplied = bench.review("--diff", "-", stdin=mailed).json
    assert supplied["subject"]["shown_sha256"] == from_git["subject"]["shown_sha256"]
    assert supplied["findings"] == from_git["findings"]
    assert "Count each item" not in alpha.requests[-1].prompt


def test_plain_diff_u(bench):
    bench.pair(reviewer([finding()]))
    for side, text in (("old", BEFORE), ("new", AFTER)):
        (bench.folder / side).mkdir()
        (bench.folder / side / "prices.py").write_text(text)
    patch = subprocess.run(["diff", "-ru", "old", "new"], cwd=bench.folder, capture_output=True)
    ran = bench.review("--diff", "-", stdin=patch.stdout)
    assert (ran.code, ran.json["findings"][0]["grounded"]) == (1, True)


def test_an_empty_diff_passes_with_no_seat_and_no_call(bench):
    ran = bench.review("--base", "HEAD")
    assert (ran.code, ran.codes, ran.json["usage"]["calls"]) == (0, ["empty_diff"], 0)
    assert "diff is empty" in bench.run("show", "last", format="text").out
    bench.assert_sound(ran)


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["--diff", "-"], b"Dear reviewer, it is all fine.\n", "diff"),
        (["--diff", "-"], b"--- a/x\n+++ b/x\n@@ -1,5 +1,5 @@\n-a\n", "hunk"),
        (["--diff", "-"], b"", "--allow-empty"),
        (["--diff", "-", "--allow-degraded"], b"\xef\xbb\xbf \r\n", "--allow-empty"),
        (["--diff", "absent.diff"], b"", "absent.diff"),
        (["--diff", "."], b"", "directory"),
        (["--base", "nowhere"], b"", "nowhere"),
        (["--diff", "-", "--staged"], b"", "one source"),
        (["--post", "--staged"], b"", "pull request"),
        (["--until", "r9"], b"", "r9"),
        (["--budget", "lots"], b"", "budget"),
        (["--budget", "nan"], b"", "budget"),
        (["--timeout", "0"], b"", "timeout"),
        (["--seat", "alpah"], b"", "Did you mean 'alpha'"),
        (["--seat", "openai/mystery"], b"", "never guessed"),
        (["--output", "."], b"", "cannot be written"),
    ],
)
def test_bad_input_is_exit_2_before_anything_is_spent(bench, arguments, stdin, cause):
    bench.pair()
    ran = bench.review(*arguments, stdin=stdin)
    assert (ran.code, ran.out, cause in ran.err) == (2, "", True), ran.err
    assert bench.calls() == {"alpha": [], "beta": []}
    assert not bench.ledger.exists()


def test_past_the_size_limit_it_takes_force(bench):
    bench.pair()
    bench.repo.write("big.py", "x = 1\n" * 4997)
    refused = bench.review()
    assert refused.code == 2
    assert all(text in refused.err for text in ("5,001 changed lines", "cost: $", "--force"))
    assert bench.review("--exclude", "prices.py").code == 0
    assert bench.review("--force").code == 0


def test_odd_files_are_read_and_a_true_binary_is_skipped(bench):
    bench.repo.write("memo.txt", "import os\n")
    bench.repo.write("run.sh", "echo\n")
    bench.repo.commit()
    bench.repo.git("branch", "-f", "main")
    bench.repo.git("mv", "memo.txt", "hook.py")
    (bench.repo.path / "run.sh").chmod(0o755)
    texts = {
        ".gitattributes": "*.py -diff\n",
        "señal/pago.py": "quoted = 1\n",
        "plan b/run.py": "a = '\f\u2028'\nthird = 3\n",
        "latin.py": "café = 1\n".encode("latin-1"),
        "wide.py": "wide = 1\n".encode("utf-16"),
        "nul.js": b"// \0\nevil()\n",
    }
    for path, content in (texts | {"logo.png": PNG}).items():
        bench.repo.write(path, content)
    drifted = finding(path="plan b/run.py", line=4, quote="third = 3")
    alpha, _ = bench.pair(reviewer([drifted], "refute"), reviewer(verdict="refute"))
    ran = bench.review()
    assert (ran.code, ran.json["findings"][0]["line"]) == (0, 2)
    assert coverage(ran) == dict.fromkeys([*texts, "hook.py", "run.sh"], "reviewed") | {
        "logo.png": "skipped"
    }
    shown = ("quoted = 1", "café = 1", "wide = 1", "evil()", "rename to hook.py", "new mode 100755")
    assert all(text in alpha.requests[0].prompt for text in shown)
    bench.assert_sound(ran)


def test_a_submodule_shows_both_commits_and_says_it_was_not_read(bench):
    def point_at(commit):
        bench.repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor")

    point_at("1" * 40)
    bench.repo.git("commit", "-qm", "Vendor")
    point_at("2" * 40)
    bench.repo.git("config", "diff.submodule", "log")
    alpha, _ = bench.pair()
    ran = bench.review("--staged")
    assert all(digit * 40 in alpha.requests[0].prompt for digit in "12")
    assert "contents were not read" in ran.json["coverage"][0]["reason"]


def test_source_that_a_supplied_diff_calls_binary_is_not_a_pass(bench):
    bench.pair()
    bench.repo.write(".gitattributes", "*.py -diff\n")
    ran = bench.review("--diff", "-", "--allow-degraded", stdin=bench.repo.git("diff", "main"))
    assert (ran.code, coverage(ran), ran.codes) == (3, {"prices.py": "partial"}, ["file_unread"])
