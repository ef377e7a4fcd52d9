import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import apsw
import pytest

from memwell.archive import sessions
from memwell.archive.choices import Choices, Span
from memwell.archive.report import Report
from memwell.archive.words import search_by_words
from memwell.clients.core.installation import Places
from memwell.storage.archive import items
from memwell.storage.archive.database import Archive, reading
from memwell.storage.archive.records import Wanted
from tests.support.archive import MARCH

RECORDED = Path(__file__).parents[1] / "fixtures/transcripts"
TOKEN = "ghp_" + "R7kq2Lm9Xw4Tz8Bn5Vc3Hd6Jf1Gs0PaYeUiO"


class Machine:
    def __init__(self, home):
        self.home, self.shop, self.clock = home, home / "shop", MARCH
        (self.shop / ".git").mkdir(parents=True)
        (self.shop / ".git/HEAD").write_text("ref: refs/heads/main\n")

    def line(self, role, content, folder=None):
        self.clock += 1000
        time = datetime.fromtimestamp(self.clock / 1000, UTC).isoformat()
        record = {"type": role, "cwd": str(folder or self.shop), "timestamp": time, "message": {"content": content}}
        return json.dumps(record) + "\n"

    def call(self, tool, given, error=""):
        result = {"type": "tool_result", "tool_use_id": "1", "content": error, "is_error": bool(error)}
        use = {"type": "tool_use", "id": "1", "name": tool, "input": given}
        return self.line("assistant", [use]) + self.line("user", [result])

    def exchange(self, topic, folder=None):
        return self.line("user", f"Please explain the {topic}.", folder) + self.line("assistant", f"It is {topic}.")

    def save(self, name, text, under=".claude/projects/shop"):
        path = self.home / under / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        self.clock += 1000
        os.utime(path, (self.clock / 1000,) * 2)
        return path

    def index(self, progress=lambda done, total: None, **choices):
        report = Report()
        with Archive(self.home) as archive:
            sessions.index_sessions(archive, Places(self.home, self.home, {}), Choices(**choices), report, progress)
        return report

    def stored(self):
        with reading(self.home) as tx:
            return [one for _, one in sorted(items.by_key(tx, range(1000)).items())]

    def texts(self):
        return [step.text for one in self.stored() for step in one.item.steps]

    def delete_archive(self):
        shutil.rmtree(self.home / ".mcp-memory")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve() / "user")


def said(*topics):
    return [text for topic in topics for text in (f"Please explain the {topic}.", f"It is {topic}.")]


def test_sessions_are_read_newest_first_and_outlive_their_transcripts(machine):
    machine.save("old", machine.exchange("ledger"))
    work = machine.call("Bash", {"command": "make"}, "Exit code 2\nno rule for zlib")
    work += machine.call("Edit", {"file_path": str(machine.shop / "lib/Makefile")})
    path = machine.save("new", machine.exchange("build", machine.shop / "lib") + work + machine.exchange("cache"))
    assert machine.index() == Report(sessions={"claude": 2})
    assert machine.index() == Report()
    path.unlink()
    machine.index()

    first, second, third = machine.stored()
    assert (first.session, second.session, third.session) == ("new", "new", "old")
    assert [step.kind for step in first.item.steps] == ["user", "agent", "failed", "edited"]
    assert (first.project_path, first.item.files) == (str(machine.shop), ("lib/Makefile",))
    with reading(machine.home) as tx:
        assert [hit.stored for hit in search_by_words(tx, "zlib", Wanted(), limit=5)] == [first]


def test_a_transcript_gives_the_same_items_however_it_grew(machine):
    whole = machine.exchange("ledger") + machine.call("Bash", {"command": "make"}) * 2
    whole += machine.line("assistant", "A long answer. " * 300) + machine.exchange("cache")
    counted = Report().irregular
    for end in (place for place, letter in enumerate(whole) if letter == "\n"):
        # In the middle of a line, before its line break, and after it.
        for length in (end - 20, end, end + 1):
            machine.save("one", whole[:length])
            counted += machine.index().irregular
    grown = [one.item for one in machine.stored()]
    machine.delete_archive()
    machine.index()

    assert grown == [one.item for one in machine.stored()]
    assert machine.texts().count("make") == 2
    assert set(counted) == {"cut", "growing"}
    assert counted["cut"] == whole.count("\n")


def test_a_rewritten_transcript_loses_and_repeats_nothing(machine):
    ledger, cache, queue = map(machine.exchange, ("ledger", "cache", "queue"))
    machine.save("one", ledger + cache)
    machine.index()
    machine.save("one", cache + queue)
    assert machine.index().irregular == {"rewritten": 1}
    assert machine.texts() == said("ledger", "cache", "queue")


def test_one_session_in_two_files_is_stored_once(machine):
    ledger, cache, queue = map(machine.exchange, ("ledger", "cache", "queue"))
    machine.save("one", ledger + cache, under=".claude/projects/moved")
    machine.save("one", ledger + queue)
    assert machine.index() == Report(sessions={"claude": 1}, irregular={"duplicate": 1})
    assert machine.texts() == said("ledger", "queue", "cache")
    assert machine.index() == Report()


def test_bad_transcripts_are_counted_and_do_not_stop_the_rest(machine):
    machine.save("good", machine.exchange("ledger") + "not JSON\n" + machine.exchange("cache"))
    machine.save("foreign", '{"event": "something else"}\n')
    machine.save("empty", "")
    huge = machine.save("huge", machine.exchange("queue"))
    with huge.open("r+b") as file:
        file.seek(100_000_000, os.SEEK_END)
        file.write(f"\n{machine.exchange('index')}".encode())
    database = machine.home / ".local/share/opencode/opencode.db"
    database.parent.mkdir(parents=True)
    database.write_text("no database " * 100)

    report = machine.index()
    assert report.irregular == {"damaged": 1, "foreign": 1, "long line": 1, "unreadable": 1}
    assert str(database) in report.warnings[0]
    assert machine.texts() == said("queue", "index", "ledger", "cache")
    assert machine.index().irregular == {"unreadable": 1}


def test_a_run_that_is_stopped_goes_on_where_it_was(machine, monkeypatch):
    def stop(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(sessions, "_BATCH_CHARACTERS", 50)
    topics = ("ledger", "cache", "queue", "index")
    machine.save("one", "".join(map(machine.exchange, topics)))
    with pytest.raises(KeyboardInterrupt):
        machine.index(stop)
    assert 0 < len(machine.texts()) < 8
    assert not machine.index().irregular
    assert machine.texts() == said(*topics)
    assert len(machine.stored()) == 4


def test_secrets_never_reach_the_file_even_across_a_cut(machine):
    key = "-----BEGIN PRIVATE KEY-----\n" + ("MIIEvQIBADANBgkqhkiG9w0B" * 3 + "\n") * 40 + "-----END PRIVATE KEY-----"
    text = machine.line("user", "x" * 11_980 + f" {TOKEN} " + "paste " * 50_000)
    text += machine.line("assistant", f"Use {TOKEN[:10]}\x1b[0m{TOKEN[10:]} there.")
    text += machine.call("Bash", {"command": "a" * 385 + f" {TOKEN} " + "b" * 200}, f"Exit code 1\n{TOKEN}")
    text += machine.call("Bash", {"command": "cat key"}, "Exit code 1\n" + "line\n" * 1000 + key)
    text += machine.call("Write", {"file_path": f"/tmp/{TOKEN}.txt"})
    machine.save("one", text)

    assert machine.index().redacted == 5
    content = b"".join(path.read_bytes() for path in (machine.home / ".mcp-memory").iterdir()).lower()
    assert TOKEN[4:10].lower().encode() not in content
    assert b"miievq" not in content
    assert "Use [REDACTED:github_token] there." in machine.texts()
    lengths = [len(one.item.text) for one in machine.stored()]
    assert max(lengths) < 2_100
    assert 16_000 < sum(lengths) < 19_000


def test_what_was_forgotten_or_excluded_stays_out(machine):
    ledger, cache, queue = map(machine.exchange, ("ledger", "cache", "queue"))
    machine.save("one", ledger + cache + queue)
    machine.index()
    first, second, _ = (one.item for one in machine.stored())
    machine.delete_archive()
    machine.save("two", machine.exchange("salary"))
    machine.save("three", machine.exchange("diary", machine.home / "private/notes"))
    review = machine.home / ".mcp-memory/hooks/reviewing/memwell-review-a1/empty"
    machine.save("four", machine.exchange("review", review))
    forgotten = {"sessions": {"two"}, "items": {first.id}, "spans": (Span(second.time, second.time + 1000),)}

    machine.index(excluded=(str(machine.home / "private"),), **forgotten)
    assert machine.texts() == said("queue")
    machine.index(
        lambda done, total: pytest.fail("It read again."), excluded=(str(machine.home / "private"),), **forgotten
    )
    machine.save("one", "\n" + ledger + cache + queue)
    machine.index(**forgotten)
    assert machine.texts() == said("queue", "diary")


def test_a_removed_worktree_or_folder_keeps_its_project(machine):
    for name, folder in ("one", machine.shop / ".claude/worktrees/fix"), ("two", machine.home / "gone"):
        edit = machine.call("Edit", {"file_path": str(folder / "src/a.py")})
        machine.save(name, machine.exchange("ledger", folder) + edit)
    machine.index()
    found = [(Path(one.project_path).name, one.item.files) for one in machine.stored()]
    assert found == [("gone", ("src/a.py",)), ("shop", ("src/a.py",))]


def test_turns_without_times_get_that_of_their_file_and_a_folder_may_come_late(machine):
    def line(role, part):
        return json.dumps({"role": role, "message": {"content": [part]}}) + "\n"

    under = f".cursor/projects/{'-'.join(machine.shop.parts[1:])}/agent-transcripts"
    asked = line("user", {"type": "text", "text": "Why is the ledger slow?"})
    machine.save("one", asked, under)
    machine.index(excluded=(str(machine.shop),))
    assert not machine.stored()
    machine.index()
    edit = {"type": "tool_use", "name": "Write", "input": {"path": str(machine.shop / "a.py")}}
    machine.save("one", asked + line("assistant", edit), under)
    machine.index()
    (one,) = machine.stored()
    assert (one.item.time, one.project_path, one.item.files) == (MARCH + 1000, str(machine.shop), ("a.py",))


@pytest.mark.parametrize(
    ("agent", "recorded", "place"),
    [
        ("codex", "codex/0.177.3.jsonl", ".codex/sessions/rollout-1-01a2c3e2-eb7b-74e0-8847-2c61cbdec9d7.jsonl"),
        ("gemini", "gemini/session.jsonl", ".gemini/tmp/shop/chats/session-1.jsonl"),
        ("copilot", "copilot/events.jsonl", ".copilot/session-state/one/events.jsonl"),
        ("opencode", "opencode/session.sql", ".local/share/opencode/opencode.db"),
    ],
)
def test_each_agents_recorded_session_is_archived_once(machine, agent, recorded, place):
    path, text = machine.home / place, (RECORDED / recorded).read_text(encoding="utf-8")
    path.parent.mkdir(parents=True)
    if agent == "opencode":
        database = apsw.Connection(str(path))
        database.execute(text).fetchall()
    else:
        path.write_text(text[: len(text) * 2 // 3], encoding="utf-8")
    machine.index()
    if agent == "opencode":
        database.execute("UPDATE session SET time_updated = time_updated + 1")
        database.close()
    else:
        path.write_text(text, encoding="utf-8")
    assert machine.index().irregular == {"growing": 1}
    grown = machine.texts()
    machine.delete_archive()

    assert machine.index() == Report(sessions={agent: 1})
    assert machine.texts() == grown
    assert {"user", "agent", "failed"} <= {step.kind for one in machine.stored() for step in one.item.steps}
