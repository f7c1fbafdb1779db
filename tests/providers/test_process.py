"""Running a child within limits."""

import asyncio
import os
import select

import pytest

from crossjudge.providers.process import (
    Finished,
    StartError,
    allowed_environment,
    keyless_environment,
    run_blocking,
    run_process,
)


def run(script: str, **options):
    limits = {"timeout": 60, "most_bytes": 1_000_000} | options
    return run_process(["sh", "-c", script], cwd=".", env=os.environ, **limits)


@pytest.fixture
def lifeline():
    """A pipe that a grandchild holds open, so that it reads as ended only once that is dead."""
    os.mkfifo("lifeline")
    descriptor = os.open("lifeline", os.O_RDONLY | os.O_NONBLOCK)
    yield descriptor
    os.close(descriptor)


def next_from(descriptor: int) -> bytes | None:
    return os.read(descriptor, 100) if select.select([descriptor], [], [], 30)[0] else None


def test_both_streams_and_the_code_come_back():
    data = bytes(range(256)) * 2000

    finished = asyncio.run(run("cat; echo oops >&2; exit 3", stdin=data))

    assert finished == Finished(3, data, b"oops\n")


def test_a_child_may_ignore_its_input():
    assert asyncio.run(run("echo hi", stdin=b"x" * 5_000_000)) == Finished(0, b"hi\n", b"")


@pytest.mark.parametrize("script", ["yes", "yes >&2"])
def test_endless_output_is_capped(script):
    finished = asyncio.run(run(script, most_bytes=100))

    assert finished.problem == "was stopped for printing more than 100 bytes"
    assert len(finished.stdout + finished.stderr) == 100


def test_a_line_can_end_the_child():
    script = "printf st; sleep 0.1; echo op; sleep 600"

    finished = asyncio.run(run(script, enough=lambda line: line == b"stop"))

    assert (finished.stdout, finished.stopped) == (b"stop\n", None)


@pytest.mark.parametrize("ending", ["timeout", "cancel", "exit"])
def test_no_grandchild_outlives_the_call(ending, lifeline):
    script = "exec 3>lifeline; sleep 600 & echo up >&3" + ("" if ending == "exit" else "; wait")

    async def scenario():
        task = asyncio.create_task(run(script, timeout=1 if ending == "timeout" else 60))
        assert await asyncio.to_thread(next_from, lifeline) == b"up\n"
        if ending == "cancel":
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
        else:
            assert (await task).timed_out == (1 if ending == "timeout" else None)

    asyncio.run(scenario())
    assert next_from(lifeline) == b""


def test_a_call_cancelled_while_it_starts_leaves_no_grandchild(lifeline):
    async def scenario():
        task = asyncio.create_task(run("exec 3>lifeline; sleep 20 & echo up >&3; wait; echo >&3"))
        for _ in range(2):
            await asyncio.sleep(0)
        # Blocking the loop here keeps asyncio from connecting the pipes.
        assert next_from(lifeline) == b"up\n"
        task.cancel()
        await asyncio.wait([task], timeout=15)
        assert task.cancelled()

    asyncio.run(scenario())
    assert next_from(lifeline) == b""


def test_a_missing_program_raises():
    with pytest.raises(StartError, match="could not be started"):
        asyncio.run(run_process(["./absent"], cwd=".", env={}, timeout=60, most_bytes=1))
    with pytest.raises(StartError) as raised:
        run_blocking(["./absent"], env={}, timeout=60)
    assert raised.value.is_missing


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("exit 3", None),
        ("exec sleep 60", "was stopped after 2 seconds"),
        ("kill $$", "was ended by signal 15"),
    ],
)
def test_both_ways_of_running_word_an_ending_alike(script, problem):
    assert asyncio.run(run(script, timeout=2)).problem == problem
    assert run_blocking(["sh", "-c", script], env=os.environ, timeout=2).problem == problem


def test_an_environment_holds_no_key_and_no_relative_folder(monkeypatch):
    ours = {
        "PATH": os.pathsep.join([".", "/opt/tools", "", "bin"]),
        "LANG": "C",
        "TOOL_HOME": "/opt/tool",
        "TOOL_LOGIN": "named-as-1-key",
        "PGHOST": "db.example",
        "PGPASSWORD": "hunter-2-hunter",
        "DATABASE": "postgres://me:hunter-3-hunter@db.example",
    }
    monkeypatch.setattr(os, "environ", ours)
    kept = {"PATH": "/opt/tools", "LANG": "C", "TOOL_HOME": "/opt/tool"}

    assert allowed_environment(r"TOOL_\w+", ["TOOL_LOGIN"]) == kept | {"NO_COLOR": "1"}
    keyless = keyless_environment(["TOOL_LOGIN"])
    assert {name: keyless[name] for name in ours.keys() & keyless} == kept | {
        "PGHOST": "db.example"
    }
