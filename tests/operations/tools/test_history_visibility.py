"""Lowering a memory's access level shares its present text, and not what it said before."""

from contextlib import closing

import pytest

from memwell import NotFound, VersionConflict
from memwell.operations.core.caller import Caller
from memwell.operations.runtime import Runtime
from memwell.records import View
from memwell.settings import SettingsSource

KEY = Caller(View(None, "public"), "visitor", is_remote=True)


def test_a_key_sees_no_version_from_above_its_level(memory, address, tmp_path):
    note = tmp_path / "notes" / "Plan.md"
    note.parent.mkdir()
    for level, text in [("restricted", "Launch in May.\nLayoffs follow."), ("public", "Launch in May.")]:
        note.write_text(f"---\naccess_level: {level}\n---\n{text}\n")
        memory.call("vault_sync", vault_path=str(note.parent))
    id = memory.list()["items"][0]["id"]
    memory.update(id, content="Launch in June.")
    assert "Layoffs" in memory.versions(id)["history"][-1]["content"]

    with closing(Runtime(SettingsSource(db_path=str(address)))) as runtime:

        def call(tool, **arguments):
            return runtime.call(tool, {"id": id} | arguments, KEY)

        page = call("memory_versions", limit=1)
        assert [version["content"] for version in page["history"]] == ["Launch in May."]
        assert "has_more" not in page
        assert call("memory_history", offset=1)["versions"] == []
        assert call("memory_version_diff", **{"from": 1})["error"] == "Version not found"
        assert not call("memory_version_restore", version=1)["restored"]
        with pytest.raises(VersionConflict) as refused:
            call("memory_update", tags=["plan"], expected_version=1)
        assert "Layoffs" not in str(refused.value)
        assert "Layoffs" not in str(call("memory_forget", hard=True))


def test_earlier_chunks_keep_their_level_when_the_document_is_made_public(memory, address, tmp_path):
    note = tmp_path / "notes" / "Runbook.md"
    note.parent.mkdir()
    steps = "\n\n".join(f"## Step {number}\n\n" + "Drain the pool before a restart. " * 14 for number in range(14))
    for level, text in [("restricted", f"{steps}\n\nLayoffs follow."), ("public", steps)]:
        note.write_text(f"---\naccess_level: {level}\n---\n{text}\n")
        memory.call("vault_sync", vault_path=str(note.parent))
        if level == "restricted":
            (chunk,) = memory.search("Layoffs", search_mode="keyword")["results"]

    with closing(Runtime(SettingsSource(db_path=str(address)))) as runtime:
        assert runtime.call("memory_search", {"query": "restart", "search_mode": "keyword"}, KEY)["results"]
        with pytest.raises(NotFound):
            runtime.call("memory_get", {"id": chunk["id"]}, KEY)
