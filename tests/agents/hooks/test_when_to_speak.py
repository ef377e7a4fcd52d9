"""The prompt hook with a server on its store, and the confidence that it shares with searches."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from memwell.hook_listener import HookListener
from memwell.operations.runtime import Runtime
from memwell.recall import sockets
from memwell.settings import SettingsSource
from tests.support.agent import Client, problems, write
from tests.support.server import eventually, posix_only

pytestmark = posix_only

CODING = Path(__file__).parents[3] / "benchmarks" / "data" / "coding" / "corpus.jsonl"
NOTES = {
    "timeout": "The default timeout is 5 seconds for connecting, reading and writing; timeout=None turns it off.",
    "hang": "If the test suite hangs at the start, port 8000 is taken by another process. Stop it and run them again.",
    "ledger": "The ledger service keeps at most 20 connections in its pool, because pgbouncer allows no more.",
    "ticket": "Issue #1234 was a race between two workers that both renewed the same lease.",
    "auth": "Requests are authenticated with short-lived JWTs, and refresh tokens are rotated on every use.",
    "index": "Queries on the orders table were slow until we added a composite index on customer and date.",
    "simple": "Keep handler functions simple: parsing belongs in the schema layer.",
    "korean": "결제 서비스는 매주 화요일에 배포한다.",
}


@pytest.fixture
def ask(project, home):
    """What a new session is shown for a prompt."""
    with closing(Runtime(SettingsSource())) as runtime, closing(HookListener(runtime)) as listener:
        runtime.call("memory_search", {"query": "Wait for the model"})
        listener.start()
        eventually(lambda: list(sockets.folder_for(home).glob("????????-*")))
        yield lambda prompt: Client(project).prompt(prompt)
    assert problems(home) == []


in_stores_of_both_sizes = pytest.mark.parametrize("notes", [0, 110], ids=["few notes", "many notes"], indirect=True)


@pytest.fixture
def notes(request, memory):
    others = [json.loads(line)["text"] for line in CODING.read_text(encoding="utf-8").splitlines()]
    memory.call(
        "memory_import",
        data=[{"content": text} for text in [*NOTES.values(), *others[: getattr(request, "param", 20)]]],
    )
    memory.embed_waiting()


@in_stores_of_both_sizes
def test_short_prompts_get_their_note(notes, ask):
    wanted = {
        "whats the default timeout": "timeout",
        "the tests just hang": "hang",
        "ledger connections": "ledger",
        "look at #1234": "ticket",
        "결제 배포 언제야": "korean",
    }
    assert [prompt for prompt, note in wanted.items() if NOTES[note] not in ask(prompt)] == []


@in_stores_of_both_sizes
def test_everyday_prompts_and_other_subjects_get_silence(notes, ask):
    prompts = (
        "explain what this function does, keep it simple",
        "that didnt work, try again and run the tests",
        "look at #9876",
        "yes do that",
        "make the footer grey and a bit taller",
        "오늘 날씨 어때",
    )
    assert {prompt: shown for prompt in prompts if (shown := ask(prompt))} == {}


def test_a_search_for_a_topic_is_a_good_match(notes, memory):
    topics = ("authentication patterns", "database performance", "ledger connections", "#1234")
    assert [topic for topic in topics if memory.search(topic).get("no_good_match")] == []
    assert memory.search("a recipe for lentil soup")["no_good_match"]


def test_a_note_comes_by_its_meaning_or_its_cues(remember, ask):
    remember("Invoices are immutable once issued. A mistake is corrected with a credit note and a new invoice.")
    remember("Publishing to the broker with retain=True replays on reconnect.", recall_when=["valve opens by itself"])
    assert "credit note" in ask("how do we amend a bill that was already sent?")
    assert "retain=True" in ask("why did the valve open on its own last night")


def test_a_note_stuffed_with_cues_does_not_take_every_prompt(notes, remember, ask):
    prompts = (CODING.parents[1] / "calibration" / "everyday_prompts.txt").read_text(encoding="utf-8").splitlines()
    remember("Buy more coffee for the office.", recall_when=[" ".join(prompts[n::40])[:300] for n in range(20)])
    asked = prompts[::10]
    assert sum("coffee" in ask(prompt) for prompt in asked) <= len(asked) / 10


def test_cues_on_many_subjects_bring_no_prompt_on_any_of_them(notes, remember, ask, client, monkeypatch):
    subjects = [
        "database migration schema index query slow postgres",
        "css layout button modal react component",
        "export import csv spreadsheet report download",
        "docker image kubernetes deploy helm cluster",
        "login session cookie oauth password token",
        "email sms notification template queue worker",
        "cache redis latency memory profile benchmark",
        "logging metrics tracing alert dashboard",
    ]
    remember("Water the ferns.", recall_when=subjects)
    prompts = ("the modal button is misaligned", "export the list as csv", "shrink the docker image", "add an alert")
    assert [prompt for prompt in prompts if "ferns" in ask(prompt)] == []
    monkeypatch.setattr(sockets, "IS_SUPPORTED", False)
    assert [prompt for prompt in prompts if "ferns" in Client(client.folder).prompt(prompt)] == []


def test_one_document_takes_one_place(memory, ask):
    steps = (f"## Step {n}\n\n" + f"To restore the backups, copy part {n} back. " * 12 for n in range(4))
    memory.call("memory_ingest", content="\n\n".join(steps), title="Restoring backups", content_type="markdown")
    memory.embed_waiting()
    assert ask("how are backups restored").count("\n- [") == 1


def test_a_file_that_the_prompt_names_brings_its_notes(remember, ask):
    remember("Finance signs off on every change to the limit.", files=["api/refunds.py"])
    assert "Finance signs off" in ask("tidy up @api/refunds.py please")
    assert ask("tidy up @api/orders.py please") == ""


def test_one_setting_moves_the_hook_and_the_search(notes, memory, ask, home):
    prompts = [json.loads(line)["text"] for line in CODING.with_name("queries.jsonl").read_text("utf-8").splitlines()]
    spoken, matched = [], []
    for eagerness in ("quiet", "normal", "eager"):
        write(home / ".mcp-memory" / "config.json", json.dumps({"recall": {"eagerness": eagerness}}))
        spoken.append(sum(bool(ask(prompt)) for prompt in prompts[:30]))
        matched.append(sum("no_good_match" not in memory.search(prompt) for prompt in prompts[:30]))
    for counts in (spoken, matched):
        assert counts == sorted(counts)
        assert counts[0] < counts[-1]
