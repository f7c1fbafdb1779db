"""Signed exports, with keys from the real openssl and ssh-keygen, and two independent verifiers."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import rfc8785
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from sigstore import dsse
from sigstore.errors import VerificationError

from crossjudge.api.transfer import export_run
from crossjudge.api.verify import verify
from tests.support import ROOT
from tests.support.cli import crossjudge
from tests.support.repos import Repo
from tests.support.reviews import AFTER, BEFORE, config_text, finding

EXAMPLE = ROOT / "examples" / "verify_export.py"
ED25519 = "openssl genpkey -algorithm ed25519 -out key && openssl pkey -in key -pubout -out key.pub"
P256 = (
    "openssl ecparam -name prime256v1 -genkey -out key && openssl ec -in key -pubout -out key.pub"
)
SSH = "ssh-keygen -q -f key -C signer"

pytestmark = pytest.mark.skipif(
    not (os.environ.get("CI") or all(map(shutil.which, ("openssl", "ssh-keygen")))),
    reason="needs openssl and ssh-keygen",
)


def make_keys(folder, command=ED25519):
    folder.mkdir(exist_ok=True)
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)
    return folder / "key", folder / "key.pub"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A review of a branch by scripted seats, and its signed export."""
    folder = tmp_path_factory.mktemp("signing")
    repo = Repo(folder / "repo")
    repo.write("prices.py", BEFORE)
    base = repo.commit()
    repo.git("checkout", "-q", "-b", "change")
    repo.write("prices.py", AFTER + "# Ünïcode \U0001f600\n")
    commit = repo.commit()
    replies = {"findings": {"findings": [finding()]}, "verdicts": {"verdicts": []}}
    (folder / "replies.json").write_text(json.dumps(replies))
    seats = {name: {"script": "replies.json", "family": name} for name in ("one", "two")}
    (folder / "config.toml").write_text(config_text(seats))
    ledger = folder / "ledger.db"
    options = ("--config", folder / "config.toml", "--ledger", ledger, "--format", "json")
    report = crossjudge("review", "--base", "main", *options, cwd=repo.path).json
    key, public = make_keys(folder)
    export = folder / "signed.jsonl"
    assert crossjudge("export", "--sign", key, "--ledger", ledger, "-o", export).code == 0
    lines = [json.loads(line) for line in export.read_text().splitlines()]
    return SimpleNamespace(**locals())


def checks(*arguments, stdin=b""):
    ran = crossjudge("verify", *arguments, "--format", "json", stdin=stdin)
    return ran.code, {check["name"]: check["status"] for check in ran.json["checks"]}


def written(lines):
    Path("edited.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return Path("edited.jsonl").absolute()


def by_sigstore(envelope, public):
    key = load_pem_public_key(public.read_bytes())
    return dsse._verify(key, dsse.Envelope._from_json(json.dumps(envelope)))


def by_example(*arguments):
    return subprocess.run(
        [sys.executable, "-I", EXAMPLE, *arguments], capture_output=True, text=True
    )


@pytest.mark.parametrize("command", [ED25519, P256], ids=["ed25519", "p256"])
def test_sigstore_verifies_the_envelope_for_that_key_alone(run, tmp_path, command):
    key, public = make_keys(tmp_path / "ours", command)
    envelope = json.loads(export_run(sign=key, ledger=run.ledger).splitlines()[-1])
    payload = by_sigstore(envelope, public)
    dsse.Statement(payload)
    statement = json.loads(payload)
    assert statement["subject"][0]["digest"] == {"sha256": run.report["subject"]["sha256"]}
    assert statement["predicate"] == {
        **{name: run.report[name] for name in ("run", "protocol", "head", "outcome", "complete")},
        "commit": run.commit,
        "base": run.base,
        "failOn": "important",
        "families": ["one", "two"],
        "scripted": True,
        "checks": dict.fromkeys(
            ("chain", "same_subject", "blind", "independent", "verdict", "reexecuted"), "held"
        ),
    }
    with pytest.raises(VerificationError):
        by_sigstore(envelope, make_keys(tmp_path / "theirs", command)[1])


@pytest.mark.parametrize(
    "command",
    [
        "openssl genrsa -traditional -out key 2048"
        " && openssl rsa -in key -RSAPublicKey_out >key.pub",
        "openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384 -outform DER -out key"
        " && openssl pkey -inform DER -in key -pubout -outform DER -out key.pub",
        "openssl genpkey -algorithm ed25519 -aes256 -pass pass:sesame -out key"
        " && openssl pkey -in key -passin pass:sesame -pubout -text -out key.pub",
        f"{SSH} -t ed25519 -N ''",
        f"{SSH} -t ecdsa -b 521 -N '' && cp key key.pub",
        f"{SSH} -t ed25519 -a 1 -N sesame",
    ],
    ids=["rsa", "der", "passphrase", "ssh", "ssh-private", "ssh-passphrase"],
)
def test_keys_as_their_tools_write_them(run, tmp_path, monkeypatch, command):
    monkeypatch.setenv("CROSSJUDGE_KEY_PASSPHRASE", "sesame")
    key, public = make_keys(tmp_path, command)
    export = crossjudge("export", "--sign", key, "--ledger", run.ledger).out.encode()
    code, results = checks("-", "--key", run.public, "--key", public, stdin=export)
    assert (code, results["signature"], results["statement"]) == (0, "held", "held")
    assert checks(run.export, "--key", public)[0] == 1


def test_the_key_id_is_the_fingerprint_that_ssh_prints(run, tmp_path):
    key, public = make_keys(tmp_path, f"{SSH} -t ed25519 -N '' && ssh-keygen -lf key >print")
    key.write_text(key.read_text(), encoding="utf-16", newline="\r\n")
    public.write_text(public.read_text(), encoding="utf-8-sig", newline="\r\n")
    Path("signed").write_text(export_run(sign=key, ledger=run.ledger))
    detail = verify(Path("signed"), keys=public).checks[-2].detail
    assert (tmp_path / "print").read_text().split()[1] in detail


@pytest.mark.parametrize(
    ("command", "passphrase", "message"),
    [
        (f"{SSH} -t ed25519 -a 1 -N sesame", "", "has a passphrase"),
        (f"{SSH} -t ed25519 -a 1 -N sesame", "wrong", "does not open"),
        ("openssl genpkey -algorithm ed25519 -aes256 -pass pass:sesame >key", "no", "not open"),
        (f"{ED25519} && mv key.pub key", "", "is a public key"),
        (f"{ED25519} && openssl genpkey -algorithm ed25519 >>key", "", "several keys"),
        ("openssl genrsa -out key 1024", "", "not accepted"),
        ("openssl genpkey -algorithm x25519 -out key", "", "not accepted"),
        ("echo hello >key", "", "is not a key"),
        (": >key", "", "is not a key"),
        (":", "", "cannot be read"),
    ],
)
def test_an_unusable_key_is_named(run, tmp_path, monkeypatch, command, passphrase, message):
    monkeypatch.setenv("CROSSJUDGE_KEY_PASSPHRASE", passphrase)
    ran = crossjudge("export", "--sign", make_keys(tmp_path, command)[0], "--ledger", run.ledger)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_the_subject_must_be_this_very_diff(run):
    def subject(diff):
        code, results = checks(run.export, "--key", run.public, "--subject", "-", stdin=diff)
        return code, results["subject"]

    # The run is incomplete, so even its own diff does not exit 0.
    diff = run.repo.git("diff", "main...change")
    assert subject(diff) == subject(run.repo.git("diff", "--full-index", "main")) == (1, "held")
    for other in (diff.replace(b"item.count", b"item.total"), diff.replace(b"\n", b"\r\n"), b""):
        assert subject(other) == (1, "failed")


def rechained(lines):
    prev = "0" * 64
    for event in (line for line in lines if "seq" in line):
        event["prev"] = prev
        body = {key: value for key, value in event.items() if key != "hash"}
        event["hash"] = prev = hashlib.sha256(rfc8785.dumps(body)).hexdigest()
    return lines


def restated(lines, **changes):
    statement = json.loads(base64.b64decode(lines[-1]["payload"]))
    statement["predicate"] |= changes
    lines[-1]["payload"] = base64.b64encode(json.dumps(statement).encode()).decode()
    return lines


def retimed(lines):
    lines[3]["time"] = "2020-01-01T00:00:00.000000Z"
    return lines


def reheaded(lines):
    seal = next(line for line in rechained(retimed(lines)) if line.get("type") == "sealed")
    return restated(lines, head=seal["hash"])


EDITS = {
    "an event": (retimed, "chain"),
    "an event, with every hash redone": (lambda lines: rechained(retimed(lines)), "statement"),
    "those and the statement": (reheaded, "signature"),
    "the outcome": (lambda lines: restated(lines, outcome="pass"), "signature"),
    "a blob": (lambda lines: [*lines[:-2], lines[-2] | {"text": "x"}, lines[-1]], "chain"),
    "no seal": (lambda lines: [x for x in lines if x.get("type") != "sealed"], "statement"),
    "no envelope": (lambda lines: lines[:-1], "signature"),
    "no signatures": (lambda lines: [*lines[:-1], lines[-1] | {"signatures": []}], "signature"),
    "a broken envelope": (lambda lines: [*lines[:-1], lines[-1] | {"payload": 1}], "chain"),
    "two envelopes": (lambda lines: [*lines, lines[-1]], "chain"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_fails_here_and_in_the_independent_verifier(run, name):
    edit, caught_by = EDITS[name]
    export = written(edit(json.loads(json.dumps(run.lines))))
    code, results = checks(export, "--key", run.public)
    assert (code, results[caught_by]) == (1, "failed")
    assert by_example(export, run.public).returncode == 1


def test_the_independent_verifier_agrees_on_a_sound_record(run, tmp_path):
    expected = f"{run.report['head']} {run.report['outcome']}\n"
    assert by_example(run.export, run.public).stdout == expected
    assert by_example(written(run.lines[:-1])).stdout == expected
    assert "this key" in by_example(run.export, make_keys(tmp_path)[1]).stderr
    for base, check in (("main", "the run passed"), ("change", "this subject")):
        Path("change.diff").write_bytes(run.repo.git("diff", base))
        assert check in by_example(run.export, run.public, "change.diff").stderr


def test_a_signature_is_not_taken_on_trust(run):
    assert checks(run.export)[1]["signature"] == "unprovable"
    assert checks("last", "--ledger", run.ledger, "--key", run.public)[0] == 1
    Path("envelope.json").write_text(json.dumps(run.lines[-1], indent=2))
    diff = run.repo.git("diff", "main")
    code, results = checks("envelope.json", "--key", run.public, "--subject", "-", stdin=diff)
    assert (code, results["signature"], results["subject"]) == (1, "held", "held")


def test_a_signed_export_imports_and_an_unfinished_run_is_not_signed(run):
    assert crossjudge("import", run.export, "--ledger", "whole.db").code == 0
    first = [line for line in run.lines if line.get("seq") == 0 or "blob" in line]
    order = [run.lines[0], *(b for b in first[1:] if b["blob"] in json.dumps(run.lines[0]))]
    assert crossjudge("import", written(order), "--ledger", "part.db").code == 0
    ran = crossjudge("export", "--sign", run.key, "--ledger", "part.db")
    assert (ran.code, "no final seal" in ran.err) == (2, True)


def test_a_forged_run_is_not_signed(run):
    lines = json.loads(json.dumps(run.lines[:-1]))
    next(line for line in lines if line.get("type") == "sealed")["data"]["outcome"] = "pass"
    assert crossjudge("import", written(rechained(lines)), "--ledger", "forged.db").code == 0
    ran = crossjudge("export", "--sign", run.key, "--ledger", "forged.db")
    assert (ran.code, "does not verify" in ran.err) == (2, True)


def test_without_the_extra_signing_names_it_and_the_rest_verifies(run, monkeypatch):
    import crossjudge.providers as providers

    monkeypatch.delitem(sys.modules, "crossjudge.providers.signing")
    monkeypatch.delattr(providers, "signing")
    monkeypatch.setitem(sys.modules, "securesystemslib.dsse", None)
    assert checks(run.export)[0] == 0
    ran = crossjudge("verify", run.export, "--key", run.public)
    assert (ran.code, "`signing` extra" in ran.err) == (2, True)


def test_a_passed_subject_names_what_was_not_checked(bench):
    bench.pair()
    bench.repo.write("notes.py", "LIMIT = 1\n")
    bench.repo.commit("Add notes")
    (patch := bench.folder / "change.diff").write_bytes(bench.repo.git("diff", "main"))
    ran = bench.review("--diff", patch, "--exclude", "notes.py", "--fail-on", "never", format=None)
    assert "Nothing blocks, since fail_on is never." in ran.out
    verified = bench.run("verify", "last", "--subject", patch)
    (said,) = (each["detail"] for each in verified.json["checks"] if each["name"] == "passed")
    assert (verified.code, "left out notes.py" in said, "is never" in said) == (0, True, True)
