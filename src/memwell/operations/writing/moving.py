"""Giving a memory another project or access level, and saying who can read it then."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from memwell.records import ACCESS_LEVELS, EVERYTHING, Memory, View
from memwell.storage import api_keys
from memwell.storage.engine import Transaction


def placed(memory: Memory, namespace: str) -> dict[str, Any]:
    """The edit that moves a memory to a namespace. The empty one is for every project."""
    if namespace == memory.namespace:
        return {}
    scope = memory.scope
    if scope in ("global", "project"):
        scope = "project" if namespace else "global"
    edit: dict[str, Any] = {"namespace": namespace, "scope": scope}
    if memory.code and namespace and memory.code.get("project") == memory.namespace:
        edit["code"] = memory.code | {"project": namespace}
    return edit


def new_readers(tx: Transaction, moves: Sequence[tuple[Memory, Memory]]) -> list[str]:
    """A sentence for each group of people who can read some of the memories after these edits, and could not before."""
    keys = api_keys.all_keys(tx) if tx.view == EVERYTHING else []
    views = {key: View(key.namespaces, key.max_access_level) for key in keys if not key.revoked_at}
    gains = Counter[str]()
    for old, new in moves:
        if (old.partition, old.access_level) == (new.partition, new.access_level):
            continue
        is_moved, readers = old.namespace != new.namespace, set()
        if (not new.namespace or new.scope == "user") and old.namespace and old.scope != "user":
            readers.add("Agents in every project")
        elif is_moved and new.namespace and tx.view != EVERYTHING:
            readers.add(f"Everyone with access to {new.namespace}")
        if new.access_level == "public" and (is_moved or old.access_level != "public") and new.namespace:
            readers.add(f"Anyone who can reach the public wiki of {new.namespace}")
        elif ACCESS_LEVELS.index(new.access_level) < ACCESS_LEVELS.index(old.access_level):
            readers.add(f"Everyone who may read {new.access_level} notes")
        gaining = (key for key, view in views.items() if _sees(view, new) and not _sees(view, old))
        gains.update(sorted(readers | {f"The key of {key.principal}" for key in gaining}))
    if len(moves) == 1:
        return [f"{who} will be able to read it." for who in gains]
    return [f"{who} will be able to read {count:,} of them." for who, count in gains.items()]


def _sees(view: View, memory: Memory) -> bool:
    return memory.namespace in (view.namespaces or ()) and memory.access_level in view.levels
