"""Unpacks a ZIP or gzip file into a scratch folder."""

import gzip
import shutil
import zlib
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from memwell.importers.json_file import UnusableFile

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_FILES = 50_000

ZIP, GZIP = b"PK", b"\x1f\x8b"
_PIECE = 1 << 20
_TOO_LARGE = f"it unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000:,} MB. Unpack it yourself, and import that"
_DAMAGE = (BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, NotImplementedError, ValueError)


def unzip(file: IO[bytes], folder: Path) -> Path:
    """The export within the archive, or else the folder that it holds."""
    try:
        with ZipFile(file) as archive:
            _check(archive)
            archive.extractall(folder, (name for name in archive.namelist() if not name.startswith("__MACOSX/")))
    except _DAMAGE:
        raise UnusableFile("it is a ZIP file that is damaged or cut short") from None
    folder.mkdir(exist_ok=True)
    while len(inside := [path for path in folder.iterdir() if not path.name.startswith(".")]) == 1:
        if not inside[0].is_dir():
            return folder if inside[0].suffix.lower() == ".md" else inside[0]
        folder = inside[0]
    return folder


def _check(archive: ZipFile) -> None:
    """`zipfile` never unpacks more than the sizes that an archive declares."""
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise UnusableFile(_TOO_LARGE)
    if len(parts) > MAX_FILES:
        raise UnusableFile(f"it holds more than {MAX_FILES:,} files. Unpack it yourself, and import that")
    for part in parts:
        path = PureWindowsPath(part.filename)
        if path.anchor or ".." in path.parts:
            raise UnusableFile(f"it names a path outside itself, {part.filename[:200]}")
        if part.flag_bits & 1:
            raise UnusableFile("it is encrypted. Unpack it yourself, and import that")
    if "[Content_Types].xml" in archive.namelist():
        raise UnusableFile("it is an Office document. Use `memwell ingest` for it")


def gunzip(file: IO[bytes], target: Path) -> Path:
    try:
        with gzip.open(file) as packed:
            # It is measured first, so that a file past the limit takes no room on the disk.
            if packed.seek(MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES:
                raise UnusableFile(_TOO_LARGE)
            packed.seek(0)
            with target.open("wb") as plain:
                shutil.copyfileobj(packed, plain, _PIECE)
    except _DAMAGE:
        raise UnusableFile("it is a gzip file that is damaged or cut short") from None
    return target
