"""`graph.json` and `memory-graph.json`: their layout, and the union by which git merges them."""

import json
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

from memwell.errors import InvalidInput
from memwell.text.times import to_millis
from memwell.vault import three_way

Record = dict[str, Any]

# Merging takes about six times the size of the files in memory.
LARGEST_MERGED = 80_000_000
IN_VAULT = ".memory/graph.json"

_IDENTITIES = {"memories": ("id",), "links": ("source", "target", "relation"), "entities": ("id",)}
# Each store works these links out for itself, and they outnumber the memories many times over.
_DERIVED = ("similarity", "co_occurrence")
# The key under which a memory keeps the conflicting versions that a merge could not combine.
OTHER_SIDES = "other_sides"
_STRENGTHS = ("AMBIGUOUS", "INFERRED", "EXTRACTED")
_LEFT_OUT = object()


def encode(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode(errors="replace")


def decode(data: bytes, name: object) -> Record:
    """An empty file is an empty graph, as git gives for a side that lacked it."""
    try:
        graph = json.loads(data, object_hook=_unless_derived) if data.strip() else {}
        if isinstance(graph, dict) and isinstance(graph.get("links"), list):
            graph["links"] = [link for link in graph["links"] if link is not _LEFT_OUT]
        is_sound = isinstance(graph, dict) and all(
            isinstance(records := graph.get(part, []), list)
            and all(isinstance(record[key], str) for record in records for key in keys)
            for part, keys in _IDENTITIES.items()
        )
    except (ValueError, RecursionError, TypeError, LookupError):
        is_sound = False
    if not is_sound:
        raise InvalidInput(f"{name} is not a graph file. Mend or delete it; `memwell sync` writes it again.")
    return {"version": 1, **{part: [] for part in _IDENTITIES}, **graph}


def _unless_derived(record: Record) -> object:
    """Older files hold derived links. Dropping each as it is parsed keeps a merge small."""
    return _LEFT_OUT if record.get("source_kind") in _DERIVED and "relation" in record else record


def tombstone(record: Record, valid_to: str) -> Record:
    record = {name: value for name, value in record.items() if name != OTHER_SIDES}
    return record | {"title": "", "content": "", "tags": [], "valid_to": record.get("valid_to") or valid_to}


def without(graph: Record, ids: Collection[str], now: str) -> Record:
    """The graph with tombstones for these memories, and without the entities that only they mentioned."""
    memories = [tombstone(memory, now) if memory["id"] in ids else memory for memory in graph["memories"]]
    texts = "\n".join(f"{memory.get('title')} {memory.get('content')}" for memory in memories).lower()
    erased = "\n".join(
        f"{one.get('title')} {one.get('content')}" for one in graph["memories"] if one["id"] in ids
    ).lower()
    names = ((entity, str(entity.get("name")).lower()) for entity in graph["entities"])
    return graph | {
        "memories": memories,
        "entities": [one for one, name in names if name not in erased or name in texts],
    }


def moment(text: object) -> int:
    with suppress(ValueError):
        return to_millis(str(text))
    return 0


def number(value: object) -> float:
    return value if isinstance(value, int | float) else 0


def merge(ours: Record, theirs: Record, base: Record | None = None) -> Record:
    """Merge two graphs, with the same result in either order. `base` is their common ancestor, if it is known."""
    ancestors = {memory["id"]: memory for memory in base["memories"]} if base else {}
    both = {part: ours[part] + theirs[part] for part in _IDENTITIES}
    entities = _one_per_key(both["entities"], _identity("entities"), _more_mentioned)
    by_name = _one_per_key(
        entities, lambda one: (str(one.get("normalized_name")), str(one.get("namespace") or "")), _more_mentioned
    )
    stamps = [graph["exported_at"] for graph in (ours, theirs) if "exported_at" in graph]
    merged: Record = {
        "version": max(number(ours["version"]), number(theirs["version"])),
        "memories": _one_per_key(both["memories"], _identity("memories"), partial(_merge_memory, ancestors)),
        "links": _one_per_key(both["links"], _identity("links"), _stronger),
        "entities": sorted(by_name, key=_identity("entities")),
    }
    if stamps:
        merged["exported_at"] = max(stamps, key=lambda stamp: (moment(stamp), str(stamp)))
    return merged


def in_step_with(ours: Record, earlier: Record) -> Record:
    """Our export, merged with the earlier file's tombstones and links, so that all clones agree on their times."""
    known = {part: set(map(_identity(part), ours[part])) for part in _IDENTITIES}
    retired = {memory["id"] for memory in ours["memories"] if memory["valid_to"]}
    tombstones = [
        tombstone(memory, "")
        for memory in earlier["memories"]
        if memory.get("valid_to") and (memory["id"] in retired or (memory["id"],) not in known["memories"])
    ]
    links = [link for link in earlier["links"] if _identity("links")(link) in known["links"]]
    return merge(ours, {"version": 1, "memories": tombstones, "links": links, "entities": []})


def _identity(part: str) -> Callable[[Record], tuple[str, ...]]:
    return lambda record: tuple(record[key] for key in _IDENTITIES[part])


def _one_per_key(
    records: Iterable[Record], key: Callable[[Record], tuple[str, ...]], winner: Callable[[Record, Record], Record]
) -> list[Record]:
    groups: dict[tuple[str, ...], list[Record]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    # Every choice below keeps the first of equals, so this order settles all ties.
    return [reduce(winner, sorted(groups[identity], key=json.dumps)) for identity in sorted(groups)]


def _merge_memory(ancestors: dict[str, Record], one: Record, other: Record) -> Record:
    base = ancestors.get(one["id"])
    if base in (one, other):
        return other if base == one else one
    retired = [side for side in (one, other) if side.get("valid_to")]
    if len(retired) == 1:
        live = other if retired[0] is one else one
        if base and not base.get("valid_to"):
            is_unseen = _comparable_fields(live) != _comparable_fields(base)
        else:
            # A tombstone keeps the `updated_at` of the state that was forgotten.
            is_unseen = moment(live.get("updated_at")) > moment(retired[0].get("updated_at")) > 0
        return _with_other_side(live, retired[0]) if is_unseen else _current(one, other)
    if retired or base is None:
        return _current(one, other)
    latest = {"updated_at": _current(one, other).get("updated_at")}
    fields, clashes = three_way.merge(_comparable_fields(base), _comparable_fields(one), _comparable_fields(other))
    merged = {name: value for name, value in (one | latest | fields).items() if name != OTHER_SIDES}
    for side in (*_other_sides(one), *_other_sides(other), *([other] if clashes else [])):
        merged = _with_other_side(merged, side)
    return merged


def _comparable_fields(memory: Record) -> Record:
    return {name: value for name, value in memory.items() if name not in ("updated_at", OTHER_SIDES)}


def _other_sides(memory: Record) -> list[Record]:
    sides = memory.get(OTHER_SIDES)
    return [side for side in sides if isinstance(side, dict)] if isinstance(sides, list) else []


def _with_other_side(memory: Record, side: Record) -> Record:
    side = {name: value for name, value in side.items() if name != OTHER_SIDES}
    return memory if side in _other_sides(memory) else memory | {OTHER_SIDES: [*_other_sides(memory), side]}


def _current(one: Record, other: Record) -> Record:
    live = [memory for memory in (one, other) if not memory.get("valid_to")]
    retired = min(
        (memory for memory in (one, other) if memory.get("valid_to")),
        key=lambda memory: moment(memory["valid_to"]),
        default=None,
    )
    latest = max(live, key=lambda memory: moment(memory.get("updated_at")), default=None)
    if retired and not (latest and moment(latest.get("updated_at")) > moment(retired["valid_to"])):
        return retired
    return latest or one


def _stronger(one: Record, other: Record) -> Record:
    def seen(link: Record) -> int:
        return moment(link.get("last_seen_at"))

    def strength(link: Record) -> tuple[int, int]:
        return _STRENGTHS.index(link["confidence"]) if link.get("confidence") in _STRENGTHS else -1, seen(link)

    greatest = {
        name: max(number(one.get(name)), number(other.get(name))) for name in ("confidence_score", "evidence_count")
    }
    return max(one, other, key=strength) | greatest | {"last_seen_at": max(one, other, key=seen).get("last_seen_at")}


def _more_mentioned(one: Record, other: Record) -> Record:
    return min(one, other, key=lambda entity: (-number(entity.get("mention_count")), entity["id"]))
