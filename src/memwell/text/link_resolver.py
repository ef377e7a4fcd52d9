"""Which note of a folder a link means. Vaults, basic-memory and agents' memory files share these rules."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from memwell.text.unicode import normalize

# These tell `C++` and `C#` from `C`.
_TELLING_SIGNS = "+#&@$"


class Resolver:
    """A link goes by path, then by file name, and then by another name. Of several files, the nearest wins."""

    def __init__(self, notes: Iterable[tuple[str, Iterable[str]]]) -> None:
        """Each note is its path from the folder, and its other names: a title, aliases or a permalink."""
        self._by_path: defaultdict[str, list[str]] = defaultdict(list)
        self._by_file_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_letters: defaultdict[str, list[str]] = defaultdict(list)
        for path, names in notes:
            key = _key(path)
            self._by_path[key].append(path)
            self._by_file_name[posixpath.basename(key)].append(path)
            keys = {_key(name) for name in names}
            for name in keys:
                self._by_name[name].append(path)
            for letters in {_letters(name) for name in (*keys, key, posixpath.basename(key))} - {""}:
                self._by_letters[letters].append(path)

    def resolve(self, target: str, source: str) -> str | None:
        """The path of the note that a link in the file `source` leads to."""
        key, folder = _key(target.replace("\\", "/")), posixpath.dirname(source)
        beside = self._by_path.get(posixpath.normpath(posixpath.join(_key(folder), key)))
        if key.startswith(("./", "../")):
            found = beside
        else:
            key, name = key.lstrip("/"), posixpath.basename(key)
            found = (
                self._by_path.get(key)
                or beside
                or [path for path in self._by_file_name.get(name, ()) if _key(path).endswith(f"/{key}")]
                or self._by_name.get(key)
                or self._by_letters.get(_letters(key))
            )
        exact = posixpath.basename(target).removesuffix(".md") + ".md"
        return min(found, key=lambda path: _distance(path, folder, exact)) if found else None


def _key(name: str) -> str:
    return normalize("NFC", name).strip().casefold().removesuffix(".md")


def _letters(key: str) -> str:
    """So that `flaky-tests` finds `flaky_tests.md`, and a name finds one with an emoji before it."""
    kept = (sign for sign in key if unicodedata.category(sign)[0] in "LNM" or sign in _TELLING_SIGNS)
    return "".join(sign for sign in kept if not "\ufe00" <= sign <= "\ufe0f")


def _distance(path: str, folder: str, exact: str) -> tuple[bool, int, int, str]:
    *parents, name = path.split("/")
    shared = posixpath.commonprefix([parents, folder.split("/")])
    return name != exact, -len(shared), len(parents), path
