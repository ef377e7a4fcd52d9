"""Reading a file as text: choosing its reader, and reporting why one failed."""

from importlib import import_module
from pathlib import Path

from memwell.errors import InvalidInput
from memwell.importers.documents.extracted import Extracted, Unreadable, too_long
from memwell.text.chunks import ContentType, content_type_of

MAX_FILE_BYTES = 100_000_000
# Markup is parsed in Python, at seconds for each megabyte.
MAX_HTML_BYTES = 10_000_000

INSTALL_EXTRA = "Memwell's `documents` extra. From a checkout: pipx install --force '.[documents]'"

# Each is a module with `read(data, limit)`. It is imported on use, since its libraries are optional and slow to load.
_READERS = {
    ".pdf": "pdf",
    ".docx": "word",
    ".pptx": "slides",
    ".xlsx": "sheets",
    ".xlsm": "sheets",
    ".html": "web_page",
    ".htm": "web_page",
}
_DELIMITED = (".csv", ".tsv")
_ALSO_TEXT = (*_DELIMITED, ".html", ".htm")
_PROSE_SUFFIXES = (".txt", ".text", ".rst", ".adoc", ".org", ".tex")
_PROSE_NAMES = ("readme", "changelog", "contributing", "license", "notice", "makefile", "dockerfile")


def is_known(file: Path) -> bool:
    """Whether the name says that this is a document, prose or source code."""
    suffix = file.suffix.lower()
    is_prose = suffix in _PROSE_SUFFIXES or file.name.lower() in _PROSE_NAMES
    return is_prose or suffix in _READERS or content_type_of(suffix) != "text"


def is_extracted(file: Path, content_type: ContentType | None) -> bool:
    """Whether the file is converted to Markdown. HTML and CSV are not, if another content type is asked for."""
    suffix = file.suffix.lower()
    if suffix in _ALSO_TEXT:
        return content_type in (None, "markdown")
    return suffix in _READERS


def extract(file: Path, limit: int) -> Extracted:
    """The document as Markdown of at most `limit` characters."""
    try:
        found = _read(file, limit)
        if len(found.text) > limit:
            raise too_long(limit)
        if not found.text:
            raise Unreadable("holds no text.")
    except Unreadable as error:
        raise InvalidInput(f"{file} {error}") from error
    return found


def _read(file: Path, limit: int) -> Extracted:
    suffix = file.suffix.lower()
    if suffix in _DELIMITED:
        from memwell.importers.documents import tables

        return tables.read(read_text_file(file, limit), limit, "\t" if suffix == ".tsv" else None)
    name = _READERS[suffix]
    data = _bytes_of(file, MAX_HTML_BYTES if name == "web_page" else MAX_FILE_BYTES)
    try:
        reader = import_module(f"{__package__}.{name}")
    except ImportError as error:
        raise Unreadable(f"needs {INSTALL_EXTRA}") from error
    try:
        found: Extracted = reader.read(data, limit)
    except Unreadable:
        raise
    except Exception as error:  # On a damaged file, these parsers raise anything from KeyError to RecursionError.
        raise Unreadable(
            f"is damaged, cut short or no {suffix[1:].upper()} file ({type(error).__name__}). Save or fetch it again."
        ) from error
    # NUL is a character that PostgreSQL cannot store.
    return found._replace(text=found.text.replace("\0", ""))


def check_size(file: Path, most: int = MAX_FILE_BYTES) -> None:
    if not file.is_file():
        raise InvalidInput(f"There is no file at {file}. For a folder, run `memwell ingest` on it.")
    if file.stat().st_size > most:
        raise InvalidInput(f"{file} is larger than {most // 1_000_000} MB. Split it into several files.")


def _bytes_of(file: Path, most: int) -> bytes:
    try:
        check_size(file, most)
        data = file.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}.") from error
    if not data:
        raise Unreadable("holds no text: the file is empty.")
    return data


def read_text_file(path: Path, max_characters: int) -> str:
    if not path.is_file():
        raise InvalidInput(f"There is no file at {path}. For a folder, run `memwell ingest` on it.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_characters + 1)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from error
    if "\0" in text:
        raise InvalidInput(f"{path} is a binary file, or text that is not UTF-8.")
    if len(text) > max_characters:
        raise InvalidInput(f"{path} is longer than {max_characters:,} characters. Split it into several files.")
    if not text.strip():
        raise InvalidInput(f"{path} holds no text.")
    return text
