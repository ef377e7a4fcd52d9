import json

import pytest

from memwell import Memwell

MODES = ["hybrid", "vector", "keyword"]
NOTES = {
    "billing": "Invoices are sent to customers every Friday",
    "database": "We chose PostgreSQL because we need row locks",
    "lunch": "The team eats lunch at the noodle bar",
}


@pytest.fixture
def notes(load):
    load([{"id": id, "content": content} for id, content in NOTES.items()])


def test_a_note_is_found_in_other_words(notes, memory, found):
    assert found("when do we bill our clients")[0] == "billing"
    assert found("which relational database", search_mode="vector")[0] == "database"
    assert found("when do we bill our clients", search_mode="keyword") == []
    assert "no_good_match" not in memory.search("when are invoices sent")


def test_weak_results_are_labelled_and_not_dropped(notes, memory, found):
    result = memory.search("the orbit of Neptune")
    assert result["no_good_match"] is True
    assert [hit["confidence_level"] for hit in result["results"]] == ["low"] * 3
    assert found("the orbit of Neptune", min_confidence=0.4) == []
    assert found("when are invoices sent to customers", min_confidence=0.4) == ["billing"]


def test_an_empty_store_has_no_good_match(memory):
    empty = {"results": [], "total": 0, "truncated": False, "detail_level": "summary", "no_good_match": True}
    assert memory.search("anything") == empty


@pytest.mark.parametrize("mode", MODES)
def test_punctuation_is_plain_text(memory, remember, found, mode):
    note = remember("The pre-push hook can't build the C++ cache; say hi to its owner in infra")
    for query in "why can't it build?", "owner: infra", "pre-push", "C++", 'say "hi', "cache OR", "(hook\0*":
        assert found(query, search_mode=mode) == [note], query
    for query in "***", "the", "%_", "\0", "🙂":
        assert "warnings" not in memory.search(query, search_mode=mode), query


@pytest.mark.parametrize(
    ("content", "queries"),
    [
        ("load_user_prefs in web/api/auth.ts closes OPS-2291", ["load_user_prefs", "OPS-2291", "web/api/auth.ts"]),
        ("昨天把redis缓存改成了按租户分片", ["缓存", "redis"]),
    ],
)
def test_identifiers_and_unspaced_words_match_by_keyword(notes, remember, found, content, queries):
    note = remember(content)
    for query in queries:
        assert found(query, search_mode="keyword") == [note], query
        assert found(query)[0] == note, query


def test_keywords_cover_the_title_tags_author_and_department(notes, remember, found):
    note = remember("Nothing special", title="Zeppelin", tags=["quartz"], author="Okonkwo", department="legal")
    for query in "zeppelin", "quartz", "okonkwo", "legal":
        assert found(query, search_mode="keyword") == [note], query


def test_near_identifiers_are_told_apart(memory, remember, found):
    first, second = remember("PROJ-1234 is the login timeout"), remember("PROJ-1243 is the login redirect")
    assert (found("PROJ-1234")[0], found("PROJ-1243")[0]) == (first, second)
    assert "no_good_match" not in memory.search("PROJ-1234")
    assert memory.search("PROJ-9999").get("no_good_match") is True


def test_the_end_of_a_long_note_is_found_and_shown(notes, memory, remember):
    filler = "".join(f"Item {number} of the agenda concerned the office furniture. " for number in range(110))
    note = remember(filler + "The TLS certificate is renewed by a cron job each March.")
    best = memory.search("how does the SSL cert get refreshed")["results"][0]
    assert best["id"] == note
    assert best["snippet"].startswith("…")
    assert "renewed by a cron job each March." in best["snippet"]
    assert len(best["snippet"]) <= 400


def test_a_very_long_query_is_used(notes, found):
    assert found("noise " * 50_000 + "PostgreSQL row locks")[0] == "database"


@pytest.mark.parametrize(
    ("stored", "wanted"),
    [
        ({"scope": "team"}, {"scope": "team"}),
        ({"namespace": "shop"}, {"namespace": "shop"}),
        ({"department": "ops"}, {"department": "ops"}),
        ({"document_type": "policy"}, {"document_type": "policy"}),
        ({"access_level": "public"}, {"access_level": "public"}),
        ({"language": "de"}, {"language": "de"}),
        ({"tags": ["db", "Ops", "x"]}, {"tags": ["db", "ops"]}),
    ],
)
def test_a_filter_keeps_only_what_matches_it(remember, found, stored, wanted):
    remember("Retries back off slowly", tags=["db"])
    note = remember("Retries stop after five attempts", **stored)
    for mode in MODES:
        assert found("retries", search_mode=mode, **wanted) == [note], mode


def test_a_crowd_of_better_matches_never_hides_what_a_filter_asks_for(load, found):
    crowd = [{"content": f"Retries {number}", "namespace": "a"} for number in range(1000)]
    aside = {"content": "The mail sender gives up on retries when the customer's inbox is full", "namespace": "a"}
    rare = {
        "namespace": ({"namespace": "b"}, {"namespace": "b"}),
        "tag": ({"tags": ["mail"]}, {"namespace": "a", "tags": ["mail"]}),
        "department": ({"department": "support"}, {"namespace": "a", "department": "support"}),
        "date": ({"created_at": "2020-01-01"}, {"namespace": "a", "date_to": "2020-12-31"}),
    }
    load([aside | {"id": id} | fields for id, (fields, _) in rare.items()] + crowd)
    for id, (_, wanted) in rare.items():
        for mode in MODES:
            assert found("retries", search_mode=mode, **wanted) == [id], mode


def test_user_memories_need_their_scope_to_be_found(remember, found, listed):
    note = remember("I prefer tabs", scope="user")
    assert found("tabs") == []
    assert found("tabs", scope="user") == listed() == [note]


def test_paging_reaches_every_candidate_once(memory, load, found):
    load([{"content": f"Retry rule {number}"} for number in range(23)])
    pages = [memory.search("retry", offset=offset, detail_level="full") for offset in (0, 10, 20, 30)]
    assert [(len(page["results"]), page["truncated"]) for page in pages] == [
        (10, True),
        (10, True),
        (3, False),
        (0, False),
    ]
    assert {page["total"] for page in pages} == {23}
    assert [hit["memory"]["id"] for page in pages for hit in page["results"]] == found("retry", limit=100)


@pytest.mark.parametrize(
    ("detail", "fields"),
    [
        ("ids_only", "id title score"),
        ("summary", "id title snippet tags score confidence_level match_type importance_score created_at"),
        (
            "full",
            "memory score confidence confidence_level groundedness groundedness_level match_type age_days "
            "freshness_warning",
        ),
    ],
)
def test_each_detail_level_has_its_fields(notes, memory, detail, fields):
    result = memory.search("invoices", detail_level=detail)
    assert result["detail_level"] == detail
    assert result["results"][0].keys() == set(fields.split())


@pytest.mark.parametrize("mode", MODES)
def test_a_hit_says_how_it_matched(notes, memory, mode):
    assert memory.search("invoices", search_mode=mode, detail_level="full")["results"][0]["match_type"] == mode


def test_the_token_budget_keeps_the_leading_items_that_fit(memory, load):
    load([{"id": f"n{number}", "content": f"Retry rule {number}"} for number in range(30)])
    for tokens in range(100, 130):
        result = memory.search("retry", limit=30, detail_level="ids_only", max_tokens=tokens)
        size = len(json.dumps(result["results"], separators=(",", ":")))
        assert tokens * 3.4 - 45 < size <= tokens * 3.4
        assert result["token_budget"] == {"limit": tokens, "estimated_used": round(size / 3.4)}
        assert result["truncated"] is True


def test_the_token_budget_leaves_one_result_and_only_that_counts_as_read(notes, memory):
    result = memory.search("invoices", detail_level="full", max_tokens=100)
    assert [hit["memory"]["id"] for hit in result["results"]] == ["billing"]
    assert [item["id"] for item in memory.list()["items"] if item["access_count"]] == ["billing"]


def test_min_groundedness_applies_before_the_limit(remember, found):
    remember("Retries", verification_tier="unverified")
    checked = remember("The mailer has retries too", verification_tier="source_verified")
    assert found("retries", min_groundedness=0.7, limit=1) == [checked]


def test_importance_breaks_a_tie_but_lifts_no_weak_match(remember, found):
    important = remember("Retries stop after five attempts", namespace="a", importance_score=0.9)
    trivial = remember("Retries stop after five attempts", namespace="b", importance_score=0)
    weak = remember("Lunch is at noon", importance_score=1)
    assert found("retries") == [important, trivial, weak]


def test_another_instance_sees_each_write_at_its_next_call(memory, remember, db_path):
    with Memwell(db_path) as other:
        assert other.search("billing day")["total"] == 0
        note = remember("Invoices go out on Fridays")
        assert other.search("billing day")["results"][0]["id"] == note
        memory.delete(note)
        assert other.search("billing day")["total"] == 0


def test_related_gives_the_nearest_live_memories_of_the_partition(memory, remember):
    note = remember("The database pool holds 20 connections")
    old = remember("The database pool is too small")
    near = remember("Database connections are pooled by pgbouncer", supersedes=[old])
    far = remember("Lunch is at noon")
    remember("The database pool holds 20 connections", namespace="blog")
    remember("The database pool holds 20 connections", scope="team")

    result = memory.related(note)
    assert ([hit["memory"]["id"] for hit in result["related"]], result["count"]) == ([near, far], 2)
    assert all(hit["score"] == hit["confidence"] and hit["match_type"] == "vector" for hit in result["related"])
    for options in {"limit": 1}, {"min_similarity": 0.4}:
        assert [hit["memory"]["id"] for hit in memory.related(note, **options)["related"]] == [near]
    assert memory.related("no-such-id") == {"related": [], "count": 0}
