"""Reading and writing the user's and the clients' files, without disturbing their encoding or permissions."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memwell.agents.setup import jsonc
from memwell.errors import InvalidInput

# An edit takes and returns text with "\n" line endings and no byte order mark. It raises ValueError for bad syntax.
Edit = Callable[[str], str]

_BYTE_ORDER_MARK = "\ufeff"


def read(path: Path) -> str | None:
    """None if there is no such file. Bytes that are not UTF-8 come back unchanged when the text is encoded."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read ({error.strerror}). Fix that and try again.") from error


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def read_object(path: Path, loads: Callable[[str], dict[str, Any]] = jsonc.loads) -> dict[str, Any]:
    with parsing(path):
        return loads((read(path) or "").removeprefix(_BYTE_ORDER_MARK))


def member(value: object, *keys: str) -> dict[str, Any]:
    """The object under these keys, or an empty one if anything else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def list_at(value: object, key: str) -> list[Any]:
    """The list under this key, or an empty one if anything else is there."""
    found = member(value).get(key)
    return found if isinstance(found, list) else []


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InvalidInput(f"{path} cannot be parsed ({error}), so it was left alone. Fix it and try again.") from None


def edited(path: Path, text: str, edit: Edit) -> str:
    """The text after an edit, with the byte order mark and the line endings that it had."""
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    # In a file of mixed endings, every line keeps its own.
    is_all_crlf = "\n" in text and text.count("\r\n") == text.count("\n")
    ending = "\r\n" if is_all_crlf else "\n"
    with parsing(path):
        if "\0" in text:
            raise ValueError("it is not UTF-8 text")
        result = edit(text.removeprefix(mark).replace(ending, "\n"))
    return mark + result.replace("\n", ending) if result else ""


def write(path: Path, data: bytes, *, is_private: bool) -> None:
    """Replace the file in one step, keeping its mode and owner. Pass a resolved path, or a link is replaced."""
    path.parent.mkdir(mode=0o700 if is_private else 0o777, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    old = path.stat() if path.exists() else None
    try:
        draft.touch(mode=0o600 if old or is_private else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            if os.name == "posix" and os.geteuid() == 0:
                os.chown(draft, old.st_uid, old.st_gid)
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
