"""Writes that rest on an earlier state of a memory."""

import pytest

from memwell import InvalidInput

KEY = "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----"


def test_a_summary_of_an_earlier_version_does_not_replace_a_correction(memory, remember, read):
    corrected, untouched = remember("Backups run at 02:00 in the east."), remember("The lobby has a blue door.")
    memory.update(corrected, content="Backups run at 04:00 in the east.")
    items = [
        {"id": corrected, "summary": "Backups: 02:00", "expected_version": 1},
        {"id": untouched, "summary": "Blue door", "expected_version": 1},
    ]
    result = memory.call("memory_condense", memories=items)
    assert (result["condensed"], result["skipped"]) == (1, 1)
    assert "04:00" in result["errors"][0]
    assert read(corrected)["content"] == "Backups run at 04:00 in the east."
    assert read(untouched)["content"] == "Blue door"


def test_a_chunk_of_an_earlier_cut_is_not_taken_for_the_present_one(memory):
    text = "Drain the pool before a restart. " * 12
    stored = memory.ingest(text, chunk_size=200, chunk_overlap=0)
    memory.update(stored["parent_id"], content=text.replace("Drain", "Empty"))
    chunk = stored["chunk_ids"][0]
    with pytest.raises(InvalidInput, match="earlier chunk"):
        memory.update(chunk, tags=["pool"])
    assert "may be live under another id" in memory.forget(chunk)["warnings"][0]


def test_a_new_secret_between_old_lines_is_redacted(memory, read):
    kept = "Router password: Vq7iK2ZWeqhFWC\n"
    memory.call("memory_import", data=[{"content": kept + KEY.format("MIIEowIBAAKCAQEAabcdefghijkLMNOP1234567890")}])
    id = memory.list()["items"][0]["id"]
    memory.update(id, content=kept + KEY.format("MIIEpQIBAAKCAQEAzzNEWKEYzzLMNOP0987654321xx"))
    assert read(id)["content"] == kept + "[REDACTED:private_key]"
