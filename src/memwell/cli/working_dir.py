"""The flags of vector-memory-mcp, as the server's own."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from memwell import journal
from memwell.errors import InvalidInput, StorageError
from memwell.settings import SettingsSource, working_dirs
from memwell.settings.options import DEFAULT_MEMORY_LIMIT, VECTOR_DATABASE
from memwell.storage.sqlite import file_for, foreign
from memwell.text.sanitize import sanitize

_KNOWN = ("--working-dir", "--memory-limit", "--db", "--tools")
_LEAST, _MOST = 1_000, 10_000_000
# Such a path is most often a variable or a command that no shell expanded.
_SUSPECT = re.compile(r"[\x00-\x1f\x7f;&|$`]")


def read_flags(words: Sequence[str]) -> dict[str, str]:
    flags, rest = {}, iter(words)
    for word in rest:
        if word not in _KNOWN:
            _warn(f"The argument {word} was ignored.")
        elif not (value := next(rest, "")) or value.startswith("--"):
            raise InvalidInput(f"{word} needs a value.")
        else:
            flags[word] = value
    if "--memory-limit" in flags:
        flags["--memory-limit"] = str(_limit(flags["--memory-limit"]))
    if flags.keys() >= {"--working-dir", "--db"}:
        raise InvalidInput("Give --working-dir or --db, not both.")
    if "--working-dir" in flags or flags.keys().isdisjoint({"--db", "--tools"}):
        database = _database_in(flags.get("--working-dir", "."))
        flags |= {"--db": str(database), "--working-dir": str(database.parent.parent)}
    return {"--tools": "vector"} | flags


def accept(folder: Path) -> None:
    """From now on, commands and hooks in the folder use its store, unless that would hide notes in the main one."""
    source = SettingsSource(flags={"CLAUDE_PROJECT_DIR": folder})
    settings, project = source.current(), source.workspace().project
    main = file_for(settings.db_path)
    try:
        if working_dirs.is_own_database(settings.db_path) or settings.team or not project:
            return
        if main.is_file():
            with foreign.reading(main) as database:
                if any(database.rows("projects", "WHERE path = ?", project.path)):
                    return
        journal.write_private(working_dirs.list_path(source.home), working_dirs.with_folder(source.home, folder))
    except (OSError, StorageError) as error:
        _warn(f"Commands and hooks in {folder} will not find its store: {error}")


def _limit(text: str) -> int:
    try:
        limit = min(_MOST, max(_LEAST, int(text)))
    except ValueError:
        limit = DEFAULT_MEMORY_LIMIT
    if str(limit) != text:
        _warn(f"--memory-limit takes a whole number from {_LEAST} to {_MOST}, so {limit} is used.")
    return limit


def _database_in(text: str) -> Path:
    if _SUSPECT.search(text):
        raise InvalidInput(f"--working-dir {text!r} holds a control character, a backtick or one of ; & | $.")
    folder = Path(os.path.realpath(os.path.expanduser(text)))  # noqa: PTH111 - the method fails for an unknown user
    if any(".." in part for part in folder.parts):
        raise InvalidInput(f"--working-dir {folder} has a name with `..` in it. Choose another folder.")
    database = folder / VECTOR_DATABASE
    database.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(database.parent, os.W_OK):
        raise InvalidInput(f"The folder {database.parent} cannot be written. Choose another --working-dir.")
    return database


def _warn(text: str) -> None:
    print("Warning:", sanitize(text), file=sys.stderr)
