"""The tables, as both engines create them."""

import re
from collections.abc import Mapping
from pathlib import Path
from string import Template

from memwell.errors import StorageError
from memwell.storage import FORMAT_VERSION as FORMAT_VERSION

_FOLDER = Path(__file__).parent / "schema"


def migrations(spellings: Mapping[str, str], after: int) -> list[str]:
    """The scripts that lead from format `after` to the present one. A file's name begins with its format."""
    files = sorted(_FOLDER.glob("[0-9]*.sql"))
    return [_script(file, spellings) for file in files if int(file.name.partition("_")[0]) > after]


def derived(spellings: Mapping[str, str]) -> str:
    return _script(_FOLDER / "indexes.sql", spellings)


def _script(file: Path, spellings: Mapping[str, str]) -> str:
    return Template(file.read_text(encoding="utf-8")).safe_substitute(spellings)


def tables_in(script: str) -> list[str]:
    return re.findall(r"CREATE TABLE (\w+)", script)


def all_tables() -> list[str]:
    """Those that both engines have, each after those that it refers to."""
    return tables_in("".join([*migrations({}, 0), derived({})]))


def check_format(version: int, name: object) -> int:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"The database {name} was written by a newer Memwell: its format is {version}, and this one "
            f"reads up to {FORMAT_VERSION}. Upgrade Memwell; the database was not changed."
        )
    return version
