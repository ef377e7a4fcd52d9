"""A vault on disk, and the names of its files. Symbolic links are not followed, so no access leaves the vault."""

import hashlib
import os
import re
import subprocess
import unicodedata
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memwell.errors import InvalidInput
from memwell.records import Memory
from memwell.text.times import to_millis
from memwell.text.unicode import normalize
from memwell.workspace.projects import real_path

TOMBSTONES = ".memory/deleted"

_TITLE_UNITS = 80
_LONGEST_ID = 64
# File systems allow 255 bytes, and a name that is taken gets a suffix.
_LONGEST_NAME = 240
# Room for the longest memory in any script, and its header.
_LARGEST_NOTE = 6_000_000
# The graph file holds the text of every memory.
_LARGEST_OTHER = 1_000_000_000


class Listing(NamedTuple):
    # The stamp of each Markdown file, by its path in NFC.
    stamps: dict[str, str]
    # Folders that could not be listed, and why. Their notes must not be taken for deleted.
    closed: dict[str, str]
    # The symbolic links, which are not followed, and the files that are not Markdown.
    linked: list[str]
    others: list[str]


def located(given: str | Path) -> Path:
    if "\0" in str(given) or not str(given).strip():
        raise InvalidInput("That is not the path of a folder.")
    return Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 - neither follows links nor fails


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_size}"


class Folder:
    def __init__(self, given: str | Path, *, create: bool = False) -> None:
        path = located(given)
        try:
            if path.is_symlink():
                raise InvalidInput(f"The vault {path} is a symbolic link. Give the folder that it points to.")
            if create:
                path.mkdir(parents=True, exist_ok=True)
            if not path.is_dir():
                raise InvalidInput(f"There is no folder at {path}. Check the path, and that its drive is mounted.")
        except OSError as error:
            raise InvalidInput(f"The vault {path} cannot be used: {error.strerror}.") from error
        self.root = real_path(path)
        self.key = str(self.root)
        self.name = unicodedata.normalize("NFC", self.root.name)
        # The names on disk of the paths that are not stored in NFC.
        self._spellings: dict[str, str] = {}

    @property
    def is_in_git(self) -> bool:
        return any(os.path.lexists(folder / ".git") for folder in (self.root, *self.root.parents))

    @cached_property
    def times_ahead(self) -> set[int]:
        """Each `updated_at` that notes got in commits which the branch now checked out does not have."""
        command = ["git", "log", "--patch", "--unified=0", "--diff-merges=first-parent", "--no-color", "--no-textconv"]
        command += ["--no-show-signature", "--format=", "--all", "--reflog", "--not", "HEAD", "--", "*.md"]
        patches, times = b"", set()
        if self.is_in_git:
            with suppress(OSError):
                done = subprocess.run(
                    command, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True, check=False
                )
                patches = done.stdout
        for written in re.findall(r"(?m)^\+updated_at: (\S+)", patches.decode(errors="replace")):
            with suppress(ValueError):
                times.add(to_millis(written))
        return times

    def list(self, start: str = "") -> Listing:
        listing, folders = Listing({}, {}, [], []), [start]
        while folders:
            folder = folders.pop()
            try:
                with os.scandir(self._full_path(folder)) as entries:
                    for entry in (entry for entry in entries if not entry.name.startswith(".")):
                        spelt = f"{folder}/{entry.name}".lstrip("/")
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(spelt)
                        elif entry.name.lower().endswith(".md") and entry.is_file(follow_symlinks=False):
                            # A file may vanish while an editor renames it. The rest must still be listed.
                            with suppress(FileNotFoundError):
                                listing.stamps[self._normalized_path(spelt)] = _stamp(entry.stat(follow_symlinks=False))
                        else:
                            (listing.linked if entry.is_symlink() else listing.others).append(spelt)
            except FileNotFoundError:
                continue
            except OSError as error:
                listing.closed[self._normalized_path(folder)] = error.strerror or str(error)
        return listing

    def _normalized_path(self, spelt: str) -> str:
        path = unicodedata.normalize("NFC", spelt.encode(errors="replace").decode())
        if path != spelt:
            self._spellings[path] = spelt
        return path

    def _full_path(self, path: str) -> Path:
        place = self.root
        for part in filter(None, self._spellings.get(path, path).split("/")):
            place /= part
            if part == ".." or place.is_symlink():
                raise PermissionError(0, "a symbolic link is in the way", str(place))
        return place

    def read(self, path: str) -> tuple[bytes, str] | None:
        """The file's bytes and its stamp, or None if there is no such file."""
        for spelt in dict.fromkeys((path, unicodedata.normalize("NFD", path))):
            with suppress(FileNotFoundError, NotADirectoryError):
                place = self._full_path(spelt)
                status = place.stat()
                if status.st_size > (most := _LARGEST_NOTE if path.lower().endswith(".md") else _LARGEST_OTHER):
                    raise OSError(0, f"it is larger than {most} bytes", str(place))
                self._normalized_path(spelt)
                return place.read_bytes(), _stamp(status)
        return None

    def write(self, path: str, data: bytes) -> str:
        """Replace the file in one step, and return its stamp."""
        place = self._full_path(path)
        place.parent.mkdir(parents=True, exist_ok=True)
        draft = place.with_name(f".memwell-{os.urandom(6).hex()}.tmp")
        try:
            draft.write_bytes(data)
            with suppress(FileNotFoundError):
                draft.chmod(place.stat().st_mode)
            draft.replace(place)
        finally:
            draft.unlink(missing_ok=True)
        return _stamp(place.stat())

    def remove(self, path: str) -> None:
        self._full_path(path).unlink(missing_ok=True)


def _cleaned(text: str) -> str:
    return " ".join(re.sub(r'[\x00-\x1f<>:"/\\|?*.]', " ", text).split())


def _cut(text: str, size: int, encoding: str) -> str:
    return text.encode(encoding)[:size].decode(encoding, errors="ignore")


def slug(title: str, room: int = _LONGEST_NAME) -> str:
    return _cut(_cut(_cleaned(title), 2 * _TITLE_UNITS, "utf-16-le"), room, "utf-8").strip().replace(" ", "-")


def _id_part(id: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", id)[:_LONGEST_ID] or "memory"


def note_path(memory: Memory) -> str:
    id = _id_part(memory.id)
    name = "-".join(filter(None, [slug(memory.title or "", _LONGEST_NAME - len(id) - 4), id]))
    folder = re.sub("[ -]+", "-", _cut(_cleaned(memory.namespace), _LONGEST_NAME, "utf-8")).strip("-")
    return normalize("NFC", f"{folder}/{name}.md".lstrip("/"))


def tombstone_path(id: str) -> str:
    return f"{TOMBSTONES}/{_id_part(id)}.md"


def is_named_by_id(path: str) -> bool:
    """Whether the file has the kind of name that an export gives."""
    return bool(re.search(r"(?:^|[-/])[0-9a-f]{32}\.md$", path))
