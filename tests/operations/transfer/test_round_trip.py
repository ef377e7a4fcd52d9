import json
from contextlib import closing

import pytest

from memwell import Memwell
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING, Memory
from memwell.settings import SettingsSource
from tests.support.full_store import fill

GUIDE = "\n\n".join(f"# Step {step}\n\n" + f"Drain queue number {step} first. " * 8 for step in range(4))
FIELDS = ", ".join(f"m.{name}" for name in Memory._fields if name not in ("key", "live_since", "importance_score"))
OWNED = {
    "documents": "source, content_type, chunk_size, chunk_overlap, checksum",
    "originals": "level, x.content",
    "signatures": "content_hash, signature, pubkey",
    "aliases": "alias, entity",
    "relationships": "source, target, type, times",
    "canonical_tags": "tag",
    "numbers": "is_vector",
    "reads": "by_number, by_chance",
    "cues": "kind",
}
QUERIES = {
    "memories": f"SELECT {FIELDS}, CAST(m.importance_score * 1000 + 0.1 AS INTEGER) FROM memories m WHERE TRUE",
    **{
        table: f"SELECT m.id, x.{columns} FROM {table} x, memories m WHERE m.key = x.memory AND m.valid_to IS NULL"
        for table, columns in OWNED.items()
    },
    "declared": "SELECT m.id, entity, name, type, times FROM mentions, memories m WHERE m.key = memory AND is_declared",
    "links": """SELECT m.id, o.id, relation, source_kind FROM links x, memories m, memories o
        WHERE m.key = x.source AND o.key = x.target AND relation NOT IN ('similar_to', 'co_occurs')""",
    "conflicts": """SELECT m.id, o.id, type, description, resolved_by FROM conflicts, memories m, memories o
        WHERE m.key = older AND o.key = newer""",
    "core_memory": "SELECT scope, namespace, char_limit, content FROM core_memory",
}


def tables(runtime):
    runtime.store().usage.flush(wait=True)
    with runtime.store().database.read(EVERYTHING) as tx:
        return {name: sorted(tx.rows(sql), key=repr) for name, sql in QUERIES.items()}


@pytest.fixture
def other(tmp_path, clock):
    with Memwell(tmp_path / "other.db", clock=clock) as other:
        yield other


@pytest.mark.parametrize("is_outward", [True, False])
def test_a_full_store_comes_back_table_by_table(address, tmp_path, clock, monkeypatch, is_outward):
    monkeypatch.setattr("tests.support.full_store.AWKWARD", "Lunch is at noon")
    source, target = (address, tmp_path / "other.db") if is_outward else (tmp_path / "other.db", address)
    signing = SettingsSource(db_path=source, flags={"MCP_SIGN_MEMORIES": "on"})
    with closing(Runtime(signing, clock=clock)) as one, closing(Runtime(SettingsSource(db_path=target))) as two:
        pool, _ = fill(one)
        (tmp_path / "guide.md").write_text(GUIDE)
        guide = one.call("memory_ingest", {"path": str(tmp_path / "guide.md"), "chunk_size": 200})
        one.call("memory_update", {"id": guide["chunk_ids"][0], "tags": ["first"]})
        ties = {"trigger": "git push", "hold": True, "files": ["api"], "importance_score": 0.9}
        one.call("memory_store", {"content": "Deploys are allowed on Fridays", **ties})
        clock.advance(days=1)
        one.call("memory_store", {"content": "Deploys are not allowed on Fridays"})
        one.call("memory_session_state", {"action": "save", "branch": "main", "summary": "Half done"})
        one.call("memory_get", {"id": pool})
        with one.store().database.write(EVERYTHING) as tx:
            tx.run("DELETE FROM cues WHERE memory = (SELECT min(key) FROM memories)")
            tx.run("UPDATE memories SET is_muted = TRUE, is_stale = TRUE WHERE id = :id", id=pool)
            tx.run(
                """INSERT INTO links SELECT s.key, t.key, 'derived_from', 'EXTRACTED', 1, 'typed', 1, 5, 5
                FROM memories s, memories t WHERE s.id = :source AND t.id = :target""",
                source=pool,
                target=guide["chunk_ids"][1],
            )
        one.call("get_by_memory_id", {"memory_id": 1})
        before = tables(one)
        assert all(before.values())
        assert {row[-1] for row in before["conflicts"]} == {None, "coexists"}

        for offset in range(one.call("memory_export", {})["total"]):
            page = json.loads(json.dumps(one.call("memory_export", {"limit": 1, "offset": offset})))
            given = {"data": page["memories"], "core_memory": page.get("core_memory"), "keep_holds": True}
            assert two.call("memory_import", given)["imported"] == 1
        assert tables(two) == before
        assert two.call("memory_versions", {"id": pool})["history"] == []
        assert two.call("get_by_memory_id", {"memory_id": 1}) == one.call("get_by_memory_id", {"memory_id": 1})


def test_holds_are_counted_and_set_only_on_request(memory, remember, other):
    id = remember("Lint before you push.", trigger="git push", hold=True)
    data = memory.call("memory_export")["memories"]
    assert "keep_holds" in other.call("memory_import", data=data)["warnings"][0]
    assert "hold" not in other.get(id)["memory"]
    assert "warnings" not in other.call("memory_import", data=data, keep_holds=True)
    assert other.get(id)["memory"]["hold"]


def test_a_document_whose_text_was_edited_in_the_export_is_cut_anew(memory, other):
    memory.ingest(GUIDE, content_type="markdown")
    (item,) = memory.call("memory_export")["memories"]
    other.call("memory_import", data=[item | {"content": "Only restart the broker."}])
    assert other.search("drain", search_mode="keyword")["results"] == []
    assert len(other.search("broker", search_mode="keyword")["results"]) == 1


def test_a_forgotten_chunk_stays_forgotten(memory, other):
    memory.call("memory_forget", id=memory.ingest("Drain the queue first.")["chunk_ids"][0])
    assert other.call("memory_import", data=memory.call("memory_export")["memories"])["imported"] == 1
    assert other.search("drain", search_mode="keyword")["results"] == []


def test_a_document_of_an_older_export_is_a_document_again(memory, load):
    load([{"id": "guide", "content": GUIDE, "provenance": "ingest", "source": "guide.md", "namespace": "shop"}])
    again = memory.ingest(GUIDE, source="guide.md", namespace="shop")
    assert (again["parent_id"], again["status"], again["chunk_count"] > 1) == ("guide", "unchanged", True)


def test_core_memory_gains_lines_and_loses_none(memory):
    memory.call("core_memory_append", text="Answer briefly")
    blocks = [{"scope": "global", "content": text} for text in ("Use tabs\nAnswer briefly", "x" * 1_999)]
    result = memory.call("memory_import", data=[], core_memory=[*blocks, {"scope": "galaxy"}])
    assert (result["core_memory_imported"], result["errors"]) == (1, 2)
    assert memory.call("core_memory_get")["content"] == "Answer briefly\nUse tabs"


@pytest.mark.parametrize(
    "details", ["text", {"version": 0}, {"links": [{"target": "a"}]}, {"chunks": [{"content": " "}]}, {"code": 5}]
)
def test_bad_details_fail_their_item_alone(load, listed, details):
    result = load([{"content": "One", "_memwell": details}, {"id": "a", "content": "Two"}])
    assert (result["errors"], listed()) == (1, ["a"])


def test_a_made_up_signature_does_not_verify(memory, load):
    signature = {"content_hash": "x", "signature": "x", "pubkey": "x", "spellings": "x"}
    load([{"id": "a", "content": "One", "_memwell": {"signature": signature}}])
    assert '"verified": 1' not in json.dumps(memory.call("memory_verify", id="a"))
