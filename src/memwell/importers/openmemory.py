"""Reads OpenMemory's export: `memories.json`, or the JSON Lines beside it."""

from typing import Any

from memwell.importers.json_file import Item, JsonFile
from memwell.importers.rows import Found, Row, Source, extra_metadata, id_for, unless_deleted
from memwell.text.hashtags import listed_tags

_PRODUCT = "OpenMemory"
_ROW_KEYS = {"app_id", "app_name", "app", "category_ids", "categories"}
_USED = ("id", "content", "created_at", "updated_at", "user_id", "metadata_", *_ROW_KEYS)


def is_export(file: JsonFile) -> bool:
    return "export_meta" in file.wrapper or ({"content", "state"} <= file.keys and bool(file.keys & _ROW_KEYS))


def read(file: JsonFile) -> Source:
    categories, apps = _names(file.wrapper.get("categories")), _names(file.wrapper.get("apps"))
    user = file.wrapper.get("user")
    author = user.get("user_id") if isinstance(user, dict) else None

    def memory(item: Item) -> Found:
        data = item.data
        named = [categories.get(id) for id in listed_tags(data.get("category_ids"))]
        fields = {
            "id": id_for(_PRODUCT, data.get("id") or data.get("content")),
            "content": data.get("content"),
            "source": _PRODUCT,
            "author": author,
            "agent_id": data.get("app") or data.get("app_name") or apps.get(str(data.get("app_id"))),
            "tags": [*listed_tags(data.get("categories")), *listed_tags(named)],
            "created_at": data.get("created_at"),
            "updated_at": data.get("updated_at"),
            "metadata": extra_metadata({"metadata": data.get("metadata_")} | data, *_USED),
            # No app is shown a paused memory.
            "_memwell": {"is_muted": str(data.get("state")).lower() == "paused"},
        }
        return unless_deleted(Row(item.place, fields), data)

    return Source(_PRODUCT, file.count, ([memory(item) if isinstance(item, Item) else item] for item in file))


def _names(rows: Any) -> dict[str, Any]:
    return (
        {str(row.get("id")): row.get("name") for row in rows if isinstance(row, dict)} if isinstance(rows, list) else {}
    )
