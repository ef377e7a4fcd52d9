"""The file of @modelcontextprotocol/server-memory.

Our graph hangs on memories, so each observation becomes one, and so does each relation.
"""

from collections.abc import Iterator
from typing import get_args

from memwell.importers.json_file import Item, JsonFile
from memwell.importers.rows import Bad, Found, Row, Source, id_for, leftovers
from memwell.records import EntityType

_PRODUCT = "server-memory"
_TYPES: dict[str, EntityType] = {
    **{name: name for name in get_args(EntityType)},
    "company": "organization",
    "organisation": "organization",
    "user": "person",
    "library": "package",
}
_LONGEST_NAME = 1_000


def read(file: JsonFile) -> Source:
    return Source(_PRODUCT, file.count, (_rows(item) if isinstance(item, Item) else [item] for item in file))


def _rows(item: Item) -> Iterator[Found]:
    data = item.data
    if data.get("type") == "entity":
        yield from _entity(item)
    elif data.get("type") != "relation":
        yield Bad(item.place, "`type` must be entity or relation.")
    elif not all(_is_name(data.get(key)) for key in ("from", "to", "relationType")):
        yield Bad(item.place, "A relation needs `from`, `to` and `relationType`, each a name.", "relations")
    else:
        source, target, type = data["from"], data["to"], data["relationType"]
        fields = {
            "id": id_for(_PRODUCT, "relation", source, type, target),
            "content": f"{source} {type.replace('_', ' ')} {target}",
            "source": _PRODUCT,
            "metadata": leftovers(data, "type"),
        }
        ends: tuple[tuple[str, EntityType], ...] = (source, "concept"), (target, "concept")
        yield Row(item.place, fields, "relations", ends, "_".join(type.lower().split()))


def _entity(item: Item) -> Iterator[Found]:
    data = item.data
    observations = data.get("observations") or []
    if not (_is_name(data.get("name")) and isinstance(observations, list)):
        yield Bad(item.place, "An entity needs a `name`, and its `observations` in a list.")
        return
    name, type = data["name"], str(data.get("entityType") or "").strip()
    # Without a memory to its name, the entity would be lost.
    for text in observations or [type or "entity"]:
        if not (isinstance(text, str) and text.strip()):
            yield Bad(item.place, "An observation must be text.")
            continue
        fields = {
            "id": id_for(_PRODUCT, "observation", name, text),
            "content": f"{name}: {text}",
            "source": _PRODUCT,
            "tags": [type],
            "metadata": leftovers(data, "type", "observations"),
        }
        yield Row(item.place, fields, entities=((name, _TYPES.get(type.lower(), "concept")),))


def _is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= _LONGEST_NAME
