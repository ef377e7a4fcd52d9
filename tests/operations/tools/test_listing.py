import json

import pytest


@pytest.fixture
def notes(memory, load):
    load(
        [
            {"id": "a", "title": "b", "content": "One", "tags": ["x", "y"], "importance_score": 0.9},
            {"id": "b", "title": "A", "content": "Two", "tags": ["x"], "importance_score": 0.2, "namespace": "shop"},
            {"id": "c", "title": "C", "content": "Old", "created_at": "2026-01-05T18:00Z", "importance_score": 0.6},
            {"id": "retired", "content": "Gone", "tags": ["x", "y"]},
        ]
    )
    memory.call("memory_forget", id="retired")


@pytest.mark.usefixtures("notes")
def test_a_structured_query_filters_sorts_and_projects(memory):
    def ids(**conditions):
        page = memory.call("memory_query_structured", filter=conditions, sort={"by": "title", "order": "asc"})
        return "".join(item["id"] for item in page["items"])

    assert (ids(), ids(tags=["x", "y"]), ids(namespace="shop"), ids(min_importance=0.6)) == ("bac", "a", "b", "ac")
    assert (ids(created_before="2026-01-05"), ids(created_after="2026-01-06")) == ("c", "ba")
    page = memory.call("memory_query_structured", fields=["id", "colour"], limit=1, offset=2)
    assert page == {"items": [{"id": "c"}], "total": 3, "limit": 1, "offset": 2, "has_more": False}


@pytest.mark.usefixtures("notes")
def test_the_manifest_has_no_content_and_no_chunks(memory):
    memory.ingest("A document")
    result = memory.call("memory_manifest", limit=2)

    assert ([entry["id"] for entry in result["entries"]], result["total"], result["has_more"]) == (["a", "c"], 4, True)
    assert result["entries"][0].keys() == {
        *("id", "title", "scope", "namespace", "document_type", "tags"),
        *("importance_score", "access_count", "age_days", "updated_at"),
    }


def test_every_kind_of_learning_gives_a_pair_whose_answer_does_not_repeat_its_prompt(memory, remember):
    remember("We chose Postgres because it has transactions.", document_type="decision")
    remember("We use UTC for timestamps.", document_type="decision")
    memory.call("memory_lesson", document_type="incident", fields={"symptom": "Slow pages", "fix": "Add an index"})
    memory.call("memory_lesson", fields={"what": "Pin every dependency"})

    assert {one["prompt"]: one["completion"] for one in memory.call("memory_export_dataset")["samples"]} == {
        "We chose Postgres. Why?": "Because it has transactions.",
        "What did we decide about timestamps?": "We use UTC for timestamps.",
        "Slow pages\nWhat is the cause, and what should be done?": "## Fix\nAdd an index",
        "What have we learned about dependency?": "## What\nPin every dependency",
    }


def test_a_dataset_holds_learnings_up_to_the_access_ceiling(memory, load):
    prompt, answer = "Retry policy", "Retry twice, then alert."
    decisions = [
        {"title": prompt, "content": f" {answer}\n", "importance_score": 0.9},
        {"content": "Pin versions. Upgrades broke us.", "importance_score": 0.3},
        {"title": "Salaries", "content": "They are reviewed in May", "access_level": "confidential"},
    ]
    load([*(item | {"document_type": "decision"} for item in decisions), {"title": "Plain", "content": "A note"}])
    samples = {
        "pairs": {"prompt": prompt, "completion": answer},
        "chatml": {"messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]},
        "alpaca": {"instruction": prompt, "input": "", "output": answer},
    }

    for format, sample in samples.items():
        assert memory.call("memory_export_dataset", format=format, limit=1) == {
            "format": format,
            "count": 1,
            "samples": [sample],
            "jsonl": json.dumps(sample, separators=(",", ":")),
        }
    assert memory.call("memory_export_dataset")["count"] == 2
    assert memory.call("memory_export_dataset", min_importance=0.5)["count"] == 1
