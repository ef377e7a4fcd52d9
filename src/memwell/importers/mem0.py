"""The saved output of mem0's `get_all`."""

from memwell.importers.json_file import Item, JsonFile
from memwell.importers.rows import Bad, Found, Row, Source, id_for, leftovers, tags_in

_DEFAULT_PAGE = 20
_RENAMED = {
    "memory": "content",
    "user_id": "author",
    "agent_id": "agent_id",
    "created_at": "created_at",
    "updated_at": "updated_at",
    "expiration_date": "expires_at",
}


def read(file: JsonFile) -> Source:
    notes = []
    if file.wrapper.get("next"):
        notes.append("This is one page of several. Save the others, and import them too.")
    elif file.count == _DEFAULT_PAGE:
        notes.append("There are exactly 20 rows, where `get_all` stops by default. Raise `top_k` to get them all.")
    steps = ([_memory(item) if isinstance(item, Item) else item] for item in file)
    return Source("mem0", file.count, steps, tuple(notes))


def _memory(item: Item) -> Found:
    data = item.data
    if not data.get("memory"):
        return Bad(item.place, "`memory` is required.")
    fields = {ours: data.get(theirs) for theirs, ours in _RENAMED.items()} | {
        "id": id_for("mem0", data.get("id") or (data.get("user_id"), data["memory"])),
        "source": "mem0",
        "tags": tags_in(data.get("categories")),
        "metadata": leftovers(data, *_RENAMED, "categories"),
    }
    return Row(item.place, fields)
