"""The reranker, and the compute governor that may skip it."""

import weakref

import pytest

from memwell import Memwell
from memwell.inference import files, models
from memwell.inference.cross_encoder import CrossEncoder
from memwell.inference.models import Slot
from tests.support.server import eventually, ids

QUESTION = "What did Maria give her brother for his birthday?"
SMALL_TALK = """Tom: How was the weekend? I heard that it rained all the time up in the hills.
Maria: It did, so we stayed in and played cards until late at night.
Tom: That sounds cosy. I spent mine painting the kitchen and cleaning the garage.
Maria: You have been talking about that for months. Which colour did you take?
Tom: A pale green. It took three coats, and my arms still hurt from it.
"""


@pytest.fixture
def notes(remember):
    return [remember(text) for text in ("Invoices go out on Fridays.", "We chose PostgreSQL for the orders.")]


@pytest.fixture
def talks(remember):
    """Two long conversations that the first ranking can hardly tell apart."""
    ending = "Maria: For his birthday I gave my brother a telescope."
    return [remember(SMALL_TALK.replace("green", colour) + ending) for colour in ("green", "blue")]


def reranked(found):
    return [hit["id"] for hit in found["results"] if "rerank_logit" in hit["explanation"]]


def test_short_notes_are_reranked_only_on_request(memory, notes):
    assert not reranked(memory.search("when do we bill?", explain=True))
    assert reranked(memory.search("when do we bill?", explain=True, rerank=True)) == notes
    assert reranked(memory.search("when do we bill?", explain=True, rerank=True, rerank_top_n=1)) == notes[:1]


def test_a_close_call_between_conversations_is_reranked_unless_that_is_refused(memory, talks):
    found = memory.search(QUESTION, explain=True)
    assert sorted(reranked(found)) == sorted(talks)
    assert "birthday" in found["results"][0]["snippet"]
    assert not reranked(memory.search(QUESTION, explain=True, rerank=False))
    assert not reranked(memory.search(QUESTION, explain=True, search_mode="keyword"))


def test_reranking_widens_the_lead_of_the_answer(memory, remember):
    answer = remember("Berlin has 3.5 million inhabitants.")
    topic = remember("Many people like the museums of Berlin.")

    def lead(rerank):
        hits = memory.search("How many people live in Berlin?", rerank=rerank)["results"]
        scores = {hit["id"]: hit["score"] for hit in hits}
        return scores[answer] - scores[topic]

    assert lead(True) > max(0, lead(False))


def test_reranking_nothing_is_no_error(memory):
    assert memory.search("anything", rerank=True)["results"] == []


@pytest.mark.parametrize(("name", "cause"), [("./absent", "is missing"), (files.DEFAULT_EMBEDDER, "no cross-encoder")])
def test_a_search_goes_on_without_a_failing_reranker_and_warns(notes, db_path, monkeypatch, name, cause):
    monkeypatch.setenv("MCP_MEMORY_RERANKER_MODEL", name)
    with Memwell(db_path) as memory:
        found = memory.search("when do we bill?", rerank=True)
        assert "warnings" not in memory.search("when do we bill?", rerank=False)
    assert ids(found) == notes
    (warning,) = found["warnings"]
    assert name.removeprefix("./") in warning
    assert cause in warning
    assert "not reranked" in warning


def test_the_reranker_is_loaded_on_need_and_freed_when_idle(memory, notes, monkeypatch):
    loaded = []

    def load(name, folder):
        loaded.append(weakref.ref(model := CrossEncoder(name, folder)))
        return model

    slot = Slot(files.DEFAULT_RERANKER, load, idle_seconds=0.05)
    monkeypatch.setattr(models, "cross_encoder", lambda name: slot)
    memory.search("when do we bill?")
    assert not loaded
    for count in (1, 2):
        assert reranked(memory.search("when do we bill?", rerank=True, explain=True))
        assert len(loaded) == count
        eventually(lambda: loaded[-1]() is None)


@pytest.fixture
def governed(notes, db_path, clock, monkeypatch):
    """Open the store with a budget of 8, which is two searches with reranking, and 1 more each second."""

    def governed(mode):
        monkeypatch.setenv("MCP_COMPUTE_GOVERNOR_MODE", mode)
        monkeypatch.setenv("MCP_COMPUTE_GOVERNOR_CAPACITY", "8")
        monkeypatch.setenv("MCP_COMPUTE_GOVERNOR_REFILL_PER_SEC", "1")
        return Memwell(db_path, clock=clock)

    return governed


def outcome(memory):
    found = memory.search("when do we bill?", rerank=True, explain=True)
    assert "cosine" in found["results"][0]["explanation"]
    return bool(reranked(found)), "budget" in " ".join(found.get("warnings", ()))


@pytest.mark.parametrize(
    ("mode", "over_budget"),
    [("off", (True, False)), ("warn", (True, True)), ("throttle", (False, True)), ("block", (False, True))],
)
def test_over_budget_each_mode_reranks_and_warns_as_it_should(governed, clock, mode, over_budget):
    with governed(mode) as memory:
        assert [outcome(memory) for _ in range(3)] == [(True, False), (True, False), over_budget]
        assert "warnings" not in memory.store("Writes never wait for the budget.")
        clock.advance(seconds=4)
        assert outcome(memory) == (True, False)


def test_stats_show_the_budget_which_refills_up_to_its_capacity(governed, memory, clock):
    assert "compute_window" not in memory.stats()
    full = {
        "mode": "throttle",
        "capacity": 8,
        "refill_per_sec": 1,
        "remaining": 8,
        "window_seconds": 8,
        "degraded": False,
    }
    with governed("throttle") as throttled:
        assert throttled.stats()["compute_window"] == full
        outcome(throttled)
        throttled.store("One embedding costs 1.")
        assert throttled.stats()["compute_window"] == full | {"remaining": 3, "degraded": True}
        clock.advance(hours=-1)
        assert throttled.stats()["compute_window"]["remaining"] == 3
        clock.advance(days=1)
        assert throttled.stats()["compute_window"] == full
