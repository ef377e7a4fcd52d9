"""Where a memory's file goes, and how link targets are compared."""

import re
import unicodedata

from memwell.records import Memory
from memwell.text.unicode import normal

TOMBSTONES = ".memory/deleted"

_TITLE_UNITS = 80
_LONGEST_ID = 64
# File systems allow 255 bytes, and a name that is taken gets a suffix.
_LONGEST_NAME = 240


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
    return normal("NFC", f"{folder}/{name}.md".lstrip("/"))


def tombstone_path(id: str) -> str:
    return f"{TOMBSTONES}/{_id_part(id)}.md"


def link_key(text: str) -> str:
    lowered = normal("NFC", text).lower()
    return "".join(
        sign for sign in lowered if unicodedata.category(sign)[0] in "LNM" and not "\ufe00" <= sign <= "\ufe0f"
    )


def is_named_by_id(path: str) -> bool:
    """Whether the file has the kind of name that an export gives."""
    return bool(re.search(r"(?:^|[-/])[0-9a-f]{32}\.md$", path))
