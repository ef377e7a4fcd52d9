"""Tags and categories of the vector-memory tools, on the real model."""

import itertools

import pytest

from memwell.errors import InvalidInput
from memwell.operations.upkeep import tag_merging

MERGING = {
    "api v2.0": ["api 2", "API version 2", "api v2", "API 2.0"],
    "api 2": ["api v2.0"],
    "php8": ["PHP 8", "php-8"],
    "php 8": ["php8", "php-8"],
    "laravel": ["laravel framework"],
    "laravel framework": ["laravel"],
    "unit-tests": ["unit_tests"],
    "unit test": ["unit tests"],
    "migration": ["migrations"],
    "module:user-auth": ["module:user_auth"],
    "sqlite": ["sqlite3"],
}
APART = """
    api v1 / api v2, php7 / php8, type:refactor / refactor, type:refactor / type:bug, api / rest api, ui / web ui,
    php 7 / php 8, python2 / python3, python 3.11 / python 3.12, ubuntu 22.04 / ubuntu 24.04, utf8 / utf16,
    proj-1234 / proj-1235, cve-2024-3094 / cve-2024-3095, docker / docker compose, react / react native,
    domain:authentication / module:authentication, postgres / postgresql, k8s / kubernetes, auth / authentication,
    hook / hooks, oauth / oauth2, 缓存 / 测试, c++ / c#, c / c++
"""
CATEGORIES = {
    "code-solution": "impl sol code",
    "bug-fix": "bug fix bugfix bug_fix Bug-Fix",
    "architecture": "arch design",
    "learning": "learn",
    "tool-usage": "tool tools",
    "debugging": "debug troubleshooting",
    "performance": "perf opt optimization",
    "security": "auth sec vulnerability",
    "other": "decision knowledge solution authentication testing refactor documentation",
}


@pytest.fixture
def keep(memory):
    """Store a new note through this set."""
    numbers = itertools.count()
    return lambda *tags, **fields: memory.call("store_memory", content=f"Note {next(numbers)}", tags=tags, **fields)


@pytest.fixture
def outcome(memory, keep):
    """What a tag becomes in a store that has only one other."""

    def outcome(existing, new):
        answers = [keep(existing), keep(new)]
        for answer in answers:
            memory.call("delete_by_memory_id", memory_id=answer["memory_id"])
        return answers[1]["tags"]

    return outcome


def test_spellings_of_one_tag_merge_into_the_first(db_path, outcome):
    outcomes = {(first, new): outcome(first, new) for first, later in MERGING.items() for new in later}
    assert {pair: tags for pair, tags in outcomes.items() if tags != [pair[0]]} == {}


def test_different_tags_stay_apart(db_path, outcome):
    pairs = [pair.strip().split(" / ") for pair in APART.split(",")]
    assert [(first, new) for first, new in pairs if outcome(first, new) != [new]] == []


def test_categories_land_on_one_of_nine(db_path, keep):
    wanted = {name: category for category, names in CATEGORIES.items() for name in (category, *names.split())}
    assert {name: keep(category=f" {name} ")["category"] for name in wanted} == wanted
    assert keep(category="")["category"] == "other"


def test_tags_are_tidied_and_nothing_is_lost_unsaid(keep):
    answer = keep(
        "Type : Bug", "type:bug", "A   b", "C++", "café", "module:", "scope:a:b", "random:stuff", "x" * 101, " ", "z"
    )
    assert answer["tags"] == ["type:bug", "a b", "c++", "café", "module:", "scope:a:b", "x" * 100]
    assert [any(word in text for text in answer["warnings"]) for word in ("random:stuff", "cut", "last 1")] == [
        True
    ] * 3
    assert keep("migration", "migrations")["tags"] == ["migration"]


def test_frequencies_and_weights_follow_the_memories(memory, keep):
    keep("migration", "migrations")
    last = keep("migrations", "redis")
    memory.call("store_memory", content="Note 0", tags=["migration"])
    assert list(memory.call("get_tag_frequencies")["frequencies"].items()) == [("migration", 2), ("redis", 1)]
    weights = memory.call("get_tag_weights")["weights"]
    assert [(tag, round(weight, 4)) for tag, weight in weights.items()] == [("redis", 1.4427), ("migration", 0.9102)]
    memory.call("delete_by_memory_id", memory_id=last["memory_id"])
    assert memory.call("get_tag_frequencies")["frequencies"] == {"migration": 1}
    assert memory.call("get_canonical_tags")["tags"] == memory.call("get_unique_tags")["tags"] == ["migration"]


@pytest.mark.parametrize(("rare", "common"), [("kafka", "redis"), ("redis", "kafka")])
def test_a_rare_tag_helps_the_ranking_more_than_a_common_one(db_path, memory, keep, rare, common):
    for _ in range(12):
        keep(common)
    for content, tags in ("after a second", [rare]), ("after one second", [common]), ("in a second", []):
        memory.call("store_memory", content=f"The client times out {content}", tags=tags)
    results = memory.call("search_memories", query="kafka redis client times out", limit=3)["results"]
    assert results[0]["tags"] == [rare]


def test_stray_tags_are_merged_after_a_preview_and_a_snapshot_brings_them_back(memory, keep, remember, read):
    keep("migration")
    stray = remember("Columns are added first", tags=["migrations", "Migration", "redis"])
    preview = memory.call("tag_normalize_preview")
    assert preview == {
        "success": True,
        "preview_id": preview["preview_id"],
        "total_memories_scanned": 2,
        "unique_tags_before": 4,
        "unique_tags_after": 2,
        "planned_updates_count": 2,
        "affected_memories_count": 1,
        "changes": [{"from": tag, "to": "migration", "affected_memories": 1} for tag in ("Migration", "migrations")],
        "threshold": 0.9,
    }
    assert memory.call("tag_normalize_preview", threshold=0.999)["planned_updates_count"] == 1
    assert memory.call("tag_normalize_preview", max_changes=1)["planned_updates_count"] == 1
    ids = {"preview_id": preview["preview_id"], "snapshot_id": memory.call("snapshot_create")["snapshot_id"]}
    assert memory.call("snapshot_create", description="again")["snapshot_id"] == ids["snapshot_id"]
    assert memory.call("tag_normalize_apply", **ids | {"snapshot_id": "x"})["error"] == "Snapshot not found"
    mismatch = memory.call("tag_normalize_apply", **ids | {"preview_id": "x"})
    assert [mismatch[name] for name in ("error", "expected", "provided")] == [
        "Preview ID mismatch",
        ids["preview_id"],
        "x",
    ]

    applied = memory.call("tag_normalize_apply", **ids)
    assert [applied[name] for name in ("memories_updated", "tags_replaced", "unique_tags_after")] == [1, 2, 2]
    assert read(stray)["tags"] == ["migration", "redis"]
    assert memory.call("get_tag_frequencies")["frequencies"] == {"migration": 1}
    ids["preview_id"] = memory.call("tag_normalize_preview")["preview_id"]
    assert memory.call("tag_normalize_apply", **ids)["applied_count"] == 0

    memory.call("delete_by_memory_id", memory_id=1)
    later = keep("later")["memory_id"]
    assert memory.call("snapshot_restore", snapshot_id=ids["snapshot_id"])["restored_count"] == 2
    assert read(stray)["tags"] == ["migrations", "Migration", "redis"]
    assert memory.call("get_by_memory_id", memory_id=later)["memory"]["tags"] == ["later"]
    assert memory.call("snapshot_restore", snapshot_id="x")["error"] == "Snapshot not found"


def test_without_the_model_tags_are_kept_as_they_are(db_path, tmp_path, monkeypatch, request):
    (tmp_path / "model").mkdir()
    monkeypatch.setenv("MCP_MEMORY_MODEL", str(tmp_path / "model"))
    answer = request.getfixturevalue("keep")("migration", "migrations", category="bugfix")
    assert (answer["tags"], answer["category"]) == (["migration", "migrations"], "other")
    assert any("category" in text for text in answer["warnings"])


def test_a_list_may_come_as_json_but_not_with_commas(db_path, memory):
    assert memory.call("store_memory", content="A", tags='["redis", "git"]')["tags"] == ["redis", "git"]
    for tags in "a,b", "[a, b]":
        with pytest.raises(InvalidInput, match="must be a list"):
            memory.call("store_memory", content="B", tags=tags)


OTHER_WAY = """
    mysql-to-postgres / postgres-to-mysql, mysql-to-postgres / postgresql-to-mysql, client-server / server-client,
    mysql-to-postgres / mysql-from-postgres, json2yaml / yaml2json, jsontoyaml / yamltojson, v1-to-v2 / v2-to-v1,
    api-v1-to-v2 / api-v1-to-v3, copy-to-s3 / copy-from-s3, en-de-translation / de-en-translations,
    tabs-over-spaces / spaces-over-tabs, json-serialization / json-deserialization, pre-deploy / post-deploy,
    inbound-traffic / outbound-traffic, blocking-io / non-blocking-io
"""


def test_tags_that_differ_in_order_or_direction_stay_apart(db_path, outcome):
    pairs = [pair.strip().split(" / ") for pair in OTHER_WAY.split(",")]
    assert [(first, new) for first, new in pairs if outcome(first, new) != [new]] == []
    assert outcome("mysql-to-postgres", "mysql_to_postgres") == ["mysql-to-postgres"]


def test_merging_afterwards_keeps_directions_apart_and_names_every_change(memory, keep):
    keep("mysql-to-postgres", "migration")
    memory.store("The way back", tags=["postgres-to-mysql", "migrations"])
    changes = [{"from": "migrations", "to": "migration", "affected_memories": 1}]
    assert memory._runtime.run(tag_merging.preview_merge, {})["changes"] == changes
    ids = {
        "preview_id": memory.call("tag_normalize_preview")["preview_id"],
        "snapshot_id": memory.call("snapshot_create")["snapshot_id"],
    }
    assert memory.call("tag_normalize_apply", **ids)["changes"] == changes


def test_a_tag_that_is_replaced_is_named(memory, keep):
    assert "warnings" not in keep("migration")
    for answer in (keep("migrations", "redis"), memory.call("search_memories", query="note", tags=["migrations"])):
        (warning,) = answer["warnings"]
        assert "`migrations`" in warning
        assert "`migration`" in warning
