"""Dates in queries, confidence, explanations and very long queries."""

import math
from datetime import UTC, datetime

import pytest

NOTES = {
    "database": "We chose PostgreSQL over MongoDB because orders need transactions.",
    "invoices": "Invoices are sent to customers every Friday.",
    "cache": "The Redis cache is emptied every night at two.",
    "deploy": "The staging server is deployed with Ansible.",
}


@pytest.fixture
def notes(load):
    load([{"id": id, "content": content} for id, content in NOTES.items()])


@pytest.fixture
def outages(load, notes):
    """Like notes from three times. The clock stands at 2 March 2026."""
    times = {"may": "2025-05-14", "autumn": "2025-10-08", "recent": "2026-02-25"}
    causes = dict(zip(times, ("a full disk", "a bad certificate", "a slow query"), strict=True))
    load([{"id": id, "content": f"The outage was caused by {causes[id]}.", "created_at": times[id]} for id in times])


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_a_date_favours_memories_from_then_and_hides_none(outages, found, mode):
    for when, id in {"in May": "may", "on 2025-10-08": "autumn", "last week": "recent"}.items():
        results = found(f"what caused the outage {when}?", search_mode=mode)
        assert results[0] == id
        assert set(results[:3]) == {"may", "autumn", "recent"}


def test_last_week_counts_from_as_of(outages, found):
    assert found("what caused the outage last week?", as_of="2025-10-15")[0] == "autumn"


def test_a_date_lifts_no_stranger_over_the_answer(memory, remember, clock, found):
    answer = remember(NOTES["database"])
    clock.advance(days=100)
    remember(NOTES["invoices"])
    assert found("which database should I use today?")[0] == answer


def test_a_memory_from_the_period_is_found_behind_a_crowd_of_closer_ones(load, found):
    crowd = [{"content": f"The outage {number} was caused by a fault."} for number in range(150)]
    then = {"id": "then", "content": "Our outage came from a full disk.", "created_at": "2025-05-14"}
    load([then, *crowd])
    assert "then" in found("what caused the outage in May?", limit=100)


@pytest.mark.parametrize("moment", [datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)])
def test_dates_at_the_ends_of_time_are_no_error(notes, memory, moment):
    memory.search("999 years ago, last winter or this month", as_of=moment.isoformat())


def test_confidence_compares_between_queries(notes, memory):
    def best(query):
        found = memory.search(query, detail_level="full", explain=True)
        return found["results"][0]["explanation"]["confidence"], found.get("no_good_match", False)

    known = [best(query) for query in ("why PostgreSQL?", "when are invoices sent?", "when is the cache cleared?")]
    unknown = [best(query) for query in ("a recipe for lentil soup", "who won the final?", "怎么做红烧肉", "OPS-9999")]
    assert all(0.7 <= confidence <= 1 and not is_silent for confidence, is_silent in known)
    assert all(0 <= confidence < 0.4 and is_silent for confidence, is_silent in unknown)


def test_no_good_match_speaks_of_the_whole_search_and_not_of_the_page(notes, memory):
    later = memory.search("when are invoices sent?", offset=1)
    assert {hit["confidence_level"] for hit in later["results"]} == {"low"}
    assert "no_good_match" not in later


def test_min_confidence_applies_before_paging(notes, memory, found):
    assert found("when are invoices sent?", min_confidence=0.4) == ["invoices"]
    assert memory.search("when are invoices sent?", min_confidence=0.4, offset=1)["total"] == 1
    assert memory.search("a recipe for lentil soup", min_confidence=0.4)["no_good_match"]


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_an_explanation_accounts_for_the_whole_score_and_changes_nothing(outages, memory, found, mode):
    options = {"search_mode": mode, "rerank": True, "temporal_decay": {"type": "linear", "max_age_days": 900}}
    hits = memory.search("the disk outage in May", explain=True, **options)["results"]
    assert [hit["id"] for hit in hits] == found("the disk outage in May", **options)
    for hit in hits:
        why = hit["explanation"]
        factors = dict(why["factors"])
        first = (why["from_meaning"] + why["from_keywords"]) * factors.pop("date", 1)
        assert (first + why.get("from_rerank", 0)) * math.prod(factors.values()) == pytest.approx(
            hit["score"], abs=1e-3
        )
        assert ("cosine" in why) == (mode != "keyword")
        assert ("disk" in why["matched_terms"]) == (hit["id"] == "may") != ("disk" in why["missing_terms"])


def test_an_explanation_names_the_passage_that_matched(memory, remember):
    remember("Nothing of note happened on this day.\n" * 30 + NOTES["cache"])
    why = memory.search("Redis", explain=True)["results"][0]["explanation"]
    assert why["passage"] == why["passages"] > 1


@pytest.mark.parametrize(
    "noise",
    ["".join(f"w{number} " for number in range(20_000)), "a" * 100_000, "缓" * 100_000, "1 may 2-" * 12_500],
    ids=["words", "one word", "unspaced", "nearly dates"],
)
@pytest.mark.parametrize("sanitizer", ["on", "off"])
def test_a_query_of_100_000_characters_is_answered(monkeypatch, request, noise, sanitizer):
    monkeypatch.setenv("MCP_QUERY_SANITIZER", sanitizer)
    request.getfixturevalue("notes")
    query = f"PostgreSQL {noise}"[:100_000]
    found = request.getfixturevalue("memory").search(query, rerank=True, explain=True)
    assert "warnings" not in found
    (hit,) = (hit for hit in found["results"] if hit["id"] == "database")
    assert "postgresql" in hit["explanation"]["matched_terms"]
    assert len(hit["explanation"]["missing_terms"]) <= 20
