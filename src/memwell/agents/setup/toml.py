"""Putting one table into a TOML file, and taking it out.

tomlkit counts the comments above a table as part of the table before, and would move or delete them with it.
So whole lines are added and removed if the result parses as expected, and tomlkit edits it only otherwise.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit

_MARK = "  # added by memwell init"


def put(text: str, group: str, name: str, table: Mapping[str, Any]) -> str:
    present = tomllib.loads(text).get(group, {})
    if not isinstance(present, dict):
        raise ValueError(f"{group} is not a table")
    if present.get(name) == table:
        return text
    text = remove(text, group, name)
    appended = (text.removesuffix("\n") + "\n\n" if text else "") + tomlkit.dumps({group: {name: table}})
    with suppress(tomllib.TOMLDecodeError):
        tomllib.loads(appended)
        return appended
    # An inline table cannot be continued further down.
    document: Any = tomlkit.parse(text)
    document[group][name] = table
    return tomlkit.dumps(document)


def remove(text: str, group: str, name: str) -> str:
    expected = tomllib.loads(text)
    if expected.get(group, {}).pop(name, None) is None:
        return text
    header = rf"""^[ \t]*\[{re.escape(group)}\.["']?{re.escape(name)}["']?[\].].*\n?"""
    body = r"(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n?)*"
    shorter = re.sub(rf"(?:^\n)?{header}{body}", "", text, flags=re.MULTILINE)
    with suppress(tomllib.TOMLDecodeError):
        if {group: {}} | tomllib.loads(shorter) == expected:
            return shorter
    document: Any = tomlkit.parse(text)
    del document[group][name]
    return tomlkit.dumps(document)


def put_at_top(text: str, settings: Mapping[str, int]) -> str:
    """Add the keys that are missing. They are marked, so that a key of the user's is never removed as ours."""
    present = tomllib.loads(text)
    lines = "".join(f"{key} = {value}{_MARK}\n" for key, value in settings.items() if key not in present)
    return f"{lines}\n{text}" if lines else text


def remove_from_top(text: str) -> str:
    return re.sub(rf"(?m)^(?:\w+ = \d+{_MARK}\n)+\n?", "", text)
