import json

import pytest


@pytest.fixture
def found(memory):
    """Search and return the ids, best first."""
    return lambda query, **options: [hit["id"] for hit in memory.search(query, **options)["results"]]


@pytest.fixture
def listed(memory):
    """List and return the ids."""
    return lambda **options: [item["id"] for item in memory.list(**options)["items"]]


@pytest.fixture
def read(memory):
    """Get a memory's record, which counts as an access."""
    return lambda id: memory.get(id)["memory"]


@pytest.fixture
def load(memory):
    """Import items, embed them and return the last result."""

    def load(items, **options):
        for start in range(0, len(items), 500):
            result = memory.call("memory_import", data=items[start : start + 500], **options)
        memory.embed_waiting()
        return result

    return load


@pytest.fixture
def configure(home):
    """Write the user's config file."""

    def configure(**sections):
        path = home / ".mcp-memory" / "config.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(sections))
        return path

    return configure


@pytest.fixture
def on_disk(db_path):
    """The bytes of the database and of its log, in lower case, as index terms are."""
    return lambda: b"".join(path.read_bytes() for path in db_path.parent.glob(f"{db_path.name}*")).lower()
