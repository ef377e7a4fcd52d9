import math
import time

import pytest


@pytest.fixture
def far_east(monkeypatch):
    """The machine's own zone is UTC+13."""
    if not hasattr(time, "tzset"):
        pytest.skip("The zone cannot be changed on this platform")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EAST-13")
        time.tzset()
        yield
    time.tzset()


def test_an_expired_memory_leaves_search_and_stats_but_can_be_read(memory, remember, clock, found, listed, read):
    note = remember("The freeze is on", expires_at="2026-03-02T10:00")
    clock.advance(minutes=59, seconds=59)
    before = clock.iso()
    assert found("freeze") == [note]
    clock.advance(seconds=1)
    assert found("freeze") == []
    assert (memory.stats()["total_memories"], memory.stats()["expired_count"]) == (0, 1)
    assert listed() == [read(note)["id"]] == found("freeze", as_of=before)


def test_times_are_compared_in_utc_whatever_the_local_zone(far_east, memory, clock, found):
    clock.advance(hours=2, minutes=30)  # 00:30 on 3 March at UTC+13
    note = memory.store("The freeze is on", expires_at="2026-03-03T01:30+13:00")["memory"]
    assert (note["created_at"], note["expires_at"]) == ("2026-03-02T11:30:00.000Z", "2026-03-02T12:30:00.000Z")
    assert found("freeze", date_from="2026-03-02", date_to="2026-03-02") == [note["id"]]
    assert found("freeze", date_from="2026-03-03") == []
    assert memory.delete(filter={"expired_only": True})["deleted"] == 0
    clock.advance(hours=1)
    assert found("freeze") == []
    assert memory.stats()["expired_count"] == memory.delete(filter={"expired_only": True})["deleted"] == 1


def test_date_bounds_are_inclusive(remember, clock, found):
    note = remember("The freeze is on")
    assert found("freeze", date_from=clock.iso(), date_to=clock.iso()) == [note]
    assert found("freeze", date_from="2026-03-02 09:00:00.001") == []
    assert found("freeze", date_to="2026-03-02 08:59:59.999") == []


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_as_of_counts_the_start_of_validity_and_not_its_end(remember, clock, found, listed, mode):
    old = remember("Pool size is 20")
    clock.advance(days=1)
    new = remember("Pool size is 200", supersedes=[old])
    for moment, expected in {
        "2026-03-01": [],
        "2026-03-02T09:00Z": [old],
        "2026-03-03T08:59:59.999Z": [old],
        "2026-03-03T09:00Z": [new],
        "2026-03-03": [new],
    }.items():
        assert found("pool", as_of=moment, search_mode=mode) == listed(as_of=moment) == expected, moment


def test_as_of_shows_the_text_of_that_time(memory, remember, clock):
    note = remember("Pool size is 1", title="First")
    for title, content in ("Second", "Pool size is 22"), ("Third", "Pool size is 333"):
        clock.advance(days=1)
        memory.update(note, title=title, content=content)
    for day, *then in (2, "First", "Pool size is 1"), (3, "Second", "Pool size is 22"), (4, "Third", content):
        (hit,) = memory.search("pool", as_of=f"2026-03-0{day}")["results"]
        (item,) = memory.list(as_of=f"2026-03-0{day}")["items"]
        assert [hit["title"], hit["snippet"]] == [item["title"], item["content"]] == then


@pytest.mark.parametrize(
    ("options", "volatility", "reads", "factor"),
    [
        ({"temporal_decay": {"type": "exponential"}}, "normal", 0, 0.5 ** (6 / 30)),
        ({"temporal_decay": {"type": "exponential", "half_life_days": 6}}, "normal", 0, 0.5),
        ({"temporal_decay": {"type": "exponential", "half_life_days": 3}}, "normal", 80, 0.5),
        ({"temporal_decay": {"type": "linear"}}, "normal", 0, 1 - 6 / 365),
        ({"temporal_decay": {"type": "linear", "max_age_days": 5}}, "normal", 0, 0),
        ({"temporal_decay": {"type": "forgetting"}}, "normal", 0, math.exp(-6)),
        ({"auto_decay": True}, "volatile", 0, 0.25),
        ({"auto_decay": True}, "normal", 0, 1),
        ({"auto_decay": True, "temporal_decay": {"type": "none"}}, "volatile", 0, 1),
    ],
)
def test_decay_scales_the_score_by_age(memory, load, clock, options, volatility, reads, factor):
    note = {"content": "Pool size is 20", "volatility": volatility, "access_count": reads}
    load([note | {"id": "old"}])
    clock.advance(days=6)
    load([note | {"id": "new"}])
    hits = memory.search("pool size", search_mode="keyword", **options)["results"]
    scores = {hit["id"]: hit["score"] for hit in hits}
    assert scores["old"] / scores["new"] == pytest.approx(factor, abs=0.001)


@pytest.mark.parametrize(
    ("volatility", "mild", "strong"), [("volatile", 2, 7), ("normal", 30, 90), ("stable", 180, 365)]
)
def test_an_ageing_memory_earns_a_mild_and_then_a_strong_warning(memory, remember, clock, volatility, mild, strong):
    remember("Pool size is 20", volatility=volatility)
    warnings = []
    for days in mild, 1, strong - mild:
        clock.advance(days=days)
        warnings.append(memory.search("pool")["results"][0].get("freshness_warning"))
    assert warnings[:2] == [None, f"{mild + 1} days old."]
    assert warnings[2].startswith(f"{strong + 1} days old: check")
    assert memory.search("pool", detail_level="full")["results"][0]["age_days"] == strong + 1
