"""The least that a two-round review through LiteLLM can do: no grounding, no record, no report.

Usage: python bare_review.py MODEL API_BASE MODEL API_BASE
"""

import asyncio
import json
import os
import subprocess
import sys

os.environ.update(
    LITELLM_OFFLINE_MODE="true",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_MODE="PRODUCTION",
)

import litellm


async def ask(seat: tuple[str, str], prompt: str) -> dict:
    model, api_base = seat
    messages = [{"role": "user", "content": prompt}]
    reply = await litellm.acompletion(model, messages, api_base=api_base, api_key="none")
    return json.loads(reply.choices[0].message.content)


def listed(answer: dict) -> str:
    return "\n".join(json.dumps({"id": n} | each) for n, each in enumerate(answer["findings"]))


async def review(seats: list[tuple[str, str]]) -> None:
    diff = subprocess.check_output(["git", "diff", "main"], text=True)
    found = await asyncio.gather(*(ask(seat, f"{diff}\nFind the defects.") for seat in seats))
    tasks = [f"{diff}\nJudge these:\n{listed(answer)}" for answer in reversed(found)]
    print(await asyncio.gather(*map(ask, seats, tasks)))


if __name__ == "__main__":
    asyncio.run(review(list(zip(sys.argv[1::2], sys.argv[2::2], strict=True))))
