"""The scripts that create and upgrade the tables on both engines, and what users are told about an upgrade.

`spellings` gives an engine's own SQL for the placeholders in a script, such as `$blob`.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from string import Template

from memwell.errors import StorageError
from memwell.storage import FORMAT_VERSION as FORMAT_VERSION
from memwell.storage.engine import Transaction

_FOLDER = Path(__file__).parent / "schema"
# A migration has this line if what the derived tables hold must be worked out anew.
_ASKS_FOR_REBUILD = "-- Rebuilds the indexes."


def migrations(spellings: Mapping[str, str], after: int, up_to: int = FORMAT_VERSION) -> list[str]:
    """The scripts that lead from format `after` to format `up_to`. A file's name begins with its format."""
    files = sorted(_FOLDER.glob("[0-9]*.sql"))
    return [_script(file, spellings) for file in files if after < int(file.name.partition("_")[0]) <= up_to]


def derived(spellings: Mapping[str, str], format: int = FORMAT_VERSION) -> str:
    """The script that creates the derived tables, which are the indexes that can be rebuilt from the rows."""
    name = "indexes.sql" if format == FORMAT_VERSION else f"indexes_{format}.sql"
    return _script(_FOLDER / name, spellings)


def derived_additions(spellings: Mapping[str, str], after: int) -> list[str] | None:
    """The statements that the derived tables have gained since format `after`. None if they must be rebuilt."""
    before, now = _statements(derived(spellings, after)), _statements(derived(spellings))
    if before.keys() - now.keys() or any(_ASKS_FOR_REBUILD in script for script in migrations({}, after)):
        return None
    return [statement for words, statement in now.items() if words not in before]


def _statements(script: str) -> dict[str, str]:
    """The statements of a script. Each one's key leaves out comments and layout, so that only real changes count."""
    return {" ".join(re.sub("--.*", "", text).split()): text for text in script.split(";\n") if text.strip()}


def _script(file: Path, spellings: Mapping[str, str]) -> str:
    return Template(file.read_text(encoding="utf-8")).safe_substitute(spellings)


def tables_in(script: str) -> list[str]:
    return re.findall(r"CREATE TABLE (\w+)", script)


def tables_of(format: int) -> list[str]:
    """The tables of that format, without the derived ones."""
    return tables_in("".join(migrations({}, 0, format)))


def all_tables() -> list[str]:
    """The tables that both engines have. Each comes after the tables that it refers to."""
    return tables_in("".join([*migrations({}, 0), derived({})]))


def check_format(version: int, name: object) -> int:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"The database {name} was written by a newer Memwell: its format is {version}, and this one "
            f"reads up to {FORMAT_VERSION}. Upgrade Memwell, and restart the agent or server that runs it; "
            "the database was not changed."
        )
    return version


def require_current_format(version: int, name: object) -> None:
    """Another release may have upgraded or restored the store while this process had it open."""
    if check_format(version, name) < FORMAT_VERSION:
        raise StorageError(
            f"The database {name} was put back to format {version} while it was open. "
            "Restart Memwell, which upgrades it again."
        )


def leave_notice(tx: Transaction, name: object, found: int, copy: str) -> None:
    notice = (
        f"Upgraded {name} from format {found} to {FORMAT_VERSION}. A copy from before is kept in {copy}; "
        "`memwell migrate --drop-copy` removes it. "
        "Restart any agent or server that still runs the older Memwell, which can no longer use the store."
    )
    tx.run("UPDATE state SET notice = :notice", notice=notice)


def notice(tx: Transaction) -> str | None:
    text: str | None = tx.value("SELECT notice FROM state")
    return text


def take_notice(tx: Transaction) -> str | None:
    text = notice(tx)
    tx.run("UPDATE state SET notice = NULL")
    return text


def upgrade_error(name: object, found: int, cause: object) -> StorageError:
    return StorageError(
        f"The database {name} could not be upgraded from format {found} to {FORMAT_VERSION}, and nothing in it is "
        "lost. An upgrade needs room on the disk for a copy of the store and for its own changes. "
        f"Once the cause is mended, run `memwell migrate`. The cause: {cause}"
    )
