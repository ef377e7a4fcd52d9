"""The items that touched the files of a search. A file that few items touched says more."""

import math
import re
from collections.abc import Sequence

from memwell.storage.archive import candidates
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction

_MOST_PATHS, _MOST_NAMED = 50, 8
_MOST_ITEMS_OF_PATH = 2_000
_PATH = re.compile(r"[\w.@+-]+(?:/[\w.@+-]+)*")


class SharedFiles:
    def __init__(self, tx: Transaction, text: str, files: Sequence[str], wanted: Wanted, items: int) -> None:
        def touching(path: str) -> set[int]:
            return candidates.touching(tx, path.rstrip("/"), wanted, _MOST_ITEMS_OF_PATH)

        # The query may name a file by a longer path than that from its project's root.
        named = [next(filter(None, map(touching, _endings(path))), set()) for path in _paths_in(text)]
        # The items that touched a file which the query itself names.
        self.named: set[int] = set().union(*named)
        groups = [keys for keys in (*named, *map(touching, list(dict.fromkeys(files))[:_MOST_PATHS])) if keys]
        weights = [math.log(1 + items / len(keys)) for keys in groups]
        # A file that nearly every item touches cannot earn the whole share, even if it is the only one.
        total = max(sum(weights), math.log(1 + items) / 2)
        # For each item, its share of the files' weight.
        self.shares: dict[int, float] = {}
        for keys, weight in zip(groups, weights, strict=True):
            for key in keys:
                self.shares[key] = self.shares.get(key, 0.0) + weight / total


def _paths_in(text: str) -> list[str]:
    words = (word.rstrip(".").lstrip("@") for word in _PATH.findall(text.replace("\\", "/")))
    return list(dict.fromkeys(word for word in words if "/" in word or "." in word))[:_MOST_NAMED]


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    # A last part without a dot is an ordinary word, as in "client/tests".
    return ["/".join(parts[start:]) for start in range(len(parts) if "." in parts[-1] else len(parts) - 1)]
