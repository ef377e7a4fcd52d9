"""One store goes through every tool of both sets, over MCP. The field names that are checked here are promises."""

import json
from contextlib import closing

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from memwell.mcp.server import create_server
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from tests.support.agent import write
from tests.webhooks.network import URL, FakeCourier

MEMORY = """id scope namespace title content document_type source author department tags access_level language metadata
    parent_id chunk_index version created_at updated_at expires_at valid_from valid_to superseded_at access_count
    last_accessed_at importance_score confidence_score provenance agent_id volatility verification_tier
    verification_detail"""
HIT = "memory score confidence confidence_level groundedness groundedness_level match_type age_days freshness_warning"
VERSION = "id memory_id content title metadata version changed_by changed_at"
LINK = """id source_memory_id target_memory_id relation confidence confidence_score source_kind evidence_count
    created_at last_seen_at metadata valid_from valid_to tx_expired scope namespace"""
PAGE = "items total limit offset has_more"
NUMBERED = "id content category tags created_at updated_at access_count content_hash"

FIELDS = {
    "memory_store": "stored memory operation operation_reason",
    "memory_ingest": "parent_id chunk_count chunk_ids status",
    "memory_update": "updated memory",
    "memory_delete": "deleted",
    "memory_forget": "forgotten mode recoverable",
    "memory_lesson": "stored memory_id operation document_type template_known fields_used",
    "memory_template": "document_type template fields known",
    "memory_extract_learnings": "learnings stored_count memory_ids",
    "memory_search": "results total truncated detail_level",
    "memory_get": "memory links backlinks",
    "memory_list": PAGE,
    "memory_query_structured": PAGE,
    "memory_manifest": "entries total has_more",
    "memory_related": "related count",
    "memory_query": "query seeds nodes context truncated total_reachable",
    "memory_graph": "entities memories total_entities total_relationships",
    "memory_extract_entities": "entities_created entities_updated relationships_created aliases_added",
    "memory_communities": "communities total_communities returned instruction",
    "memory_unlinked_mentions": "mentions count",
    "memory_link_check": "checked unresolved dangling_edges",
    "memory_versions": "current_version history",
    "memory_history": "memory_id exists timeline versions",
    "memory_version_diff": "memory_id from to diff summary",
    "memory_version_restore": "restored restored_from_version memory",
    "memory_condense": "processed condensed skipped errors",
    "memory_restore": "restored message",
    "core_memory_get": "scope namespace content char_limit used",
    "core_memory_append": "ok content used char_limit",
    "core_memory_replace": "ok content used",
    "memory_session_note": "memory_id created appended",
    "memory_session_state": "action session_key memory_id version",
    "memory_expertise": "action",
    "memory_reflect": "mode",
    "memory_tiers": "counts total hot_memories",
    "memory_consolidate": """duplicates_found duplicates_merged expired_pruned low_quality_pruned forgetting_pruned
        lessons_promoted scores_updated left_for_review retired errors knowledge_gaps duration_ms""",
    "memory_stats": """total_memories total_chunks total_documents by_scope by_department by_document_type
        total_content_bytes database_size_bytes expired_count""",
    "memory_health": "status memories conflicts cases webhooks attention_reasons",
    "memory_insights": "insights count",
    "memory_questions": "questions count",
    "memory_revalidate": "action",
    "memory_attribution": "by_agent by_author total",
    "memory_verify": "results summary",
    "memory_webhook": "action enabled",
    "memory_export": "version exported_at count total has_more memories",
    "memory_import": "imported skipped errors remapped",
    "memory_export_dataset": "format count samples jsonl",
    "memory_export_vault": "vault_path files_written files",
    "memory_canvas": "canvas",
    "vault_sync": """vault_path vault_name files_added files_updated files_deleted files_unchanged files_errored
        conflicted total_memories errors duration_ms""",
    "vault_status": """vault_path vault_name total_files synced_files pending_files changed_files deleted_files
        memory_count last_synced_at""",
    "vault_search": "results total truncated",
    "store_memory": "success memory_id content_preview category tags created_at",
    "search_memories": "success query results total count message",
    "list_recent_memories": "success memories count message",
    "get_memory_stats": """success total_memories memory_limit usage_percentage categories recent_week_count
        database_size_mb embedding_model embedding_dimensions top_accessed health_status""",
    "clear_old_memories": "success deleted_count remaining_count message",
    "get_by_memory_id": "success memory message",
    "delete_by_memory_id": "success memory_id message",
    "get_unique_tags": "success tags count message",
    "get_canonical_tags": "success tags count message",
    "get_tag_frequencies": "success frequencies count message",
    "get_tag_weights": "success weights count message",
    "cookbook": "success",
    "snapshot_create": "success snapshot_id memory_count created_at",
    "snapshot_restore": "success snapshot_id restored_count message",
    "tag_normalize_preview": """success preview_id total_memories_scanned unique_tags_before unique_tags_after
        planned_updates_count affected_memories_count changes threshold""",
    "tag_normalize_apply": "success preview_id snapshot_id memories_updated tags_replaced unique_tags_after message",
}


def having(fields, record):
    assert set(fields.split()) <= record.keys()
    return record


@pytest.fixture
def call(address, clock, monkeypatch):
    for name, value in {"MCP_MEMORY_TOOLS": "full,vector", "MCP_WEBHOOKS": "1", "MCP_SIGN_MEMORIES": "1"}.items():
        monkeypatch.setenv(name, value)
    with (
        closing(Runtime(SettingsSource(db_path=address), clock=clock, courier=FakeCourier())) as runtime,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(create_server(runtime))) as client,
    ):

        def call(tool, /, **arguments):
            clock.advance(seconds=1)
            reply = portal.call(client.call_tool, tool, arguments)
            assert not reply.is_error, reply.content[0].text
            result = json.loads(reply.content[0].text)
            assert "error" not in result
            assert "Unknown parameter" not in str(result.get("warnings"))
            call.uncalled.discard(tool)
            return having(FIELDS[tool], result)

        # The tools of the two products that Memwell replaces. A newer tool has a test of its own.
        call.uncalled = {tool.name for tool in portal.call(client.list_tools).tools} & FIELDS.keys()
        yield call


def test_every_tool_does_its_job(call, clock, tmp_path):
    assert len(call.uncalled) == 51 + 16
    target = call("memory_webhook", action="register", url=URL, secret="s", events="memory.superseded")["target"]
    having("id url has_secret events scope namespace active failure_count circuit_open_until", target)
    having("created_at last_delivery_at", target)
    decision, flow = storing(call)
    reading(call, decision, flow)
    graph(call, decision, flow)
    history(call, flow)
    agent_state(call)
    upkeep(call, decision)
    sent = call("memory_webhook", action="dispatch")["dispatch"]
    assert sent == {"delivered": 1, "failed": 0, "dead": 0, "attempted": 1}
    files(call, tmp_path)
    vector_memory(call, clock)
    assert not call.uncalled


def storing(call):
    fields = {"title": "Database", "document_type": "decision", "author": "Dana", "tags": ["db"]}
    old = call("memory_store", content="Orders are kept in MySQL.", **fields)["memory"]["id"]
    stored = call("memory_store", content="We moved orders to Postgres for its joins.", supersedes=[old], **fields)
    assert (stored["operation"], stored["memory"].keys()) == ("DELETE", set(MEMORY.split()))
    flow = call("memory_store", content="RefundService writes to Postgres; see [[Database]] and [[Limits]].")
    text = "# Restart\n\nDrain the queue before a restart.\n\n# Backups\n\nBackups run every night at two."
    assert call("memory_ingest", content=text, content_type="markdown", source="runbook")["chunk_count"] == 2
    assert call("memory_template", document_type="bug-fix")["fields"] == ["Bug", "Cause", "Fix", "Test"]
    assert call("memory_lesson", fields={"what": "Pin every dependency", "why_it_matters": "Builds broke"})["stored"]
    said = "We decided to send invoices on the first Friday of every month from now on."
    (learning,) = call("memory_extract_learnings", transcript=said)["learnings"]
    assert having("type title content tags confidence", learning)["type"] == "decision"
    return stored["memory"]["id"], flow["memory"]["id"]


def reading(call, decision, flow):
    question = "which database holds the orders?"
    best = call("memory_search", query=question)["results"][0]
    assert having("id title snippet tags score confidence_level importance_score created_at", best)["id"] == decision
    having(HIT, call("memory_search", query=question, detail_level="full")["results"][0])
    assert having(LINK, call("memory_get", id=flow[:8])["links"][0])["relation"] == "links_to"
    assert call("memory_list", document_type="decision", sort_order="asc")["items"][0]["id"] == decision
    assert call("memory_query_structured", filter={"tags": ["db"]}, fields=["id"])["items"] == [{"id": decision}]
    entry = call("memory_manifest")["entries"][0]
    having("id title scope namespace document_type tags importance_score access_count age_days updated_at", entry)
    assert having(HIT, call("memory_related", id=decision)["related"][0])["memory"]["id"] == flow
    nodes = call("memory_query", query=question, seed_limit=1)["nodes"]
    assert [having("id title degree hops via", node)["id"] for node in nodes] == [decision, flow]


def graph(call, decision, flow):
    named = [{"name": "Dana Smith", "type": "person", "aliases": ["Dana"]}, {"name": "Postgres", "type": "tool"}]
    related = [{"source": "Dana Smith", "target": "Postgres", "type": "owns"}]
    assert set(call("memory_extract_entities", memory_id=decision, entities=named, relationships=related).values()) == {
        1
    }
    dana = having("id name type mention_count depth relationships", call("memory_graph", entity="dana")["entities"][0])
    ties = [having("target_entity type strength evidence_count idf_strength", tie) for tie in dana["relationships"]]
    assert ("PostgreSQL", "owns") in {(tie["target_entity"], tie["type"]) for tie in ties}
    theme = having("community_id size top_entities member_memory_ids", call("memory_communities")["communities"][0])
    assert set(theme["member_memory_ids"]) == {decision, flow}
    mention = call("memory_unlinked_mentions", id=decision, min_similarity=0)["mentions"][0]
    assert having("id title snippet similarity shared_entities", mention)["id"] != flow
    assert call("memory_link_check")["unresolved"] == [
        {"in_memory_id": flow, "in_memory_title": None, "target": "Limits"}
    ]


def history(call, id):
    assert call("memory_update", id=id, content="RefundService asks first.", changed_by="Ben")["memory"]["version"] == 2
    assert having(VERSION, call("memory_versions", id=id)["history"][0])["changed_by"] == "Ben"
    timeline = call("memory_history", id=id)["timeline"]
    having("created_at updated_at valid_from valid_to tx_expired superseded_at version", timeline)
    assert call("memory_version_diff", id=id, **{"from": 1})["summary"] == {"added": 1, "removed": 1, "unchanged": 0}
    assert "Postgres" in call("memory_version_restore", id=id, version=1)["memory"]["content"]
    assert call("memory_condense", memories=[{"id": id, "summary": "Refunds use Postgres."}])["condensed"] == 1
    assert call("memory_forget", id=id)["recoverable"]
    having("reinstated uncondensed", call("memory_restore", id=id))


def agent_state(call):
    call("core_memory_append", text="Answer briefly")
    call("core_memory_replace", old_text="briefly", new_text="in full")
    assert call("core_memory_get")["content"] == "Answer in full"
    assert [call("memory_session_note", session_id="s", text=text)["appended"] for text in "ab"] == [False, True]
    assert call("memory_session_state", action="save", branch="main", next_steps=["Ship"])["saved"]
    resumed = having("found state content", call("memory_session_state", branch="main"))
    assert resumed["state"]["next_steps"] == ["Ship"]
    observed = call("memory_expertise", action="observe", topic="SQL", weight=3)["observed"]
    assert having("topic level evidence_count last_seen memory_id", observed)["level"] == 0.75
    assert call("memory_expertise")["profile"] == [observed]


def upkeep(call, decision):
    gathered = having("material count instruction", call("memory_reflect"))
    having("id title snippet importance_score", gathered["material"][0])
    insight = call("memory_reflect", mode="store", insight="Reports drive our choices.", source_ids=[decision])
    assert having("insight_id provenance links_created", insight)["links_created"] == 1
    call("memory_update", id=decision, content="We moved orders to Postgres for its indexes.")
    assert call("memory_health")["status"] == "attention"
    assert having("type insight evidence memory_id", call("memory_insights")["insights"][0])["type"] == "stale"
    assert "stale" in {having("question type evidence", one)["type"] for one in call("memory_questions")["questions"]}
    assert call("memory_revalidate", action="preview", id=decision)["blast_radius"] == [
        {"id": insight["insight_id"], "relation": "derived_from", "depth": 1}
    ]
    having("id title scope namespace", call("memory_revalidate")["stale"][0])
    assert call("memory_revalidate", action="confirm", id=insight["insight_id"])["confirmed"]
    assert call("memory_verify", id=decision)["results"] == [{"id": decision, "status": "verified", "reason": "ok"}]
    call("memory_store", content="The office is closed today.", expires_at="2026-03-01")
    assert call("memory_consolidate")["expired_pruned"] == 1
    total = call("memory_stats")["total_documents"]
    assert call("memory_tiers")["counts"] == {"hot": total, "recall": 0, "archival": 0}
    assert call("memory_attribution")["by_agent"] == {"unattributed": total}


def files(call, folder):
    exported = call("memory_export")["memories"]
    assert call("memory_delete", filter={"document_type": "lesson"})["deleted"] == 1
    assert call("memory_import", data=exported)["imported"] == 1
    assert having("instruction input output", call("memory_export_dataset", format="alpaca")["samples"][0])["output"]
    assert call("memory_export_vault", vault_path=str(folder / "out"))["files_written"] == len(exported)
    drawn = call("memory_canvas", vault_path=str(folder / "out"))
    assert json.loads((folder / "out" / "memory-graph.canvas").read_bytes()) == drawn["canvas"]
    having("id type x y width height text color", drawn["canvas"]["nodes"][0])
    having("id fromNode toNode label toEnd color", drawn["canvas"]["edges"][0])
    vault = str(write(folder / "notes" / "Travel.md", "Book trains through the office. #travel").parent)
    assert call("vault_status", vault_path=vault)["pending_files"] == 1
    assert call("vault_sync", vault_path=vault)["files_added"] == 1
    (hit,) = call("vault_search", vault_path=vault, query="rail tickets")["results"]
    assert having(HIT, hit)["memory"]["tags"] == ["travel"]


def vector_memory(call, clock):
    id = call("store_memory", content="Sign tokens with a rotating key.", category="security", tags=["API"])[
        "memory_id"
    ]
    assert (
        having(f"{NUMBERED} distance similarity", call("search_memories", query="token keys")["results"][0])["id"] == id
    )
    assert having(NUMBERED, call("get_by_memory_id", memory_id=id)["memory"])["category"] == "security"
    assert call("list_recent_memories", limit=1)["memories"][0]["id"] == id
    assert call("get_memory_stats")["categories"]["security"] == 1
    assert call("get_canonical_tags")["tags"] == list(call("get_tag_weights")["weights"]) == ["api"]
    assert call("get_tag_frequencies")["frequencies"] == {"api": 1}
    assert "store_memory" in json.dumps(call("cookbook"))

    call("memory_store", content="Version every endpoint.", tags=["API"])
    snapshot, preview = call("snapshot_create")["snapshot_id"], call("tag_normalize_preview")["preview_id"]
    assert call("tag_normalize_apply", preview_id=preview, snapshot_id=snapshot)["tags_replaced"] == 1
    assert "API" not in call("get_unique_tags")["tags"]
    call("snapshot_restore", snapshot_id=snapshot)
    assert "API" in call("get_unique_tags")["tags"]

    for number in range(101):
        call("store_memory", content=f"Note {number}")
    assert call("delete_by_memory_id", memory_id=id)["memory_id"] == id
    clock.advance(days=2)
    assert call("clear_old_memories", days_old=1, max_to_keep=100)["deleted_count"] == 1
