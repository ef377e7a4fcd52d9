import tempfile
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from memwell import Memwell


def test_history_and_diff_show_what_an_edit_did(memory, remember):
    id = remember("one\ntwo\nthree")
    memory.update(id, content="one\n2\nthree\nfour")
    memory.forget(id)
    history = memory.call("memory_history", id=id)
    assert (history["timeline"]["version"], len(history["timeline"]), len(history["versions"])) == (2, 7, 1)
    assert history["timeline"]["valid_to"]
    diff = memory.call("memory_version_diff", id=id, **{"from": 1})
    assert [f"{line['type']} {line['line']}" for line in diff["diff"]] == (
        ["ctx one", "del two", "add 2", "ctx three", "add four"]
    )
    assert (diff["to"], diff["summary"]) == (2, {"added": 2, "removed": 1, "unchanged": 2})
    assert memory.call("memory_version_diff", id=id, **{"from": 3})["error"] == "Version not found"
    assert memory.call("memory_version_diff", id="none", **{"from": 1})["error"] == "Memory not found"
    assert memory.call("memory_history", id="none") == {"memory_id": "none", "exists": False}


def test_a_version_comes_back_as_a_new_edit(memory, remember, found):
    id = remember("Invoices go out on Fridays", title="Old")
    memory.update(id, content="Lunch is at noon", title="New")
    record = memory.call("memory_version_restore", id=id, version=1)["memory"]
    assert (record["content"], record["title"], record["version"]) == ("Invoices go out on Fridays", "Old", 3)
    assert memory.versions(id)["history"][0]["changed_by"] == "restore-v1"
    assert found("invoices", search_mode="keyword") == [id]
    assert "1 to 3" in memory.call("memory_version_restore", id=id, version=9)["reason"]


def test_restore_undoes_condensing_and_forgetting_together(memory, remember, read):
    id = remember("The full story of the outage")
    items = [{"id": id, "summary": "The story", "one_liner": "Outage"}, {"id": "none", "summary": "Nothing"}]
    result = memory.call("memory_condense", memories=items)
    assert (result["processed"], result["condensed"], result["skipped"], len(result["errors"])) == (2, 1, 1, 1)
    memory.call("memory_condense", memories=items, target_level="one_liner")
    assert read(id)["content"] == "Outage"
    assert memory.forget(id) == {"forgotten": True, "mode": "soft", "recoverable": True}
    assert memory.restore(id).keys() == {"restored", "message", "reinstated", "uncondensed"}
    assert (read(id)["content"], read(id)["valid_to"]) == ("The full story of the outage", None)
    assert not memory.restore(id)["restored"]
    assert not memory.forget("none")["forgotten"]


def test_chunks_return_with_their_document_unless_forgotten_earlier(memory, clock, listed):
    document = memory.ingest("Restart the worker first. " * 12, chunk_size=100)
    first, *rest = document["chunk_ids"]
    memory.forget(first)
    clock.advance(hours=1)
    memory.forget(document["parent_id"])
    assert listed() == []
    assert not memory.restore(rest[0])["restored"]
    memory.restore(document["parent_id"])
    assert set(listed()) == {document["parent_id"], *rest}


def test_staleness_travels_along_insights(memory, remember):
    def reflect(insight, *sources):
        return memory.call("memory_reflect", mode="store", insight=insight, source_ids=list(sources))

    def stale():
        return {item["id"] for item in memory.call("memory_revalidate")["stale"]}

    source = remember("Deploys take an hour", access_level="confidential")
    assert memory.call("memory_reflect")["material"][0]["id"] == source
    result = reflect("Batch small changes", source, "no-such-id")
    first, second = result["insight_id"], reflect("Reviews get long", result["insight_id"])["insight_id"]
    assert result["links_created"] == 1
    assert memory.get(first)["memory"]["access_level"] == "confidential"
    assert reflect("Batch small changes", source).keys() == reflect("No sources").keys() == {"error"}
    radius = memory.call("memory_revalidate", action="preview", id=source)["blast_radius"]
    assert [(item["id"], item["depth"]) for item in radius] == [(first, 1), (second, 2)]

    memory.update(source, tags=["ops"])
    assert stale() == set()
    memory.update(source, content="Deploys take a minute")
    assert stale() == {first, second}
    memory.update(first, content="Ship each change alone")
    assert memory.call("memory_revalidate", action="confirm", id=second)["confirmed"]
    assert stale() == set()
    memory.forget(source, hard=True)
    assert stale() == {first, second}


TEXTS = st.sampled_from(
    [
        "Pool size is 20",
        "Pool size is 20.",
        "Pool size is 200",
        "We deploy on Fridays",
        "We deploy on Fridays!",
        "We never deploy on Fridays",
    ]
)
PICKS = st.integers(0, 20)


class Timeline(RuleBasedStateMachine):
    """The model: the texts that each memory has had, which memories are live, and every moment's list."""

    def __init__(self):
        super().__init__()
        self.now = 1_800_000_000
        self.folder = tempfile.TemporaryDirectory()
        self.memory = Memwell(Path(self.folder.name, "memory.db"), clock=lambda: self.now)
        self.texts, self.live, self.past = {}, set(), {}

    def teardown(self):
        self.memory.close()
        self.folder.cleanup()

    def pick(self, number):
        return list(self.texts)[number % len(self.texts)]

    def listed(self, **options):
        return {item["id"]: item["content"] for item in self.memory.list(limit=100, **options)["items"]}

    @rule(text=TEXTS, replaced=st.none() | PICKS)
    def store(self, text, replaced):
        supersedes = [self.pick(replaced)] if replaced is not None and self.texts else []
        repeats = {id for id in self.live if self.texts[id][-1] == text}
        id = self.memory.store(text, supersedes=supersedes)["memory"]["id"]
        assert id in repeats if repeats else id not in self.texts
        self.texts.setdefault(id, [text])
        self.live = self.live - set(supersedes) | {id}

    @precondition(lambda self: self.texts)
    @rule(number=PICKS, text=TEXTS)
    def edit(self, number, text):
        id = self.pick(number)
        self.memory.update(id, content=text)
        if text != self.texts[id][-1]:
            self.texts[id].append(text)

    @precondition(lambda self: self.texts)
    @rule(number=PICKS, cues=st.lists(TEXTS, max_size=2))
    def give_cues(self, number, cues):
        self.memory.update(self.pick(number), recall_when=cues)

    @precondition(lambda self: self.texts)
    @rule(number=PICKS)
    def forget(self, number):
        assert self.memory.forget(self.pick(number))["forgotten"] == (self.pick(number) in self.live)
        self.live.discard(self.pick(number))

    @precondition(lambda self: self.texts.keys() - self.live)
    @rule(number=PICKS)
    def restore(self, number):
        retired = [id for id in self.texts if id not in self.live]
        id = retired[number % len(retired)]
        assert self.memory.restore(id)["restored"]
        self.live.add(id)

    @precondition(lambda self: len(self.live) > 1)
    @rule()
    def consolidate(self):
        result = self.memory.call("memory_consolidate", prune_low_quality=True)
        left = self.listed()
        assert (result["errors"], result["duplicates_merged"]) == ([], len(self.live - left.keys()))
        assert {text.rstrip(".!") for text in left.values()} == {self.texts[id][-1].rstrip(".!") for id in self.live}
        self.live &= left.keys()

    @invariant()
    def the_past_stands_and_no_text_is_lost(self):
        present = {id: self.texts[id][-1] for id in self.live}
        assert self.listed() == present
        self.past[datetime.fromtimestamp(self.now, UTC).isoformat()] = present
        for moment, then in self.past.items():
            assert self.listed(as_of=moment) == then
        for id, texts in self.texts.items():
            versions = self.memory.call("memory_history", id=id)["versions"]
            # A merge may add a version with the same text.
            states = [*(version["content"] for version in reversed(versions)), texts[-1]]
            assert [text for text, _ in groupby(states)] == texts
        self.now += 60


def test_any_sequence_of_changes_leaves_the_past_as_it_was():
    run_state_machine_as_test(Timeline, settings=settings(max_examples=12, stateful_step_count=20))
