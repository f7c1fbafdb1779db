"""What we write is no more readable than it was, and replaces only what the user named."""

import os
import stat
from pathlib import Path

import pytest

from tests.support.cli import crossjudge
from tests.support.reviews import reviewer


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def open_to_others(folder: Path) -> list[str]:
    return [p.name for p in folder.rglob("*") if mode_of(p) & 0o077 and p.name != ".gitignore"]


def test_a_new_ledger_and_all_beside_it_are_the_owners_alone(bench):
    during = {}

    def looking(_):
        during.update({path.name: mode_of(path) for path in bench.ledger.parent.rglob("*")})
        return {"findings": []}

    bench.pair(reviewer(r1=looking))
    assert bench.review().code == 0
    assert {"ledger.db-wal", "ledger.db-shm", "ledger.db-locks"} < during.keys()
    assert set(during.values()) == {0o600, 0o700}
    assert open_to_others(bench.ledger.parent) == []


def test_an_existing_default_ledger_is_closed_and_one_elsewhere_keeps_its_mode(tmp_path):
    assert crossjudge("demo", cwd=tmp_path).code == 0
    folder = tmp_path / ".crossjudge"
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    assert crossjudge("runs", cwd=tmp_path).code == 0
    assert (mode_of(folder), open_to_others(folder)) == (0o700, [])

    (shared := (folder / "ledger.db").rename(tmp_path / "shared.db")).chmod(0o660)
    assert crossjudge("demo", "--ledger", shared, cwd=tmp_path).code == 0
    assert mode_of(shared) == 0o660


@pytest.mark.parametrize("command", ["show", "export"])
def test_an_output_is_private_when_new_and_then_keeps_its_mode(tmp_path, command):
    crossjudge("demo", cwd=tmp_path)
    output = tmp_path / "out"
    assert crossjudge(command, "-o", output, cwd=tmp_path).code == 0
    assert mode_of(output) == 0o600
    for mode in (0o600, 0o640, 0o666):
        output.chmod(mode)
        assert crossjudge(command, "-o", output, cwd=tmp_path).code == 0
        assert mode_of(output) == mode


def test_packet_replaces_only_a_packet_or_the_file_that_is_named(tmp_path):
    (tmp_path / "report.md").write_text("It is 5.\n")
    (packet := tmp_path / "packet.md").write_text("My notes on TCP.\n")
    ran = crossjudge("packet", "report.md", cwd=tmp_path)
    assert (ran.code, packet.read_text()) == (2, "My notes on TCP.\n")
    assert "-o packet.md" in ran.err
    assert crossjudge("packet", "report.md", "-o", "packet.md", cwd=tmp_path).code == 0
    (tmp_path / "report.md").write_text("It is 6.\n")
    assert crossjudge("packet", "report.md", cwd=tmp_path).code == 0
    assert "It is 6." in packet.read_text()


@pytest.mark.slow
def test_a_later_figures_outline_replaces_only_an_outline(tmp_path):
    script = "import matplotlib.pyplot as plt\nfor _ in 'ab':\n    plt.figure().text(.5, .5, 'A')\n"
    (tmp_path / "figure.py").write_text(script)
    (second := tmp_path / "out-2.png").write_bytes(b"a photo")
    command = ("render", "figure.py", "--outline", "out.png", "--scale", "1")
    ran = crossjudge(*command, cwd=tmp_path)
    assert (ran.code, "out-2.png" in ran.err, second.read_bytes()) == (2, True, b"a photo")
    second.unlink()
    assert [crossjudge(*command, cwd=tmp_path).code for _ in range(2)] == [0, 0]
