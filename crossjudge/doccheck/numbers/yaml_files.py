"""YAML, built from the parser's events so that no tag runs and no alias explodes."""

import re
from typing import Any

import yaml

from crossjudge.doccheck.numbers.values import (
    DEEPEST,
    MOST_NODES,
    TOO_DEEP,
    UnreadableError,
    Values,
    read_tree,
)


def read_yaml(text: str, values: Values) -> None:
    try:
        # YAML forbids indenting with tabs, but people do it.
        documents = _documents(re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text))
    except yaml.YAMLError as error:
        # libyaml reads ahead, and so meets its own limit before we meet ours.
        if "maximum nesting depth" in str(error):
            raise UnreadableError(TOO_DEEP) from None
        raise UnreadableError(f"it is not YAML ({' '.join(str(error).split())})") from None
    read_tree(documents[0] if len(documents) == 1 else documents, "", values)


def _documents(text: str) -> list[Any]:
    # Each open collection's items, anchor, and the count of nodes when it opened.
    stack: list[tuple[list[Any], str | None, int]] = [([], None, 0)]
    anchors: dict[str | None, tuple[Any, int]] = {}
    nodes = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(([], event.anchor, nodes))
            nodes += 1
            if len(stack) > DEEPEST + 1:
                raise UnreadableError(TOO_DEEP)
            continue
        node: Any
        if isinstance(event, yaml.CollectionEndEvent):
            items, anchor, before = stack.pop()
            node = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
            anchors[anchor] = node, nodes - before
        elif isinstance(event, yaml.ScalarEvent):
            node = None if (event.tag or "").endswith(":binary") else event.value
            anchors[event.anchor] = node, 1
            nodes += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise UnreadableError(f"its alias *{event.anchor} is undefined, or inside itself")
            node, size = anchors[event.anchor]
            nodes += size
        else:
            continue
        if nodes > MOST_NODES:
            raise UnreadableError(f"it expands to over {MOST_NODES:,} nodes, the limit")
        stack[-1][0].append(node)
    return stack[0][0]


def _mapping(items: list[Any]) -> dict[str, Any]:
    inherited: dict[str, Any] = {}
    own = {}
    for number, (key, value) in enumerate(zip(items[::2], items[1::2], strict=True)):
        if key == "<<":
            for parent in value if isinstance(value, list) else [value]:
                inherited = parent | inherited if isinstance(parent, dict) else inherited
        else:
            own[key if isinstance(key, str) else f"[{number}]"] = value
    return inherited | own
