import pytest

from memwell.errors import NotFound


@pytest.fixture
def entities(memory):
    """The entities that memory_graph returns, by name."""
    return lambda **options: {one["name"]: one for one in memory.call("memory_graph", **options)["entities"]}


@pytest.fixture
def mentioning(memory):
    return lambda name: {one["id"] for one in memory.call("memory_graph", entity=name, limit=1)["memories"]}


@pytest.fixture
def declare(memory):
    def declare(id, *named, related=()):
        return memory.call(
            "memory_extract_entities",
            memory_id=id,
            entities=[{"name": name, "type": type, "aliases": aliases} for name, type, *aliases in named],
            relationships=[{"source": source, "type": type, "target": target} for source, type, target in related],
        )

    return declare


@pytest.fixture
def linked(memory):
    """The ids at the other end of a memory's links of one relation, in either direction."""

    def linked(id, relation):
        got = memory.get(id)
        links = [link for link in got["links"] + got["backlinks"] if link["relation"] == relation]
        return {link[end] for link in links for end in ("source_memory_id", "target_memory_id")} - {id}

    return linked


def test_each_rule_picks_its_kind_of_entity(remember, entities):
    remember("PR #12 for PAY-204 (3fa91c7) moves AuthService and DarkMode in src/app.py to @acme/ui on nodejs")
    remember("Node.js hashes UTF-16 with SHA-256; the rust on 12345678 was defaced")

    found = entities()

    assert {name: one["type"] for name, one in found.items()} == {
        "PR-12": "pull_request",
        "PAY-204": "work_item",
        "3fa91c7": "commit",
        "AuthService": "pattern",
        "DarkMode": "concept",
        "src/app.py": "file",
        "@acme/ui": "package",
        "Node.js": "tool",
    }
    assert found["Node.js"]["mention_count"] == 2
    assert list(entities(entity_type="file")) == ["src/app.py"]
    assert entities(entity="Nobody") == {}


def test_every_write_path_makes_mentions_and_links(memory, remember, load, mentioning, linked):
    stored = remember("Redis holds the carts", title="Carts")
    updated = remember("Kafka carries the orders")
    memory.update(updated, content="Redis carries the orders, see [[carts]]")
    ingested = memory.ingest("Flush Redis first.\n\nThen read [[Carts#Expiry|this]].")["parent_id"]
    load([{"id": "imported", "content": "Redis is backed up, as [[CARTS]] needs"}])

    others = {updated, ingested, "imported"}
    assert mentioning("redis") == {stored, *others}
    assert mentioning("kafka") == set()
    assert linked(stored, "co_occurs") == linked(stored, "links_to") == others


def test_close_memories_are_linked_within_their_partition(remember, linked):
    first = remember("Failed payments are retried three times")
    remember("Failed payments are retried three times", namespace="other")
    second = remember("The payment worker retries failed payments")
    remember("Buttons have rounded corners")

    assert linked(second, "similar_to") == {first}


def test_declared_entities_are_related_and_then_recognised(memory, remember, declare, entities, mentioning):
    note = remember("She looks after the books")
    named = ("Dana Smith", "person", "Dana"), ("Ledger", "project", "dana"), ("Steam", "organization")
    result = declare(note, *named, related=[("DANA SMITH", "owns", "ledger"), ("Ledger", "uses", "Nobody")])
    later = remember("Dana's team is away in June")
    memory.update(note, content="She looks after the accounts")

    assert "left out" in result.pop("warnings")[0]
    assert result == {"entities_created": 3, "entities_updated": 0, "relationships_created": 1, "aliases_added": 1}
    assert mentioning("Dana") == {note, later}
    assert mentioning("Steam") == {note}
    owns = {"type": "owns", "strength": 0.5, "evidence_count": 1, "idf_strength": 0.35, "memory_ids": [note]}
    found = entities(entity="dana")
    assert owns | {"target_entity": "Ledger", "direction": "out"} in found["Dana Smith"]["relationships"]
    assert owns | {"target_entity": "Dana Smith", "direction": "in"} in found["Ledger"]["relationships"]
    with pytest.raises(NotFound):
        declare("unknown", *named)


def test_a_real_name_wins_over_an_alias_of_another_kind_of_thing(remember, declare, entities):
    declare(remember("She joined in May"), ("Samantha Lee", "person", "Sam"))

    assert declare(remember("She runs the releases"), ("Sam", "person"))["entities_updated"] == 1
    assert declare(remember("It builds the lambdas"), ("SAM", "tool"))["entities_created"] == 1
    assert list(entities(entity="sam")) == ["SAM"]
    assert entities()["Samantha Lee"]["mention_count"] == 2


def test_a_generic_type_gives_way_to_a_specific_one_for_good(remember, declare, entities):
    note = remember("BlueBird ships in May")
    for type in ("project", "concept"):
        declare(note, ("BlueBird", type))
        assert entities()["BlueBird"]["type"] == "project"


def test_the_graph_counts_hops_and_follows_only_live_memories(memory, remember, entities, mentioning):
    remember("CartService reads Redis")
    bridge = remember("Redis feeds Grafana")
    remember("Grafana pages through Opsgenie")

    depths = {name: one["depth"] for name, one in entities(entity="CartService", depth=2).items()}
    assert depths == {"CartService": 0, "Redis": 1, "Grafana": 2}
    memory.call("memory_forget", id=bridge)
    assert list(entities(entity="CartService", depth=3)) == ["CartService", "Redis"]
    assert bridge not in mentioning("Redis")


def test_use_graph_finds_what_shares_no_word_with_the_query(remember, found):
    remember("CartService keeps its state in Valkey")
    answer = remember("Valkey restarts every Sunday")
    remember("Buttons have rounded corners")

    assert answer not in found("CartService", search_mode="keyword")
    assert answer in found("CartService", use_graph=True, limit=2)


def test_an_entity_in_every_memory_makes_a_bounded_number_of_links(memory, load, remember, linked, entities):
    load([{"content": f"Redis ticket OPS-{number}"} for number in range(100, 220)])

    assert len(linked(remember("Redis is everywhere"), "co_occurs")) == 25
    result = memory.call("memory_graph", entity="Redis", depth=3, limit=10)
    assert (result["total_entities"], result["total_relationships"], len(result["memories"])) == (10, 9, 50)
    assert entities(limit=1)["Redis"]["mention_count"] == 121


def test_query_walks_a_cycle_once(memory, remember):
    first = remember("Refunds need a manager's approval. [[Two]]", title="One")
    second = remember("Otters hold hands. [[Three]]", title="Two")
    third = remember("Basalt is volcanic. [[Four]]", title="Three")
    fourth = remember("Violins have strings. [[One]]", title="Four")

    result = memory.call("memory_query", query="who approves refunds?", seed_limit=1, max_hops=4)

    assert result["seeds"] == [first]
    assert {node["id"]: node["hops"] for node in result["nodes"]} == {first: 0, second: 1, fourth: 1, third: 2}
    assert [node["via"] for node in result["nodes"] if node["hops"] < 2] == ["seed", *[f"{first} [links_to]"] * 2]
    assert result["context"].startswith("## One\n")
    assert (result["total_reachable"], result["truncated"]) == (4, False)


def test_query_shows_a_hub_without_walking_on_and_keeps_to_its_budget(memory, load, remember):
    load([{"content": f"Otter number {number} is listed in [[Index]]"} for number in range(15)])
    hub = remember("All otters", title="Index")
    seed = remember("Refunds need the approval of a manager, who has a week to decide. [[Index]]")

    assert [node["id"] for node in memory.call("memory_query", query="refunds", seed_limit=1)["nodes"]] == [seed, hub]
    cut = memory.call("memory_query", query="otters", max_tokens=100)
    assert cut["truncated"]
    assert len(cut["context"]) <= 340
    assert memory.call("memory_query", query="otters", namespace="empty")["nodes"] == []


def test_unlinked_mentions_are_close_and_not_yet_linked(memory, remember):
    note = remember("Failed payments are retried three times", title="Payment retries")
    close = remember("The payment worker retries failed payments")
    remember("Failed payments are retried by a worker, see [[Payment retries]]")
    remember("The payment worker retries failed payments", namespace="other")
    remember("Buttons have rounded corners")

    assert [one["id"] for one in memory.call("memory_unlinked_mentions", id=note)["mentions"]] == [close]


def test_link_check_finds_missing_and_retired_targets(memory, remember):
    note = remember("See [[Runbook]], [[Nowhere]] and [[Abroad]], but not `[[ -f x ]]`", title="Start")
    target = remember("Restart it", title="runbook")
    remember("Elsewhere", title="Abroad", namespace="other")

    assert [one["target"] for one in memory.call("memory_link_check")["unresolved"]] == ["Nowhere", "Abroad"]
    memory.call("memory_forget", id=target)
    result = memory.call("memory_link_check", id=note)
    assert result["dangling_edges"] == [{"source_memory_id": note, "target_memory_id": target, "reason": "superseded"}]
    assert result["unresolved"][0] == {"in_memory_id": note, "in_memory_title": "Start", "target": "Runbook"}
