from contextlib import closing

import pytest

from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.records import View
from memwell.settings import SettingsSource


def kinds(result, name):
    return [item["type"] for item in result[name]]


def test_an_empty_store_needs_no_attention(memory):
    assert memory.call("memory_health") == {
        "status": "ok",
        "memories": {"live": 0, "retired": 0, "stale": 0, "aging_90d": 0, "aging_180d": 0},
        "conflicts": {"unresolved": 0},
        "cases": {"earlier_merge": 0, "vault_clash": 0, "forgotten_and_edited": 0, "unused": 0},
        "webhooks": {"targets": 0, "circuit_open": 0, "pending": 0, "dead": 0},
        "attention_reasons": [],
    }
    assert memory.call("memory_insights") == {"insights": [], "count": 0, "message": "Nothing needs attention."}
    assert memory.call("memory_questions") == {"questions": [], "count": 0, "message": "There is nothing worth asking."}


def test_conflicts_and_stale_memories_need_attention_until_they_are_settled(memory, remember, clock):
    old = remember("The pool size is 20")
    clock.advance(days=100)
    new = remember("The pool size is now 50")
    source = remember("Otters hold hands")
    insight = memory.call("memory_reflect", mode="store", insight="Animals bond", source_ids=[source])["insight_id"]
    memory.call("memory_forget", id=source)
    remember("Buttons are round", document_type="decision")
    remember("We chose Postgres because it has transactions", document_type="decision")

    health, insights = memory.call("memory_health"), memory.call("memory_insights")
    assert (health["status"], len(health["attention_reasons"])) == ("attention", 2)
    assert health["memories"] == {"live": 5, "retired": 1, "stale": 1, "aging_90d": 1, "aging_180d": 0}
    assert kinds(insights, "insights") == ["unresolved_conflict", "stale", "no_evidence_decision"]
    assert (insights["insights"][0]["earlier_id"], insights["insights"][0]["later_id"]) == (old, new)
    assert insights["insights"][1]["evidence"] == f"memory_id={insight}"
    assert "stale" in kinds(memory.call("memory_questions"), "questions")
    assert memory.call("memory_insights", limit=1)["count"] == 1
    assert memory.call("memory_health", namespace="other")["status"] == "ok"

    memory.update(new, supersedes=[old])
    memory.call("memory_revalidate", action="confirm", id=insight)
    assert memory.call("memory_health")["status"] == "ok"


def test_questions_are_few_and_worth_answering(memory, remember):
    for night in ("Monday", "Friday"):
        remember(f"The export crashed on {night} night when the disk ran full", document_type="incident")
    for text in ("Refunds wait for", "Audits start from", "Nobody may restart"):
        remember(f"{text} the ledger service.")
    remember("Buttons have rounded corners")
    for _ in range(2):
        memory.search("zebra xylophone")

    result = memory.call("memory_questions")

    assert kinds(result, "questions")[:3] == ["repeated_incident", "unanswered", "gap"]
    assert '3 memories name "ledger service"' in result["questions"][2]["question"]
    assert "Buttons" not in str(result)
    assert "repeated_incident" in kinds(memory.call("memory_insights"), "insights")
    assert "2 incidents are alike" in memory.call("memory_reflect")["leads"][0]["question"]
    assert memory.call("memory_questions") == result


def test_tiers_go_by_age_and_use(memory, remember, clock):
    remember("Never read")
    twice, often = remember("Otters hold hands"), remember("Basalt is volcanic")
    for id in [twice] * 2 + [often] * 10:
        memory.get(id)
    clock.advance(days=90)
    fresh = remember("Violins have strings", title="Fresh")

    assert memory.call("memory_tiers") == {
        "counts": {"hot": 2, "recall": 1, "archival": 1},
        "total": 4,
        "hot_memories": [{"id": fresh, "title": "Fresh"}, {"id": often, "title": None, "label": "Basalt is volcanic"}],
    }


def test_attribution_counts_documents_once(memory, remember):
    remember("Otters hold hands", agent_id="codex", author="Dana")
    memory.ingest("Basalt is volcanic", author="Dana")
    remember("Violins have strings")

    expected = {"by_agent": {"codex": 1, "unattributed": 2}, "by_author": {"Dana": 2}, "total": 3}
    assert memory.call("memory_attribution") == expected


@pytest.mark.parametrize("hidden", [{"namespace": "blog"}, {"namespace": "shop", "access_level": "confidential"}])
def test_a_hidden_memory_changes_no_report_or_graph(memory, remember, address, clock, hidden):
    note = remember("The Redis pool size is 20, see [[Plans]]", namespace="shop", document_type="decision")
    plain = ("health", "insights", "questions", "tiers", "attribution", "graph", "communities", "link_check")
    calls = [
        *((f"memory_{name}", {}) for name in (*plain, "manifest", "query_structured", "export_dataset")),
        ("memory_graph", {"entity": "cache", "depth": 2}),
        ("memory_query", {"query": "Redis pool"}),
        ("memory_unlinked_mentions", {"id": note}),
    ]
    with closing(Runtime(SettingsSource(db_path=address), clock=clock)) as guest:
        before = [guest.call(*call, Caller(View(("shop",), "internal"))) for call in calls]
        other = remember("The Redis pool size is now 50, for Kafka", title="Plans", document_type="decision", **hidden)
        named = [{"name": "Redis", "type": "project", "aliases": ["cache"]}]
        memory.call("memory_extract_entities", memory_id=other, entities=named)

        assert [guest.call(*call, Caller(View(("shop",), "internal"))) for call in calls] == before
