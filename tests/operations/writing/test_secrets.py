import json

import pytest

from memwell import Memwell
from memwell.errors import InvalidInput

VALUE = "q7zk4vx9mw2hj8rt5"
SECRET = f"DEPLOY_TOKEN={VALUE}"
SCRUBBED = "DEPLOY_TOKEN=[REDACTED:secret_assignment]"


@pytest.fixture
def open_with(monkeypatch, db_path):
    def open_with(mode):
        monkeypatch.setenv("MCP_REDACT_MODE", mode)
        return Memwell(db_path)

    return open_with


def test_secrets_are_replaced_counted_and_announced(memory):
    result = memory.store(f"Set {SECRET} and use postgres://app:{VALUE}@db.example.com/shop", metadata={"a": 1})
    record = result["memory"]
    assert record["content"] == f"Set {SCRUBBED} and use postgres://app:[REDACTED:url_password]@db.example.com/shop"
    assert record["metadata"] == {"a": 1, "redactions": 2, "redaction_kinds": ["secret_assignment", "url_password"]}
    assert "secret_assignment, url_password" in result["warnings"][0]


def test_no_field_of_any_write_lets_a_secret_reach_the_file(memory, remember, home, on_disk, capfd):
    edited = {"title": SECRET, "tags": [SECRET, f"{SECRET}x"], "metadata": {"deep": [{"password": VALUE}]}}
    created = edited | dict.fromkeys(["source", "author", "department", "document_type"], SECRET)
    (home / "notes.txt").write_text("Nothing secret here")
    note = remember("A harmless note")
    results = [
        memory.store(SECRET, agent_id=SECRET, verification_detail=SECRET, **created),
        memory.update(note, content=SECRET, changed_by=SECRET, verification_detail=SECRET, **edited),
        memory.ingest(f"Deploy with {SECRET}", **created),
        memory.ingest(path="notes.txt", **created),
        memory.search(f"what is {SECRET}"),
        memory.versions(note),
        memory.list(),
    ]
    assert results[0]["memory"]["tags"] == [SCRUBBED]
    assert VALUE not in json.dumps(results)
    assert VALUE.encode() not in on_disk()
    memory.close()
    assert VALUE.encode() not in on_disk()
    assert b"a harmless note" in on_disk()
    assert VALUE not in capfd.readouterr().err


def test_block_refuses_the_write_and_names_the_kind(open_with, on_disk):
    with open_with("block") as memory:
        note = memory.store("A harmless note")["memory"]
        for tool, arguments in ("memory_store", {}), ("memory_ingest", {}), ("memory_update", {"id": note["id"]}):
            with pytest.raises(InvalidInput, match="secret_assignment") as refusal:
                memory.call(tool, content=SECRET, **arguments)
            assert VALUE not in str(refusal.value)
        assert memory.list()["items"] == [note]
    assert VALUE.encode() not in on_disk()


def test_off_keeps_the_text(open_with):
    with open_with("off") as memory:
        result = memory.store(SECRET)
    assert (result["memory"]["content"], result["memory"]["metadata"]) == (SECRET, None)
    assert "warnings" not in result


@pytest.mark.parametrize("mode", ["scrub", "block"])
def test_the_users_own_files_are_kept_and_their_secrets_counted(open_with, home, mode):
    (home / "notes.txt").write_text(SECRET)
    with open_with(mode) as memory:
        assert memory.call("memory_import", data=[{"content": SECRET}])["secrets_seen"] == 1
        assert "kept as they are: 1" in memory.ingest(path="notes.txt")["warnings"][0]
        assert {item["content"] for item in memory.list()["items"]} == {SECRET}
