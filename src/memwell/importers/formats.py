"""Tells from its content which program wrote a file or folder, and chooses the reader."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from memwell.errors import InvalidInput, StorageError
from memwell.importers import basic_memory, claude_code, memory_servers
from memwell.importers.json_file import Item, JsonFile, UnusableFile
from memwell.importers.note_file import notes_under
from memwell.importers.rows import CoreBlock, Found, Row, Source
from memwell.storage.sqlite import foreign
from memwell.storage.sqlite.foreign import ForeignDatabase

FORMATS = (
    "Memwell reads its own export (JSON or JSON Lines), mem0's get_all output, server-memory's file, "
    "basic-memory and Claude Code memory folders, mcp-memory-service's export and database, "
    "and the databases of mcp-memory-graph and vector-memory-mcp."
)

_SQLITE_HEADER = b"SQLite format 3\0"
_OUR_TABLES = {"memories", "shelves", "postings"}


@contextmanager
def open_source(path: Path, is_predecessor: Callable[[ForeignDatabase], object]) -> Iterator[Source | ForeignDatabase]:
    """The rows at `path`, or the open database if `is_predecessor` says that it has an importer of its own."""
    with ExitStack() as stack:
        try:
            found = _open_folder(path) if path.is_dir() else _open_file(path, stack, is_predecessor)
        except FileNotFoundError:
            raise _refusal(path, "there is no such file") from None
        except OSError as error:
            raise _refusal(path, f"it cannot be read ({error.strerror})") from None
        except UnusableFile as error:
            raise _refusal(path, str(error)) from None
        except StorageError as error:
            raise InvalidInput(f"{error}. {FORMATS}".replace(".. ", ". ")) from error
        yield found


def _refusal(path: Path, cause: str) -> InvalidInput:
    return InvalidInput(f"Cannot import {path}: {cause}. {FORMATS}")


def _open_folder(path: Path) -> Source:
    if (path / ".memory").is_dir():
        raise InvalidInput(f"{path} is a vault. Read it with `memwell rebuild`.")
    notes = list(notes_under(path))
    if (path / "config.json").is_file() and (path / "memory.db").is_file():
        raise UnusableFile("it holds basic-memory's index. Name a folder that `projects` lists in its config.json")
    if not notes:
        raise UnusableFile("it is a folder without Markdown files")
    project = path.resolve().parent
    is_auto_memory = path.resolve().name == "memory" and project.parent.name == "projects"
    if is_auto_memory or path / claude_code.INDEX in notes:
        return claude_code.read(claude_code.ProjectFiles(project.name, None, [note.absolute() for note in notes], []))
    return basic_memory.read(path, notes)


def _open_file(
    path: Path, stack: ExitStack, is_predecessor: Callable[[ForeignDatabase], object]
) -> Source | ForeignDatabase:
    file: IO[bytes] = stack.enter_context(path.open("rb"))
    if path.suffix.lower() == ".md":
        raise UnusableFile("it is a single note. Name its folder, or use `memwell ingest`")
    if not file.seekable():
        pipe, file = file, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - the stack closes it
        shutil.copyfileobj(pipe, file)
    file.seek(0)
    if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
        file.seek(0)
        return _read_json(JsonFile(file))
    database = stack.enter_context(foreign.reading(path))
    if database.tables >= _OUR_TABLES:
        raise InvalidInput(
            f"{path} is a Memwell database. To add its memories, run `memwell export --db {path} --out FILE` and "
            "import that. To use it whole, with its history, see `memwell restore` and `memwell copy`."
        )
    if is_predecessor(database):
        return database
    if memory_servers.is_service_database(database):
        return memory_servers.read_service_database(database)
    raise UnusableFile("it is an SQLite database of a program that is not known here")


def _core_memory(file: JsonFile) -> list[list[Found]]:
    given = file.wrapper.get("core_memory") or []
    blocks = given if isinstance(given, list) else [given]
    return [[CoreBlock(f"core memory {number}", block)] for number, block in enumerate(blocks, 1)]


def _read_json(file: JsonFile) -> Source:
    if "export_metadata" in file.wrapper or {"content", "content_hash", "memory_type"} <= file.keys:
        return memory_servers.read_service_export(file)
    if "content" in file.keys or (not file.keys and file.list_name == "memories"):
        steps = ([Row(*item) if isinstance(item, Item) else item] for item in file)
        blocks = _core_memory(file)
        return Source("Memwell export", file.count + len(blocks), chain(steps, blocks), is_backup=True)
    if "memory" in file.keys:
        return memory_servers.read_mem0(file)
    if file.keys:
        return memory_servers.read_server_memory(file)
    if file.list_name is not None and not file.count:
        return Source("empty list", 0, [])
    raise UnusableFile("it is JSON, but holds no memories in a shape that is known here")
