"""One call: one run of a program."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from crossjudge.providers.process import Finished, run_process
from crossjudge.providers.seats.agents.errors import failure_of, masker_for
from crossjudge.providers.seats.agents.program import Job, Program, ProgramError
from crossjudge.providers.seats.agents.prompt import flatten
from crossjudge.providers.seats.agents.readiness import could_not_start, resolve
from crossjudge.providers.seats.agents.workspace import fresh_workspace
from crossjudge.providers.seats.litellm.errors import timed_out
from crossjudge.state.calls import Reply, SeatError, Signature
from crossjudge.state.seats import Seat

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

# claude wraps every few tokens in some 300 bytes.
_MOST_OUTPUT_BYTES = 64 * 1024 * 1024


async def complete(seat: Seat, messages: Sequence["BaseMessage"], schema: Signature) -> Reply:
    """Raises only SeatError. A reply that was cut or filtered comes back marked as such."""
    program, executable, access = await asyncio.to_thread(resolve, seat)
    prompt = flatten(messages, schema)
    try:
        if (size := len(prompt.with_schema.encode())) > program.longest_prompt_bytes:
            limit = program.longest_prompt_bytes
            raise ProgramError(f"the prompt has {size:,} bytes; it takes {limit:,}", code="context")
        with fresh_workspace() as workspace:
            job = Job(seat, executable, access, prompt, workspace)
            reply = _read(program, job, await _run(program, job))
    except ProgramError as error:
        raise SeatError(failure_of(error, seat, program, access)) from None
    except (OSError, ValueError) as error:
        raise could_not_start(program, error) from None
    masker, cost = masker_for(program, access), reply.cost_usd
    if seat.price:
        sent = reply.input_tokens
        cost = None if sent is None else seat.price.of(sent, reply.output_tokens or 0)
    return reply.model_copy(
        update={
            "text": masker.text(reply.text),
            "model": reply.model and masker.line(reply.model),
            "native_stop": reply.native_stop and masker.line(reply.native_stop),
            "cost_usd": cost,
        }
    )


async def _run(program: Program, job: Job) -> Finished:
    launch = await asyncio.to_thread(program.prepare, job)
    finished = await run_process(
        [str(job.executable), *launch.arguments],
        cwd=job.workspace.cwd,
        env=job.workspace.env(launch.env),
        stdin=launch.stdin.encode(),
        timeout=job.seat.timeout,
        most_bytes=_MOST_OUTPUT_BYTES,
        enough=program.has_failed,
    )
    if finished.timed_out:
        raise SeatError(timed_out(job.seat))
    if finished.overflowed:
        raise ProgramError(f"it printed over {_MOST_OUTPUT_BYTES:,} bytes", code="malformed")
    return finished


def _read(program: Program, job: Job, finished: Finished) -> Reply:
    try:
        return program.read(job, finished)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        # Another version's output is the seat's failure, and must not end the run.
        raise ProgramError(
            f"its output has an unknown form ({error!r})", code="not_ready"
        ) from None
