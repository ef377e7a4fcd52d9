"""Tells from its content which program wrote a file or folder, and chooses the reader."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO
from zipfile import is_zipfile

from memwell.errors import InvalidInput, StorageError
from memwell.importers import basic_memory, claude_code, memory_servers, openmemory, packed, rule_files
from memwell.importers.json_file import Item, JsonFile, UnusableFile
from memwell.importers.note_file import notes_under, read_note
from memwell.importers.rows import CoreBlock, Format, Found, Row, Source, extra_metadata, unless_deleted
from memwell.storage.sqlite import foreign
from memwell.storage.sqlite.foreign import ForeignDatabase
from memwell.workspace.projects import find_project, real_path

FORMATS = (
    "Memwell reads its own export (JSON or JSON Lines), OpenMemory's export, mem0's get_all output, "
    "server-memory's file, basic-memory and Claude Code memory folders, agents' rule files, "
    "mcp-memory-service's export and database, and the databases of mcp-memory-graph and vector-memory-mcp."
)

_PACKED_RULES = "rule files belong to a project. Unpack them in it, and import them from there"
_NOTES_PROBED = 50
_SQLITE_HEADER = b"SQLite format 3\0"
_OUR_TABLES = {"memories", "shelves", "postings"}


@contextmanager
def open_source(
    path: Path,
    is_predecessor: Callable[[ForeignDatabase], object],
    format: Format | None = None,
    home: Path | None = None,
) -> Iterator[Source | ForeignDatabase]:
    """The rows at `path`, or the open database if `is_predecessor` says that it has an importer of its own."""
    with ExitStack() as stack:
        try:
            found = _open_rules(path, format, home or Path.home()) or _open(
                _unpacked(path, stack), stack, is_predecessor, format
            )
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


def _one_of(formats: Sequence[Format]) -> Format | None:
    if len(formats) > 1:
        flags = " or ".join(f"--format {name}" for name in formats)
        raise InvalidInput(f"This may be {' or '.join(formats)}. Nothing was imported; say which with {flags}.")
    return formats[0] if formats else None


def _open_rules(path: Path, format: Format | None, home: Path) -> Source | None:
    """A folder counts as one of rules if it is a project or holds nothing else, unless it is another tool's too."""
    if format not in (None, "rules") or not path.exists() or (path / ".memory").is_dir():
        return None
    path = real_path(path.parent) / path.name if path.is_file() else real_path(path)
    if not path.is_dir():
        files = [path] if format or rule_files.is_rule_file(path) else []
    elif (files := rule_files.files_under(path)) and not format:
        notes = [note for note in notes_under(path) if note not in files]
        if notes and _formats_of_notes(path, notes):
            return None
        if notes and not (path / ".git").exists():
            _one_of(["rules", "basic-memory"])
    if format and files and path.is_file() and is_zipfile(path):
        raise UnusableFile(_PACKED_RULES)
    if not (files or format):
        return None
    folder, home = path if path.is_dir() else path.parent, real_path(home)
    is_users_own = folder.is_relative_to(home) and folder.relative_to(home).as_posix().startswith(".")
    project = None if is_users_own else find_project(folder, home)
    root = project.root if project else None
    if root and project and project.is_unmarked:
        # Such as `.cursor/rules`, in a folder that is under no version control.
        root = next((one.parent for one in (root, *root.parents) if one.name in rule_files.AGENT_FOLDERS), root)
    return rule_files.read(path, files, root)


def _unpacked(path: Path, stack: ExitStack) -> Path:
    if not path.is_file():
        return path
    with path.open("rb") as file:
        start = file.read(2)
        if start not in (packed.ZIP, packed.GZIP):
            return path
        file.seek(0)
        target = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="memwell-")), path.stem)
        found = packed.unzip(file, target) if start == packed.ZIP else packed.gunzip(file, target)
    if found.is_dir() and (rules := rule_files.files_under(found)) and set(notes_under(found)) <= set(rules):
        raise UnusableFile(_PACKED_RULES)
    return found


def _open(
    path: Path, stack: ExitStack, is_predecessor: Callable[[ForeignDatabase], object], format: Format | None
) -> Source | ForeignDatabase:
    if (path / "memories.json").is_file() and not any(notes_under(path)):
        path /= "memories.json"
    return _open_folder(path, format) if path.is_dir() else _open_file(path, stack, is_predecessor, format)


def _open_folder(path: Path, format: Format | None) -> Source:
    if (path / ".memory").is_dir():
        raise InvalidInput(f"{path} is a vault. Read it with `memwell rebuild`.")
    notes = list(notes_under(path))
    if (path / "config.json").is_file() and (path / "memory.db").is_file():
        raise UnusableFile("it holds basic-memory's index. Name a folder that `projects` lists in its config.json")
    if not notes:
        raise UnusableFile("it is a folder without Markdown files")
    format = format or _one_of(_formats_of_notes(path, notes)) or "basic-memory"
    if format == "claude":
        name = path.resolve().parent.name
        return claude_code.read(claude_code.ProjectFiles(name, None, [note.absolute() for note in notes], []))
    if format != "basic-memory":
        raise UnusableFile(f"it is a folder, and --format {format} reads a file")
    return basic_memory.read(path, notes)


def _formats_of_notes(folder: Path, notes: Sequence[Path]) -> list[Format]:
    if folder.resolve().name == "memory" and folder.resolve().parent.parent.name == "projects":
        return ["claude"]
    headers = []
    for note in notes[:_NOTES_PROBED]:
        with suppress(InvalidInput):
            headers.append(extra_metadata(read_note(note).keys))
    claudes = sum(keys.keys() >= {"name", "description", "type"} for keys in headers)
    signs: dict[Format, bool] = {
        "claude": folder / claude_code.INDEX in notes or 2 * claudes > len(headers),
        "basic-memory": any("permalink" in keys for keys in headers),
    }
    return [name for name, is_there in signs.items() if is_there]


def _open_file(
    path: Path, stack: ExitStack, is_predecessor: Callable[[ForeignDatabase], object], format: Format | None
) -> Source | ForeignDatabase:
    file: IO[bytes] = stack.enter_context(path.open("rb"))
    if path.suffix.lower() == ".md":
        raise UnusableFile("it is a single note. Name its folder, give --format rules, or use `memwell ingest`")
    if not file.seekable():
        pipe, file = file, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - the stack closes it
        shutil.copyfileobj(pipe, file)
    file.seek(0)
    if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
        file.seek(0)
        return _read_json(JsonFile(file), format)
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


def _read_own(file: JsonFile) -> Source:
    steps = ([unless_deleted(Row(*item), item.data) if isinstance(item, Item) else item] for item in file)
    blocks = _core_memory(file)
    return Source("Memwell export", file.count + len(blocks), chain(steps, blocks), is_backup=True)


_JSON_READERS: dict[Format, Callable[[JsonFile], Source]] = {
    "memwell": _read_own,
    "openmemory": openmemory.read,
    "mem0": memory_servers.read_mem0,
    "server-memory": memory_servers.read_server_memory,
    "memory-service": memory_servers.read_service_export,
}


def _read_json(file: JsonFile, format: Format | None) -> Source:
    format = format or _one_of(_formats_of_json(file))
    if format in _JSON_READERS:
        return _JSON_READERS[format](file)
    if format:
        raise UnusableFile(f"it is a file, and --format {format} reads a folder")
    if file.list_name is not None and not file.count:
        return Source("empty list", 0, [])
    raise UnusableFile("it is JSON, but holds no memories in a shape that is known here")


def _formats_of_json(file: JsonFile) -> list[Format]:
    if "export_metadata" in file.wrapper or {"content", "content_hash", "memory_type"} <= file.keys:
        return ["memory-service"]
    if openmemory.is_export(file):
        return ["openmemory"]
    signs: dict[Format, bool] = {
        "memwell": "content" in file.keys or (not file.keys and file.list_name == "memories"),
        "mem0": "memory" in file.keys,
        "server-memory": bool(file.keys & {"entitytype", "relationtype", "observations"})
        and "content" not in file.keys,
    }
    return [name for name, is_there in signs.items() if is_there]
