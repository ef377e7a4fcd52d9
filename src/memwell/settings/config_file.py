"""Reading the config file, and telling which of its settings cannot be relied on."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from memwell.errors import InvalidInput
from memwell.settings.kinds import Folders, Unusable, is_unset, look_up
from memwell.settings.options import CONFIG_KEYS, GUARDED_FIELDS
from memwell.workspace.projects import CONFIG_FILE

_KNOWN_NAMES = {name for option in CONFIG_KEYS for name in option.name.split(".")}
_GUARDED_NAMES = {name for option in CONFIG_KEYS if option.field in GUARDED_FIELDS for name in option.name.split(".")}
_MISSPELLING_SIMILARITY = 0.85


class Config(NamedTuple):
    values: dict[str, Any]
    broken: frozenset[str]
    problems: tuple[str, ...]


def is_there(path: Path) -> bool:
    """A broken link or an unreadable folder counts as present, so that it is reported instead of skipped."""
    return os.path.lexists(path) or (os.path.lexists(path.parent) and _is_inaccessible(path.parent))


def _is_inaccessible(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not os.access(folder, os.X_OK))


def read_config(path: Path, home: Path, last_good: dict[str, Any]) -> Config:
    """A setting that cannot be read keeps its value from `last_good`."""
    try:
        document = _read_json_object(path)
    except InvalidInput as error:
        return Config(last_good, GUARDED_FIELDS, (f"The config file {path} {error}.",))
    in_project = path.parent.name == CONFIG_FILE.parent.name
    folders = Folders(home, path.parent.parent if in_project else path.parent)
    values, broken, problems = {}, set(), []
    for option in CONFIG_KEYS:
        problem = fallback = None
        try:
            value = look_up(document, option.name)
            if not is_unset(value):
                values[option.field] = option.kind.parse(value, folders)
            elif option.field in GUARDED_FIELDS:
                problem = _misspelling(document, option.name)
        except Unusable as error:
            problem = _wrong_section(document, option.name) or f"{option.name} must be {option.kind.accepts}"
            fallback = error.fallback
        if problem:
            broken.add(option.field)
            problems.append(f"In the config file {path}, {problem}.")
            fallback = last_good.get(option.field, fallback)
            if fallback is not None:
                values[option.field] = fallback
    return Config(values, frozenset(broken), tuple(dict.fromkeys(problems)))


def _wrong_section(document: dict[str, Any], dotted_key: str) -> str | None:
    names = dotted_key.split(".")
    for section in (".".join(names[:depth]) for depth in range(1, len(names))):
        if not isinstance(look_up(document, section), dict):
            return f"{section} must be an object in braces"
    return None


def _misspelling(document: dict[str, Any], dotted_key: str) -> str | None:
    """Describe a key that was clearly meant to be `dotted_key`, if there is one. Other unknown keys are ignored."""
    names = dotted_key.split(".")
    section = document
    for depth, name in enumerate(names):
        # The last name may also stand in a section above its own, or be written with its dots.
        meant = {name, ".".join(names[depth:])}
        if depth > 0:
            meant.update(names[depth + 1 :])
        for key in section.keys() - {name}:
            if key in meant or (key not in _KNOWN_NAMES and name not in section and _is_misspelling_of(key, name)):
                nested = "".join(f'{{"{part}": ' for part in names) + "..." + "}" * len(names)
                return f"{'.'.join([*names[:depth], key])} is not a setting. Write {nested}, or remove it"
        section = section.get(name) or {}
        if not isinstance(section, dict):
            break
    return None


def _is_misspelling_of(key: str, name: str) -> bool:
    from difflib import SequenceMatcher  # Imported late, since hooks must start fast and seldom need it.

    # A key such as "_vault" or "#vault" was switched off on purpose.
    return key[:1].isalpha() and SequenceMatcher(None, key.lower(), name).ratio() >= _MISSPELLING_SIMILARITY


def _read_json_object(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > 1_000_000:
            raise InvalidInput("is larger than 1 MB. Shorten it")
        document = json.loads(path.read_bytes(), object_pairs_hook=_refuse_repeated_keys)
    except OSError as error:
        raise InvalidInput(f"cannot be read ({error.strerror}). Make it a readable file, or remove it") from None
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"is not valid JSON (line {error.lineno}, column {error.colno}). "
            "Correct it there: JSON needs double quotes, and allows no comments and no comma before a closing bracket"
        ) from None
    except (ValueError, RecursionError):
        raise InvalidInput("is not readable as JSON in UTF-8. Save it in that encoding") from None
    if not isinstance(document, dict):
        raise InvalidInput("must hold a JSON object, in braces")
    return document


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON lets the last of two equal keys win, which would silently drop a limit."""
    section: dict[str, Any] = {}
    for key, value in pairs:
        if key in _GUARDED_NAMES and section.get(key, value) != value:
            raise InvalidInput(f'has the key "{key}" twice in one object. Join the two')
        section[key] = value
    return section
