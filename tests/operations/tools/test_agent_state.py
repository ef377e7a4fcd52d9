from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memwell import Memwell
from memwell.errors import InvalidInput, NotPermitted
from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.records import View
from memwell.settings import SettingsSource


def test_core_memory_is_edited_by_appending_and_replacing(memory):
    empty = {"scope": "global", "namespace": "", "content": "", "char_limit": 2000, "used": 0}
    assert memory.call("core_memory_get") == empty
    memory.call("core_memory_append", text="Use tabs")
    memory.call("core_memory_append", text="Use tabs in Go")

    assert memory.call("core_memory_replace", old_text="tabs", new_text="two")["content"] == "Use two\nUse tabs in Go"
    assert memory.call("core_memory_replace", old_text="Use two\n", new_text="")["used"] == 14
    assert memory.call("core_memory_replace", old_text="spaces", new_text="") == {"ok": False, "error": "not_found"}
    assert memory.call("core_memory_get", namespace="other")["content"] == ""


def test_full_core_memory_refuses_and_stays_as_it_is(memory):
    full = {"ok": False, "error": "core_memory_full", "used": 2000, "char_limit": 2000}
    assert memory.call("core_memory_append", text="é" * 2000)["ok"]
    assert memory.call("core_memory_append", text="x") == full
    assert memory.call("core_memory_replace", old_text="é", new_text="ee") == full


def test_core_memory_outside_the_view_is_neither_read_nor_overwritten(memory, db_path):
    memory.call("core_memory_append", text="Theirs", namespace="theirs")
    key = Caller(View(("ours",)))
    with closing(Runtime(SettingsSource(db_path=db_path))) as runtime:
        assert runtime.call("core_memory_get", {}, key)["content"] == ""
        for tool in ("core_memory_get", "core_memory_append"):
            with pytest.raises(NotPermitted):
                runtime.call(tool, {"namespace": "theirs", "text": "Ours"}, key)
    assert memory.call("core_memory_get", namespace="theirs")["content"] == "Theirs"


def test_agent_state_goes_to_the_current_project(memory, configure, home):
    configure(projects=[{"path": str(home), "namespace": "shop"}])
    memory.call("core_memory_append", text="Prices are in cents", scope="project")
    memory.call("memory_session_state", action="save", summary="Half done")

    assert memory.call("core_memory_get", scope="project", namespace="shop")["content"] == "Prices are in cents"
    assert memory.call("core_memory_get")["content"] == ""
    assert memory.call("memory_session_state")["found"]
    assert not memory.call("memory_session_state", namespace="blog")["found"]


def test_each_session_has_one_growing_note(memory, read, found):
    first = memory.call("memory_session_note", session_id="s1", text="Started")
    second = memory.call("memory_session_note", session_id="s1", text="Fixed the parser", title="Too late")
    other = memory.call("memory_session_note", session_id="s2", text="Started")

    assert (first["created"], other["created"]) == (True, True)
    assert second == {"memory_id": first["memory_id"], "created": False, "appended": True}
    note = read(first["memory_id"])
    assert (note["title"], note["source"], note["document_type"]) == ("Session s1", "session:s1", "session")
    assert (note["content"], note["version"]) == ("Started\n\nFixed the parser", 2)
    assert found("parser", search_mode="keyword") == [note["id"]]


def test_session_state_is_replaced_whole_and_kept_by_branch(memory):
    def state(action, **given):
        return memory.call("memory_session_state", action=action, **given)

    assert state("resume") == {"action": "resume", "found": False, "session_key": "default"}
    state("save", branch="fix", summary="Started", open_questions=["Why?"])
    state("save", branch="Fix", summary="Another branch")
    latest = {"branch": "fix", "next_steps": ["Test it"], "extra": {"pr": 12, "session_key": "x", "_vault": "x"}}

    assert "unchanged" not in state("save", **latest)
    assert state("save", **latest)["unchanged"]
    resumed = state("resume", branch="fix")
    assert resumed["state"] == {"session_key": "fix", "branch": "fix", "next_steps": ["Test it"], "pr": 12}
    assert resumed["version"] == 2
    assert "- Test it" in resumed["content"]


def test_a_state_given_without_the_action_is_said_to_be_unsaved(memory):
    assert "Nothing was saved" in memory.call("memory_session_state", summary="Half done")["warnings"][0]


def test_expertise_grows_with_evidence_and_makes_no_version(memory, read, clock):
    for topic, weight in (("SQL", 1), ("Rust", 1), ("rust", 2)):
        observed = memory.call("memory_expertise", action="observe", topic=topic, weight=weight)["observed"]

    record = read(observed.pop("memory_id"))
    assert observed == {"topic": "Rust", "level": 0.75, "evidence_count": 3, "last_seen": clock.iso()}
    assert (record["scope"], record["version"], record["importance_score"]) == ("user", 1, 0.75)
    assert [entry["topic"] for entry in memory.call("memory_expertise")["profile"]] == ["Rust", "SQL"]
    assert [entry["level"] for entry in memory.call("memory_expertise", topic="sql")["profile"]] == [0.5]
    with pytest.raises(InvalidInput, match="topic"):
        memory.call("memory_expertise", action="observe")


def test_secrets_never_reach_agent_state(memory, on_disk):
    token = "ghp_" + "a1b2c3" * 6
    memory.call("core_memory_append", text=f"Use {token}")
    memory.call("core_memory_replace", old_text="Use", new_text=token)
    memory.call("memory_session_note", session_id="s", text=token, title=token)
    memory.call("memory_session_state", action="save", next_steps=[token], extra={"a": token})
    memory.call("memory_expertise", action="observe", topic=token)

    assert b"a1b2c3" not in on_disk()


def test_writers_on_separate_connections_lose_nothing(memory, db_path, read):
    def write(writer):
        with Memwell(db_path) as own:
            for line in (f"w{writer}n{number}" for number in range(5)):
                own.call("core_memory_append", text=line)
                note = own.call("memory_session_note", session_id="s", text=line)
                own.call("memory_expertise", action="observe", topic="SQL")
                own.call("memory_session_state", action="save", summary=line)
        return note["memory_id"]

    with ThreadPoolExecutor(4) as pool:
        (note,) = set(pool.map(write, range(4)))

    lines = [f"w{writer}n{number}" for writer in range(4) for number in range(5)]
    assert sorted(memory.call("core_memory_get")["content"].split()) == sorted(read(note)["content"].split()) == lines
    assert [entry["evidence_count"] for entry in memory.call("memory_expertise")["profile"]] == [20]
    assert memory.call("memory_session_state")["version"] == 20


def test_any_other_scope_of_expertise_names_a_profile_of_its_own(memory):
    weights = {"user": 1, "Team": 2, "Dana": 3, "Ben": 4}
    for scope, weight in weights.items():
        memory.call("memory_expertise", action="observe", topic="SQL", scope=scope, weight=weight)
    for scope, weight in weights.items():
        (entry,) = memory.call("memory_expertise", scope=scope.lower())["profile"]
        assert entry["evidence_count"] == weight
    assert memory.stats()["by_scope"] == {"user": 3, "team": 1}
