"""Finds and reads Markdown notes that another program wrote."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memwell.errors import InvalidInput
from memwell.importers.rows import OmittedRow
from memwell.vault import frontmatter

_MAX_BYTES = 8_000_000
_MOST_HEADERS = 10


class NoteFile(NamedTuple):
    keys: dict[str, Any]
    body: str
    modified: float


def notes_under(folder: Path) -> Iterator[Path]:
    """The Markdown files under a folder, in a stable order and without hidden ones.

    A folder that is a link, or cannot be listed, is included, so that the report can name it.
    """
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(Path.is_symlink, (Path(parent, name) for name in folders))
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(".md") and name[0] != ".")
    yield from (Path(error.filename) for error in errors if not isinstance(error, FileNotFoundError))


def left_out(path: Path) -> OmittedRow | None:
    """A link could lead anywhere, or round in a circle."""
    if path.is_symlink() and path.is_dir():
        return OmittedRow("folders", f"since {path} is a link. Import it by the path that it points to")
    return None


def other_files(folder: Path) -> list[OmittedRow]:
    """One for each file that is not Markdown."""
    found = []
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [name for name in names if not (name.startswith(".") or name.lower().endswith(".md"))]
    return [OmittedRow("files", "which are not Markdown. `memwell ingest` reads documents")] * len(found)


def read_note(path: Path) -> NoteFile:
    try:
        status = path.stat()
        if status.st_size > _MAX_BYTES:
            raise InvalidInput(f"It is larger than {_MAX_BYTES // 1_000_000} MB. Use `memwell ingest` for it.")
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InvalidInput(f"It cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput("It is not UTF-8 text. Save it as UTF-8.") from None
    keys: dict[str, Any] = {}
    body = text.replace("\r\n", "\n").replace("\r", "\n")
    # Some files have two headers in a row. One that is not YAML stays in the text, so that nothing is lost.
    for _ in range(_MOST_HEADERS):
        parts = frontmatter.split(body.lstrip())
        if parts.header is None:
            break
        try:
            keys = frontmatter.load(parts.header.replace("\xa0", " ")) | keys
        except frontmatter.Unreadable:
            break
        body = parts.body
    return NoteFile(keys, body.strip(), status.st_mtime)
