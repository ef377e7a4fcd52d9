"""A vault that release 1 wrote opens whole, with its store or without."""

import tarfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memwell import Memwell
from tests.operations.vault.test_writer import change
from tests.promises.vault_format import QUOTED


@pytest.fixture
def vault(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "vault-1.tar.gz") as tar:
        tar.extractall(tmp_path, filter="data")
    monkeypatch.setenv("MCP_VAULT_PATH", str(tmp_path / "notes"))
    return tmp_path / "notes"


def live(memory):
    found = memory.call("memory_export")["memories"]
    for one in found:
        # Release 1 listed only the header's unknown keys there.
        one["metadata"] = {key: value for key, value in (one["metadata"] or {}).items() if key != "frontmatter"}
    return {one["title"] or one["id"]: one for one in found}


@pytest.mark.parametrize("is_moved", [True, False])
def test_its_notes_keep_their_memories_and_merge(vault, is_moved):
    if not is_moved:
        with closing(apsw.Connection(str(vault.with_name("store.db")))) as connection:
            for table in ("vault_files", "mirrors"):
                connection.execute(f"UPDATE {table} SET vault = ?", [str(vault.resolve())])
    files = {path: path.read_bytes() for path in vault.rglob("*.md")}
    with Memwell(vault.with_name("store.db")) as memory:
        before = live(memory)
        result = memory.call("vault_sync", vault_path=str(vault), force=True)
        assert (result["files_unchanged"], result["errors"], result["cases_opened"]) == (3, [], 0)
        assert live(memory) == before
        assert {path: path.read_bytes() for path in vault.rglob("*.md")} == files


def test_buffers_from_before_the_upgrade_merge(vault):
    buffers = {name: (vault / name).read_bytes() for name in ("pool.md", "Mine.md")}
    with Memwell(vault.with_name("store.db")) as memory:
        memory.update("pool", tags=["db", "new"])
        memory.update(live(memory)["Mine"]["id"], tags=["home", "new"])
        for name, buffer in buffers.items():
            (vault / name).write_bytes(buffer)
        change(vault / "pool.md", "night", "dawn")
        change(vault / "Mine.md", "upstairs", "downstairs")
        assert memory.call("vault_sync", vault_path=str(vault))["cases_opened"] == 0
        pool, mine = live(memory)["pool"], live(memory)["Mine"]
    assert (pool["content"], pool["tags"]) == ("The pool holds 30.\nBackups run at dawn.", ["db", "new"])
    assert (mine["content"], mine["tags"]) == ("The channel is 6.\nThe router is downstairs.", ["home", "new"])


def test_a_new_store_reads_all_of_it(vault):
    with Memwell(vault.with_name("new.db")) as memory:
        assert memory.call("vault_sync", vault_path=str(vault))["errors"] == []
        assert (sorted(live(memory)), live(memory)["quote"]["content"]) == (["Mine", "pool", "quote"], QUOTED)
