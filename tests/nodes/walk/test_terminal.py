"""`walk` on a real pseudo-terminal, read as a terminal would draw it."""

import os
import re
import termios

from tests.support.reviews import finding, reviewer
from tests.support.terminal import Terminal


def test_fifty_findings_by_single_keys_across_a_kill(bench):
    many = [finding(f"Defect {n}", rationale="Why. " * 20) for n in range(49)]
    long = finding("Long \x1b[2J one", rationale="Words. " * 200 + "字" * 100 + "The-end.")
    bench.pair(
        reviewer([*many, long]),
        reviewer(verdict=lambda a: "refute" * ("7" in a["title"]) or "confirm"),
    )
    reviewed = bench.review().json
    ids = [each["id"] for each in reviewed["findings"]]

    def decided():
        report = bench.run("walk").json
        return {d["finding"]: (d["decision"], d["note"]) for d in report["decisions"]}

    with Terminal(*bench.arguments("walk")) as terminal:
        first = terminal.shows("q quit")
        assert "Finding 1 of 50" in first
        assert "> 11 │     return total(items) / len(items)" in first
        terminal.shows("Finding 2 of 50", "a")
        terminal.shows("Finding 3 of 50", "Dnot ours: éx\x7f\r")
        terminal.shows("Finding 4 of 50", "s")
        terminal.shows("Finding 5 of 50", "\x1b[200~aaa\ndad\x1b[201~f")
        terminal.shows("Dismissed. Note: not ours: é", "bb\x1b[D")
        terminal.shows("2 accepted, 1 deferred, 47 undecided", "a")
        terminal.process.kill()
    kept = {ids[0]: ("accept", None), ids[1]: ("accept", "not ours: é"), ids[3]: ("defer", None)}
    assert decided() == kept

    with Terminal(*bench.arguments("walk")) as terminal:
        assert "Finding 3 of 50" in terminal.shows("Going on from 2 accepted")
        place = [each["title"][:4] for each in reviewed["findings"]].index("Long") + 1
        assert "Long \\x1b[2J one" in terminal.shows("↓", f"g{place}\r")
        terminal.shows("The-end.", "j" + "\x1b[6~" * 3)
        terminal.shows("Any key goes back", "?")
        assert f"> · {place} important" in terminal.shows("Enter open", "al")
        terminal.shows(f"Finding {place - 1} of 50", "k")
        terminal.shows("> 11 │", "\r")
        # This kill falls among commits. Whatever the screen has counted must be in the ledger.
        os.write(terminal.ours, b"d" * 40)
        counted = re.search(r"(\d+) dismissed", terminal.shows("dismissed, 1 deferred"))
        terminal.process.kill()
    saved = len(decided()) - len(kept)
    assert saved >= int(counted[1])

    with Terminal(*bench.arguments("walk")) as terminal:
        usual = termios.tcgetattr(terminal.theirs)
        terminal.shows("Every finding has a decision", "d" * (47 - saved))
        os.write(terminal.ours, b"q")
        terminal.shows("Head")
        assert terminal.process.wait(120) == 0
        assert termios.tcgetattr(terminal.theirs) == usual
    assert decided() == dict.fromkeys(ids, ("dismiss", None)) | kept
    walked = bench.run("walk")
    assert walked.json["complete"]
    bench.assert_sound(walked)
