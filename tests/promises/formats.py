"""A small database of each format, and what it answered then. `python -m tests.promises.formats` adds one."""

import gzip
import json
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from memwell.operations.recall import receipts
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING
from memwell.settings import SettingsSource
from memwell.storage import FORMAT_VERSION, migrations
from tests.support import full_store, memory_graph

FOLDER = Path(__file__).parents[1] / "fixtures" / "formats"

_QUESTIONS = [
    ("memory_list", {"as_of": "2026-02-10", "limit": 100}),
    ("memory_graph", {"entity": "Infra"}),
    ("memory_graph", {"entity": "Books"}),
    ("memory_health", {}),
    ("memory_webhook", {"action": "list"}),
    ("core_memory_get", {}),
    ("core_memory_get", {"scope": "project", "namespace": "shop"}),
    ("list_recent_memories", {"limit": 50}),
    ("get_tag_frequencies", {}),
]


def stored(version):
    """The bytes of that format's file."""
    return gzip.decompress((FOLDER / f"{version}.db.gz").read_bytes())


@contextmanager
def opened(address, **flags):
    """At a fixed time and without work in the background, so that the answers repeat."""
    ticks = iter(range(1_775_000_000, 1_776_000_000))
    settings = SettingsSource(db_path=address, flags=flags)
    clock = ticks.__next__ if flags else lambda: 1_777_000_000
    with patch.object(Runtime, "index_in_background"), closing(Runtime(settings, clock=clock)) as runtime:
        yield runtime


def answer(runtime, tool, arguments):
    """Without what a model or a formula decides."""
    result = runtime.run(receipts.list_recalls, {}) if tool == "recalls" else runtime.call(tool, arguments)
    for name in result.keys() & {"links", "backlinks"}:
        result[name] = [link for link in result[name] if link["relation"] != "similar_to"]
    return {name: value for name, value in result.items() if name not in ("warnings", "message", "attention_reasons")}


def _record(folder):
    memory_graph.build(folder / "memory.db", memory_graph.sample("/notes"))
    path = folder / "memory.memwell.db"
    with opened(
        folder / "memory.db", MCP_SIGN_MEMORIES="1", MCP_WEBHOOKS="1", MCP_MEMORY_KEY_DIR=str(folder)
    ) as runtime:
        runtime.store().indexer.catch_up()
        full_store.fill(runtime)
        with runtime.store().database.read(EVERYTHING) as tx:
            assert [table for table in migrations.all_tables() if not tx.rows(f"SELECT 1 FROM {table}")] == []
            ids = [id for (id,) in tx.rows("SELECT id FROM memories WHERE parent_id IS NULL ORDER BY key")]
        runtime.store().database.compact()
    (FOLDER / f"{FORMAT_VERSION}.db.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    keys = [memory_graph.PUBLIC_KEY, (folder / "keys/ed25519.pub").read_text()]
    questions = [
        *_QUESTIONS,
        ("recalls", {}),
        ("memory_verify", {"trusted_pubkeys": keys}),
        *(
            (tool, {"id": id} | more)
            for id in ids
            for tool, more in (("memory_get", {"include_chunks": True}), ("memory_history", {}))
        ),
    ]
    with opened(path) as runtime:
        lines = [
            json.dumps([*question, answer(runtime, *question)], ensure_ascii=False) + "\n" for question in questions
        ]
    (FOLDER / f"{FORMAT_VERSION}.jsonl").write_text("".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    if (FOLDER / f"{FORMAT_VERSION}.db.gz").exists():
        sys.exit(f"Format {FORMAT_VERSION} is on record, and stays as it is. Add a migration and raise FORMAT_VERSION.")
    FOLDER.mkdir(exist_ok=True)
    with TemporaryDirectory() as temporary:
        _record(Path(temporary))
