"""Imports a database of mcp-memory-graph. Rows are copied without the write gate, the models or webhook events."""

from memwell.importers.memory_graph import graph, memories, other_tables
from memwell.importers.memory_graph.rows import SourceRow, Transfer
from memwell.importers.rows import Progress, Report
from memwell.records import EVERYTHING, Filter
from memwell.storage.engine import Database
from memwell.storage.memories import count
from memwell.storage.sqlite.foreign import ForeignDatabase

_NEWEST_SCHEMA = 19
_TABLES = (
    "api_keys",
    "core_memory",
    "entities",
    "entity_aliases",
    "entity_relationships",
    "ingest_source_tracking",
    "memories",
    "memory_access_log",
    "memory_conflicts",
    "memory_entities",
    "memory_links",
    "memory_originals",
    "memory_versions",
    "search_log",
    "vault_sync_meta",
    "webhook_deliveries",
    "webhook_targets",
)


def take(source: ForeignDatabase, target: Database, report: Report, progress: Progress) -> None:
    schema = {row.text("key"): row.text("value") for row in map(SourceRow, source.rows("schema_meta"))}
    version = schema.get("schema_version", "")
    if version.isdecimal() and float(version) > _NEWEST_SCHEMA:
        report.notes.append(
            f"Its schema version is {version}, and Memwell knows those up to {_NEWEST_SCHEMA}. "
            "Tables and columns that were added since are left out."
        )
    if (model := schema.get("embedding_model")) and not model.endswith("all-MiniLM-L6-v2"):
        report.notes.append(f"It was embedded with {model}. To go on with that, run `memwell reembed --model {model}`.")
    transfer = Transfer(source, target, report, progress, sum(map(source.count, _TABLES)))
    memories.copy_tables(transfer)
    graph.copy_tables(transfer)
    other_tables.copy_tables(transfer)
    with target.read(EVERYTHING) as tx:
        public = count(tx, Filter(access_level="public", top_level=True, unexpired_at=tx.now))
    if public:
        report.notes.append(
            f"Memories with the access level public: {public}. mcp-memory-graph often chose it by itself, "
            "and the public wiki of `memwell serve` shows them to anyone."
        )
