import os
from contextlib import closing
from datetime import UTC, datetime

import apsw
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from memwell import Memwell
from memwell.errors import InvalidInput


@pytest.fixture(autouse=True)
def keys(home, monkeypatch):
    monkeypatch.setenv("MCP_SIGN_MEMORIES", "1")
    return home / ".mcp-memory" / "keys"


def sql(db_path, statement):
    with closing(apsw.Connection(str(db_path))) as connection:
        connection.set_busy_timeout(10_000)
        return connection.execute(statement).fetchall()


def reasons(memory, **arguments):
    return [result["reason"] for result in memory.call("memory_verify", **arguments)["results"]]


def test_the_known_key_gives_the_known_signature(memory, clock, keys, db_path):
    keys.mkdir(parents=True)
    key = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
    (keys / "ed25519.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    clock.moment = datetime(2026, 2, 3, 9, 15, tzinfo=UTC)
    memory.store("Refunds above 500 € need a second approver.", scope="project", namespace="café")
    ((signature, pubkey),) = sql(db_path, "SELECT signature, pubkey FROM signatures")
    assert signature == "ocPAZdKcvIK9ACN2as/r90Bjm+2GBqGLQsiAsAdsx6qTYG0L/lxoiMdVSdO0CTiLabl746es8uU+KVTgZKMJCA=="
    assert "MCowBQYDK2VwAyEAA6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=" in pubkey
    assert memory.call("memory_verify")["summary"] == {"verified": 1, "unsigned": 0, "tampered": 0, "untrusted": 0}


def test_chunks_edits_and_restored_memories_verify(memory, remember, clock, keys):
    id = remember("Pool size is 20", agent_id="bot")
    memory.ingest("Restart the worker first. " * 8, chunk_size=100)
    clock.advance(days=1)
    memory.update(id, content="Pool size is 200")
    memory.forget(id)
    memory.restore(id)
    assert reasons(memory) == ["ok"] * memory.list()["total"]
    assert reasons(memory, id="no-such-id") == []
    if os.name == "posix":
        assert [path.stat().st_mode & 0o777 for path in (keys, *sorted(keys.iterdir()))] == [0o700, 0o600, 0o644]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("UPDATE memories SET content = 'Pool size is 99'", "content_mismatch"),
        ("UPDATE memories SET agent_id = 'other'", "bad_signature"),
        ("UPDATE signatures SET signature = 'é'", "bad_signature"),
        ("UPDATE signatures SET pubkey = 'no key'", "untrusted"),
        ("DELETE FROM signatures", "unsigned"),
    ],
)
def test_a_change_from_outside_shows_even_after_retagging(memory, remember, db_path, change, reason):
    id = remember("Pool size is 20")
    sql(db_path, change)
    memory.update(id, tags=["db"])
    assert reasons(memory) == [reason]


def test_another_machine_is_trusted_only_when_named(remember, keys, db_path, monkeypatch, tmp_path):
    remember("Pool size is 20")
    monkeypatch.setenv("MCP_MEMORY_KEY_DIR", str(tmp_path / "other"))
    with Memwell(db_path) as other:
        assert reasons(other) == ["untrusted"]
        assert reasons(other, trusted_pubkeys=[(keys / "ed25519.pub").read_text()]) == ["ok"]
        with pytest.raises(InvalidInput, match="trusted_pubkeys"):
            reasons(other, trusted_pubkeys=["no key"])
    monkeypatch.setenv("MCP_TRUSTED_PUBKEYS", str(keys / "ed25519.pub"))
    with Memwell(db_path) as other:
        assert reasons(other) == ["ok"]


def test_an_edit_without_signing_leaves_it_unsigned_for_good(memory, remember, db_path, monkeypatch):
    id = remember("Pool size is 20")
    with monkeypatch.context() as patch:
        patch.delenv("MCP_SIGN_MEMORIES")
        with Memwell(db_path) as plain:
            plain.update(id, content="Pool size is 30")
    memory.update(id, content="Pool size is 40")
    assert reasons(memory) == ["unsigned"]


def test_a_damaged_key_stops_the_write(memory, keys):
    keys.mkdir(parents=True)
    (keys / "ed25519.key").write_text("damaged")
    with pytest.raises(InvalidInput, match="signing key"):
        memory.store("Pool size is 20")
    assert memory.list()["total"] == 0
