"""Canned replies, for demos and tests.

A script maps a schema's name to its reply. A listed item that has a `title` and no `id` answers
the item of that title in the prompt, since ids differ from run to run.
"""

import json
import re
from decimal import Decimal
from typing import Any

from crossjudge.state.calls import Failure, Reply, SeatError

_PROMPT_ITEM = re.compile(r'^(\{"id": .*\}),?$', re.MULTILINE)


def scripted_reply(script: str, schema_name: str, task: str) -> Reply:
    replies = json.loads(script)
    if schema_name not in replies:
        raise SeatError(
            Failure(
                code="bad_request",
                message=f'the script has no "{schema_name}" reply',
                cure="Add one to the script.",
            )
        )
    reply = replies[schema_name]
    if isinstance(reply, list):
        asked = [json.loads(line) for line in _PROMPT_ITEM.findall(task)]
        reply = {schema_name: _answering(reply, asked) if asked else reply}
    text = reply if isinstance(reply, str) else json.dumps(reply, indent=2)
    return Reply(text=text, model="scripted", stop="complete", cost_usd=Decimal())


def _answering(items: list[Any], asked: list[dict[str, Any]]) -> list[Any]:
    by_title = {item.get("title"): item for item in items if isinstance(item, dict)}
    return [
        {"id": each["id"]} | {k: v for k, v in by_title[each["title"]].items() if k != "title"}
        for each in asked
        if each["title"] in by_title
    ]
