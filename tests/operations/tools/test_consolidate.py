import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memwell import Memwell
from memwell.errors import StorageError
from memwell.operations.tools import consolidate as consolidating

FACT = "Invoices go out on Fridays"
DIFFERENT = Path(__file__).parents[3] / "benchmarks" / "data" / "pairs" / "different.jsonl"


@pytest.fixture
def consolidate(memory):
    def consolidate(**options):
        result = memory.call("memory_consolidate", **options)
        assert result["errors"] == []
        return result

    return consolidate


def test_scores_follow_use_unless_they_were_set(memory, remember, read, clock, consolidate):
    unread, used, fixed = remember(FACT), remember("Lunch is at noon"), remember("Tabs", importance_score=0.9)
    clock.advance(days=10)
    read(used)
    assert consolidate()["scores_updated"] == 2
    scores = {item["id"]: item["importance_score"] for item in memory.list()["items"]}
    assert scores == pytest.approx({unread: 0.12 * 0.995**10 + 0.03, used: 0.129 + 0.7, fixed: 0.9}, abs=1e-3)


def test_expiry_is_a_soft_forget_within_the_limit_and_the_filter(memory, remember, clock, consolidate, listed):
    ids = [remember(text, namespace="shop", expires_at="2026-03-03") for text in (FACT, "Lunch is at noon")]
    other = remember(FACT, namespace="blog", expires_at="2026-03-03")
    clock.advance(days=3)
    before = memory.list()
    assert consolidate(dry_run=True)["expired_pruned"] == 3
    assert memory.list() == before
    assert consolidate(prune_expired=False)["expired_pruned"] == 0
    assert consolidate(namespace="shop", max_operations=1)["expired_pruned"] == 1
    consolidate(namespace="shop")
    assert listed() == [other]
    assert "expired" in memory.restore(ids[0])["warnings"][0]


def test_pruning_takes_only_what_was_extracted_and_never_read_or_edited(memory, load, clock, consolidate, listed):
    low = {"importance_score": 0.02, "confidence_score": 0.2}
    load(
        [
            {"id": "twin", "content": f"{FACT}, always"} | low,
            {"id": "sound", "content": FACT},
            {"id": "alone", "content": "Lunch is at noon"} | low,
            {"id": "extracted", "content": "Tabs are wide", "provenance": "learning_extraction"} | low,
            {"id": "corrected", "content": "Logs rotate daily", "provenance": "learning_extraction"} | low,
        ]
    )
    memory.update("corrected", content="Logs rotate weekly")
    assert consolidate(prune_low_quality=True, dry_run=True)["low_quality_pruned"] == 0
    clock.advance(days=31)
    assert consolidate(prune_low_quality=True)["low_quality_pruned"] == 1
    assert set(listed()) == {"twin", "sound", "alone", "corrected"}


def test_the_forgetting_curve_spares_what_is_edited_during_the_run(memory, remember, clock, listed, monkeypatch):
    _, edited = remember(FACT, importance_score=0.05), remember("Lunch is at noon", importance_score=0.05)
    important = remember("Tabs are wide", importance_score=0.5)
    clock.advance(days=30)
    assert memory.call("memory_consolidate")["forgetting_pruned"] == 0
    monkeypatch.setattr(consolidating.Run, "_expire", lambda _: memory.update(edited, importance_score=1))
    assert memory.call("memory_consolidate", forgetting_floor=0.1)["forgetting_pruned"] == 1
    assert set(listed()) == {edited, important}


def test_a_merge_keeps_what_both_had_and_names_the_way_back(memory, load, read, consolidate, listed):
    first = {"id": "first", "content": FACT, "tags": ["a"], "metadata": {"ticket": 7}}
    second = {"id": "second", "content": FACT, "tags": ["b"], "metadata": {"team": "x"}, "author": "Dana"}
    load([first, second])
    planned = consolidate(dry_run=True)["retired"]
    (retired,) = consolidate()["retired"]
    assert planned == [retired]
    assert (retired["id"], retired["merged_into"], retired["undo"]) == (
        "second",
        "first",
        "memwell forget --undo second",
    )
    assert listed() == ["first"]
    record = read("first")
    assert (record["tags"], record["metadata"], record["author"]) == (["a", "b"], {"ticket": 7, "team": "x"}, "Dana")
    memory.restore("second")
    assert consolidate()["duplicates_merged"] == 0


def test_no_close_pair_that_means_different_things_is_merged(memory, load, consolidate):
    pairs = [json.loads(line) for line in DIFFERENT.read_bytes().splitlines()]
    load([{"content": pair[side], "namespace": f"n{n}"} for n, pair in enumerate(pairs) for side in ("old", "new")])
    result = consolidate()
    assert result["retired"] == []
    assert memory.list()["total"] == 2 * len(pairs) >= 200
    assert result["left_for_review"] >= 100


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"content": "Pool size is 20"}, {"content": "Pool size is 200"}),
        ({"content": "We deploy on Fridays"}, {"content": "We never deploy on Fridays"}),
        ({"content": "The gateway calls the ledger"}, {"content": "The ledger calls the gateway"}),
        ({"content": "Run it with --force"}, {"content": "Run it with force"}),
        ({"content": FACT, "title": "Staging"}, {"content": FACT, "title": "Production"}),
        ({"content": FACT}, {"content": f"{FACT}. They are sent by mail."}),
        ({"content": FACT, "title": "Invoices"}, {"content": FACT, "title": "Fridays"}),
        ({"content": FACT, "metadata": {"ticket": 1}}, {"content": FACT, "metadata": {"ticket": 2}}),
        ({"content": FACT, "author": "Dana"}, {"content": FACT, "author": "Omar"}),
        ({"content": FACT, "source": "wiki"}, {"content": FACT, "source": "chat"}),
        ({"content": FACT, "document_type": "lesson"}, {"content": FACT, "document_type": "decision"}),
        ({"content": FACT}, {"content": FACT, "trigger": "git push*"}),
        ({"content": FACT}, {"content": FACT, "access_level": "restricted"}),
        ({"content": FACT}, {"content": FACT, "expires_at": "2030-01-01"}),
        ({"content": FACT}, {"content": FACT, "namespace": "shop"}),
    ],
)
def test_nothing_is_merged_where_something_would_be_lost(load, consolidate, one, other):
    assert load([one | {"id": "one"}, other | {"id": "other"}])["imported"] == 2
    assert consolidate(similarity_threshold=0.5)["duplicates_merged"] == 0


def test_a_correction_survives_unchanged(remember, read, consolidate, listed):
    correction = remember("Pool size is 21", supersedes=[remember("Pool size is 20")])
    consolidate(similarity_threshold=0.5, prune_low_quality=True)
    assert (listed(), read(correction)["version"]) == ([correction], 1)


def test_gaps_are_what_was_missed_twice_until_it_is_known_or_long_ago(memory, remember, clock, consolidate):
    for query in "Penguin diet", " penguin diet ", "penguin diet", "office wifi", "office wifi", "asked once":
        memory.search(query)
    gap = 'Knowledge gap: "penguin diet" (3 zero-result searches)'
    assert consolidate()["knowledge_gaps"] == [gap, 'Knowledge gap: "office wifi" (2 zero-result searches)']
    remember("The office wifi is called Harbour")
    memory.search("office wifi")
    clock.advance(days=91)
    assert consolidate()["knowledge_gaps"] == [gap]
    assert consolidate()["knowledge_gaps"] == []


def test_a_failing_stage_is_reported_and_the_rest_go_on(memory, load, monkeypatch):
    def fail(_):
        raise StorageError("The disk is full.")

    load([{"id": id, "content": FACT} for id in "ab"])
    monkeypatch.setattr(consolidating.Run, "_score", fail)
    result = memory.call("memory_consolidate")
    assert (result["errors"], result["duplicates_merged"]) == (["score: The disk is full."], 1)


KILLED = """
import os, sys
from memwell import Memwell
from memwell.storage import writes

retire, calls = writes.retire, iter([False, True])

def retire_and_die(*arguments, **options):
    retire(*arguments, **options)
    if next(calls):
        os._exit(9)

writes.retire = retire_and_die
Memwell(sys.argv[1]).call("memory_consolidate")
"""
SUBJECTS = FACT, "Lunch is at noon", "Tabs are wide", "The cache is cold", "Dogs may visit", "Logs rotate weekly"


def test_a_run_that_dies_within_a_merge_leaves_it_undone(memory, load, db_path, consolidate):
    load([{"content": text, "tags": [tag]} for text in SUBJECTS[:3] for tag in "ab"])
    assert subprocess.run([sys.executable, "-c", KILLED, db_path], check=False).returncode == 9
    assert sorted(len(item["tags"]) for item in memory.list()["items"]) == [1, 1, 1, 1, 2]
    assert consolidate()["duplicates_merged"] == 2


def test_runs_beside_a_writer_lose_nothing(memory, load, db_path, clock):
    load([{"id": f"{n}{copy}", "content": text} for n, text in enumerate(SUBJECTS) for copy in "ab"])
    with Memwell(db_path, clock=clock) as other, ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(one.call, "memory_consolidate") for one in (memory, other)]
        edits = [other.update(f"{n}b", content=f"Ticket OPS-{n}0 is open")["memory"] for n in range(len(SUBJECTS))]
        assert [run.result()["errors"] for run in runs] == [[], []]
    live = {item["content"] for item in memory.list()["items"]}
    assert live == {*SUBJECTS, *(edit["content"] for edit in edits if edit["valid_to"] is None)}
