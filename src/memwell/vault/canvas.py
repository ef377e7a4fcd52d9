"""Memories and their links as a JSON Canvas."""

import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from memwell.records import Link, Memory

_EXCERPT = 200


def canvas(memories: Sequence[Memory], links: Mapping[str, Link]) -> dict[str, Any]:
    """`links` are given by their ids."""
    columns = math.ceil(math.sqrt(len(memories)))
    nodes = [
        {
            "id": memory.id,
            "type": "text",
            "x": 320 * (place % columns),
            "y": 200 * (place // columns),
            "width": 260,
            "height": 120,
            "text": f"# {' '.join((memory.title or 'Untitled').split())}\n\n{_excerpt(memory.content)}",
            "color": _colour(memory.document_type or memory.scope),
        }
        for place, memory in enumerate(memories)
    ]
    edges = [
        {
            "id": id,
            "fromNode": link.source_id,
            "toNode": link.target_id,
            "label": link.relation,
            "toEnd": "arrow",
            "color": _colour(link.source_kind),
        }
        for id, link in links.items()
    ]
    return {"nodes": nodes, "edges": edges}


def _excerpt(content: str) -> str:
    line = " ".join(content.split())
    return line if len(line) <= _EXCERPT else f"{line[:_EXCERPT]}…"


def _colour(name: str) -> str:
    return str(zlib.crc32(name.encode()) % 6 + 1)
