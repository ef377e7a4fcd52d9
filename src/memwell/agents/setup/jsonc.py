"""Editing JSON that may have comments and trailing commas. Whatever an edit does not concern keeps its bytes."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_SPACE_AND_COMMENTS = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int
    node: "_Node"
    comma: int | None  # the position of the comma after it


class _Node(NamedTuple):
    start: int
    end: int
    value: Any
    items: Sequence[_Item] = ()


def loads(text: str) -> dict[str, Any]:
    """The object that the text holds; a blank text counts as an empty one. Raises ValueError for anything else."""
    return dict(_parse_document(text).value) if text.strip() else {}


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value, making the objects that lead to it. An index just past the end of a list appends."""
    text = text if text.strip() else "{}\n"
    node = _parse_document(text)
    for depth, key in enumerate(keys):
        if not isinstance(node.value, dict if isinstance(key, str) else list):
            kind = "an object" if isinstance(key, str) else "a list"
            raise ValueError(f"{'.'.join(map(str, keys[:depth]))} is not {kind}")
        if (item := _find(node, key)) is None:
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _insert(text, node, key, value)
        node = item.node
    if node.value == value:
        return text
    return text[: node.start] + _formatted(text, value, _margin(text, node.start)) + text[node.end :]


def remove(text: str, keys: Keys) -> str:
    """Remove a value if it is there, and then each container that this leaves with nothing in it."""
    trail = _nodes_along(text, keys)
    if len(trail) <= len(keys):
        return text
    text = _cut(text, trail[-2], keys[-1])
    parent = _nodes_along(text, keys[:-1])[-1]
    if text[parent.start + 1 : parent.end - 1].strip():
        return text
    if len(keys) > 1:
        return remove(text, keys[:-1])
    return text[: parent.start + 1] + text[parent.end - 1 :]


def _nodes_along(text: str, keys: Keys) -> list[_Node]:
    nodes = [_parse_document(text)] if text.strip() else []
    for key in keys:
        if not nodes or (item := _find(nodes[-1], key)) is None:
            break
        nodes.append(item.node)
    return nodes


def _find(node: _Node, key: str | int) -> _Item | None:
    # Of two equal keys, clients read the last.
    return next((item for item in reversed(node.items) if item.key == key), None)


def _insert(text: str, node: _Node, key: str | int, value: object) -> str:
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    last = node.items[-1] if node.items else None
    # Insert after any comments, so that they stay with the value that they describe.
    at = len(text[: node.end - 1].rstrip())
    outer = _margin(text, node.start)
    has_lines = "\n" in text[node.start : node.end]
    if last and not has_lines:
        new = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        if last and "\n" in text[node.start : last.start]:
            margin = _margin(text, last.start)
        else:
            margin = outer + _indent_unit(text)
        new = f"\n{margin}{label}{_formatted(text, value, margin)}"
    if last is None:
        rest = text[at:] if has_lines else f"\n{outer}{text[node.end - 1 :]}"
        return text[:at] + new + rest
    if last.comma is not None:
        return f"{text[:at]}{new},{text[at:]}"
    return f"{text[: last.node.end]},{text[last.node.end : at]}{new}{text[at:]}"


def _cut(text: str, node: _Node, key: str | int) -> str:
    item = _find(node, key)
    assert item
    before, after = text[: item.start], text[item.node.end :]
    if item.comma is not None:
        after = text[item.node.end : item.comma] + text[item.comma + 1 :]
    elif len(node.items) > 1 and (comma := node.items[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    # What follows on the same line must not be drawn up into a comment on the line before.
    is_comment_above = "//" in before.rstrip().rpartition("\n")[2]
    if is_comment_above and not after.startswith(("\n", "\r")):
        return before + after
    return before.rstrip() + after


def _formatted(text: str, value: object, margin: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=_indent_unit(text)).replace("\n", "\n" + margin)


def _indent_unit(text: str) -> str:
    indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return indented[0] if indented else "  "


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _parse_document(text: str) -> _Node:
    try:
        root = _parse(text, _skip_space(text, 0))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if (end := _skip_space(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    if not isinstance(root.value, dict):
        raise ValueError("it does not hold a JSON object")
    return root


def _skip_space(text: str, at: int) -> int:
    gap = _SPACE_AND_COMMENTS.match(text, at)
    return gap.end() if gap else at


def _parse(text: str, start: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        scalar, end = _SCALAR.raw_decode(text, start)
        return _Node(start, end, scalar)
    items: list[_Item] = []
    at = _skip_space(text, start + 1)
    while not text.startswith(closer, at):
        if items and items[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        key, value_at = _parse_key(text, at) if closer == "}" else (len(items), at)
        node = _parse(text, value_at)
        end = _skip_space(text, node.end)
        has_comma = text.startswith(",", end)
        items.append(_Item(key, at, node, end if has_comma else None))
        at = _skip_space(text, end + 1) if has_comma else end
    value = {item.key: item.node.value for item in items} if closer == "}" else [item.node.value for item in items]
    return _Node(start, at + 1, value, items)


def _parse_key(text: str, at: int) -> tuple[str | int, int]:
    """The key, and where its value starts."""
    key = _parse(text, at)
    colon = _skip_space(text, key.end)
    if not (isinstance(key.value, str) and text.startswith(":", colon)):
        raise json.JSONDecodeError("Expecting a name in double quotes and ':'", text, at)
    return key.value, _skip_space(text, colon + 1)
