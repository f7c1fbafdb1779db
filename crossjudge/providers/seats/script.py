"""Canned replies, for demos and tests.

A script maps a schema's name to its reply. A listed item that has a `title` and no `id` answers
the item of that title in the prompt, since ids differ from run to run. A list of `{when, reply}`
gives the first reply whose `when` is in the prompt. Inside a reply that is an object,
`{"id_of": TITLE}` stands for that item's id.
"""

import json
import re
from decimal import Decimal
from typing import Any

from crossjudge.providers.seats.backend import FREE, ReadFile, SeatBackend, SeatFacts, SeatRequest
from crossjudge.state.calls import Reply, SeatError
from crossjudge.state.errors import UsageError
from crossjudge.state.seats import Price, Seat, SeatSettings
from crossjudge.text.nesting import DEEPEST_SETTING, check_nesting

_PROMPT_ITEM = re.compile(r'^(\{"id": .*\}),?$', re.MULTILINE)


class ScriptBackend(SeatBackend):
    is_model = False

    def facts(self, written: SeatSettings, read: ReadFile) -> SeatFacts:
        path = written.script or ""
        text = read(path, "script")
        try:
            if isinstance(replies := json.loads(text), dict):
                check_nesting(replies, DEEPEST_SETTING)
                return SeatFacts(replies=text)
        except RecursionError:
            cause = f"the script {path} is nested over {DEEPEST_SETTING} deep."
            raise UsageError(cause, "That is the limit.") from None
        except ValueError as error:
            raise UsageError(f"the script {path} is not JSON: {error}.", "Correct it.") from None
        raise UsageError(
            f"{path} is not a JSON object.", 'Write {"findings": […], "verdicts": […]}.'
        )

    def price(self, model: str) -> Price | None:
        return FREE

    async def complete(self, seat: Seat, request: SeatRequest) -> Reply:
        return scripted_reply(seat.replies or "{}", request.answer.name, request.messages[1].text)


def scripted_reply(script: str, schema_name: str, prompt: str) -> Reply:
    replies = json.loads(script)
    reply = replies.get(schema_name)
    if reply and isinstance(reply, list) and all("when" in each for each in reply):
        reply = next((each["reply"] for each in reply if each["when"] in prompt), None)
    if reply is None:
        message = f'the script has no "{schema_name}" reply for this prompt'
        raise SeatError.of("bad_request", message, "Add one to the script.")
    if isinstance(reply, list):
        asked = _items_in(prompt)
        reply = {schema_name: _answering(reply, asked) if asked else reply}
    elif '"id_of"' in (written := json.dumps(reply)):
        ids = {each["title"]: each["id"] for each in _items_in(prompt)}
        reply = json.loads(written, object_hook=lambda each: ids.get(each.get("id_of"), each))
    text = reply if isinstance(reply, str) else json.dumps(reply, indent=2)
    return Reply(text=text, model="scripted", stop="complete", cost_usd=Decimal())


def _items_in(prompt: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in _PROMPT_ITEM.findall(prompt.rpartition("<<<")[2])]


def _answering(items: list[Any], asked: list[dict[str, Any]]) -> list[Any]:
    by_title = {item.get("title"): item for item in items if isinstance(item, dict)}
    return [
        {"id": each["id"]} | {k: v for k, v in by_title[each["title"]].items() if k != "title"}
        for each in asked
        if each["title"] in by_title
    ]
