"""The YAML 1.2 header of a note. Only plain values are ever built from it."""

import io
import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.scanner import Scanner

# Aliases can make a few lines stand for billions of values.
_MOST_VALUES = 200_000
_MOST_CHARACTERS = 2_000_000
_DEEPEST = 36
_LONGEST_LOOSE = 20_000
_PROSE_KEYS = ("title", "name", "description", "summary")
_TAG = "tag:yaml.org,2002:"


class Unreadable(Exception):
    """The header is not YAML, or is past a limit."""


class Parts(NamedTuple):
    # None if there is no header. With one, the text is `opening + header + closing + body`.
    header: str | None
    body: str
    opening: str = "---\n"
    closing: str = "---\n"


class Timestamp(str):
    """Written without quotes."""


def split(text: str) -> Parts:
    match = re.match(r"(---[ \t]*\r?\n)((?:.*\n)*?)(---[ \t]*(?:\r?\n|\Z))", text)
    return Parts(match[2], text[match.end() :], match[1], match[3]) if match else Parts(None, text)


class _Scanner(Scanner):
    def fetch_flow_collection_start(self, TokenClass: Any, to_push: str) -> None:
        # Scanning slows down with depth, so the limit is checked here, before any value is built.
        if self.flow_level > _DEEPEST:
            raise Unreadable("it is nested too deeply")
        super().fetch_flow_collection_start(TokenClass, to_push)


def _composed(header: str) -> Node | None:
    if len(header) > _MOST_CHARACTERS:
        raise Unreadable(f"it is longer than {_MOST_CHARACTERS} characters")
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _Scanner
    try:
        node: Node | None = yaml.compose(header)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable(f"it is not valid YAML{f' near line {mark.line + 2}' if mark else ''}") from None
    except (RecursionError, ValueError, OverflowError, AssertionError):
        raise Unreadable("it is not valid YAML, or is nested too deeply") from None
    return node


def load(header: str) -> dict[str, Any]:
    """People and models write a title or a description as plain prose, so what YAML would lose of that is kept."""
    try:
        keys = _load_yaml(header)
    except Unreadable:
        if len(header) > _LONGEST_LOOSE or (quoted := _with_quotes(header, _is_no_yaml)) == header:
            raise
        keys = _load_yaml(header := quoted)
    if " #" in header and len(header) <= _LONGEST_LOOSE:
        with suppress(Unreadable):
            return _load_yaml(_with_quotes(header, lambda key, value: False))
    return keys


def _with_quotes(header: str, is_loose: Callable[[str, str], bool]) -> str:
    """With quotes around the values that `is_loose` picks, and around prose such as `PR #77`."""
    lines, result = header.splitlines()[::-1], []
    while lines:
        line = lines.pop()
        if not (entry := re.fullmatch(r"( *)([\w -]+):[ \t]+([^\s#].*)", line)):
            result.append(line)
            continue
        whole = [line]
        while lines and (lines[-1].startswith(f"{entry[1]} ") or not lines[-1].strip()) and entry[2][0] != "-":
            whole.append(lines.pop())
        key, value = entry[2].lower(), " ".join([entry[3], *map(str.strip, whole[1:])]).strip()
        is_cut = key in _PROSE_KEYS and value[0] not in "\"'|>" and re.search(r" #\S", value)
        if is_cut or is_loose(key, "\n".join([entry[3], *whole[1:]])):
            whole = [f"{entry[1]}{entry[2]}: {json.dumps(value, ensure_ascii=False)}"]
        result += whole
    return "\n".join(result) + "\n" if result != header.splitlines() else header


def _is_no_yaml(key: str, value: str) -> bool:
    """A broken list or map stays an error, since its text would be no use. So does a text that was cut short."""
    if (value[0] in "[{&" and key not in _PROSE_KEYS) or (value[0] == '"' and value.count('"') == 1):
        return False
    try:
        _load_yaml(f"key: {value}")
    except Unreadable:
        return True
    return False


def _load_yaml(header: str) -> dict[str, Any]:
    values_left, characters_left = _MOST_VALUES, _MOST_CHARACTERS

    def plain(node: Node, depth: int) -> Any:
        nonlocal values_left, characters_left
        values_left -= 1
        characters_left -= len(node.value) if isinstance(node, ScalarNode) else 0
        if min(values_left, characters_left) < 0 or depth > _DEEPEST:
            raise Unreadable("it expands to too many values, or is nested too deeply")
        if isinstance(node, MappingNode):
            return {_key(key): plain(value, depth + 1) for key, value in node.value}
        if isinstance(node, SequenceNode):
            return [plain(item, depth + 1) for item in node.value]
        return _scalar(node)

    root = _composed(header)
    keys = {} if root is None else plain(root, 0)
    if not isinstance(keys, dict):
        raise Unreadable("it holds no keys")
    return keys


def _key(node: Node) -> str:
    """A template's `{{date}}` reads as a map within a key."""
    return _text(node) if isinstance(node, ScalarNode) else "?"


def _text(node: Node) -> str:
    # Escapes may spell a surrogate pair, or half of one.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _scalar(node: Node) -> object:
    text, kind = _text(node), str(node.tag).removeprefix(_TAG)
    try:
        if kind == "int":
            return int(text, 0) if text.lstrip("+-")[:2] in ("0x", "0o") else int(text)
        if kind == "float" and math.isfinite(number := float(text)):
            return number
    except ValueError:
        return text
    if kind == "null":
        return None
    if kind == "bool":
        return text.lower() == "true"
    return text


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        # Line breaks and invisible characters survive only as escapes.
        return self.represent_scalar(f"{_TAG}str", text, style=None if text.isprintable() else '"')

    def represent_number(self, number: float) -> ScalarNode:
        return self.represent_int(int(number)) if number.is_integer() else self.represent_float(number)


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(float, _Representer.represent_number)
_Representer.add_representer(Timestamp, lambda self, text: self.represent_scalar(f"{_TAG}timestamp", str(text)))


def dump(keys: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.width, yaml.sort_base_mapping_type_on_output = False, 2**30, False  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(keys, text)
    return text.getvalue()


class _OneLine(list[Any]):
    """Written as `[a, b]`."""


_Representer.add_representer(
    _OneLine, lambda self, items: self.represent_sequence(f"{_TAG}seq", items, flow_style=True)
)


def with_keys(header: str, keys: dict[str, Any], ending: str = "\n") -> str:
    """`header` with these keys set, or removed for None, and every other line as it was."""
    for name, value in keys.items():
        root = _composed(header)
        if root is not None and (not isinstance(root, MappingNode) or root.flow_style):
            raise Unreadable("it is not a plain list of keys")
        found = [(key, old) for key, old in (root.value if root else ()) if _key(key).lower() == name.lower()]
        if found:
            header = _replaced(header, *found[-1], value, ending)
        elif value is not None:
            header += dump({name: value}).replace("\n", ending)
    return header


def _replaced(header: str, key: Node, old: Node, value: Any, ending: str) -> str:
    if isinstance(value, list | tuple) and isinstance(old, SequenceNode):
        if old.flow_style:
            value = _OneLine(value)
        elif value and _has_an_item_a_line(key, old):
            return _with_items(header, old, list(value), ending)
    # The parser gives an omitted value the position of whatever follows it.
    is_left_out = old.start_mark.index == old.end_mark.index
    stop = len(header[: max(0 if is_left_out else _end_of(old), key.end_mark.index)].rstrip())
    end = header.index("\n", stop) + 1
    lines = [] if value is None else [line + ending for line in dump({_key(key): value}).splitlines()]
    # In prose, `#77` is a part of the value that is being replaced.
    remark = r"#(?:\s.*)?" if _key(key).lower() in _PROSE_KEYS else "#.*"
    if lines and (comment := re.fullmatch(rf":?([ \t]*(?:{remark})?\r?\n)", header[stop:end])):
        lines[0] = lines[0].removesuffix(ending) + comment[1]
    return header[: key.start_mark.index] + "".join(lines) + header[end:]


def _has_an_item_a_line(key: Node, items: SequenceNode) -> bool:
    return all(
        isinstance(item, ScalarNode) and item.value and key.end_mark.line < item.start_mark.line == item.end_mark.line
        for item in items.value
    )


def _with_items(header: str, old: SequenceNode, items: list[Any], ending: str) -> str:
    """Items that stay keep their lines, with any comment. New ones come last."""
    last = old.value[-1]
    lead = header[header.rfind("\n", 0, last.start_mark.index) + 1 : last.start_mark.index]
    indent, end = lead.partition("-")[0], header.index("\n", last.end_mark.index) + 1
    added = [item for item in items if item not in map(_scalar, old.value)]
    lines = dump({"items": added}).splitlines()[1:]
    header = header[:end] + "".join(indent + line.lstrip() + ending for line in lines) + header[end:]
    for item in reversed(old.value):
        if _scalar(item) not in items:
            start, end = header.rfind("\n", 0, item.start_mark.index), header.index("\n", item.end_mark.index)
            header = header[:start] + header[end:]
    return header


def _end_of(node: Node) -> int:
    """The end of a block list or map includes the comments after it, so the end of its last value is used."""
    while not isinstance(node, ScalarNode) and node.value and not getattr(node, "flow_style", False):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return int(node.end_mark.index)
