"""Notes as they travel from a team's server to a hook: only what it takes to choose and show one."""

from typing import Any

from memwell.records import Memory
from memwell.workspace.code import within

# No hook reads further into a note than this.
LONGEST = 20_000

_FIELDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(["id", "content", "scope", "namespace", "title", "document_type", "source", "author"], str),
    **dict.fromkeys(["parent_id", "provenance", "trigger"], str),
    **dict.fromkeys(["chunk_index", "asserted_at", "expires_at", "is_stale", "is_muted", "is_pinned", "hold"], int),
    "importance_score": (int, float),
    "files": list,
    "code": dict,
    "metadata": dict,
}


def packed(memory: Memory) -> dict[str, Any]:
    location = (memory.metadata or {}).get("_location")
    fields = {name: getattr(memory, name) for name in _FIELDS} | {
        "content": memory.content[:LONGEST],
        "files": list(memory.files),
        "metadata": {"_location": location} if location else None,
    }
    return {name: value for name, value in fields.items() if value is not None and value is not False}


def unpacked(fields: dict[str, Any]) -> Memory:
    """Raises TypeError or AttributeError if it is no note."""
    known = {name: fields[name] for name in _FIELDS if name in fields}
    if wrong := [name for name, value in known.items() if not isinstance(value, _FIELDS[name])]:
        raise TypeError(f"A note's {wrong[0]} has the wrong type.")
    if code := known.get("code"):
        # A note from elsewhere must not make the hook open a file outside the project.
        inside = {path: stamp for path, stamp in code.get("checksums", {}).items() if within(None, path) == path}
        known["code"] = code | {"checksums": inside}
    known["files"] = tuple(map(str, known.get("files", ())))
    return Memory(**known)
