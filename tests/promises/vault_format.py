"""Writes `tests/fixtures/vault-1.tar.gz`: a store and its vault. Run it with release 1 and an empty HOME."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

from memwell import Memwell

QUOTED = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main"


def without_owner(entry):
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def write(archive):
    vault = Path("notes")
    vault.mkdir()
    os.environ["MCP_VAULT_PATH"] = str(vault.resolve())
    (vault / "Mine.md").write_bytes(b"---\r\ntags: [Home]\r\n---\r\nThe channel is 6.\r\nThe router is upstairs.\r\n")
    texts = {"pool": "The pool holds 20.\nBackups run at night.", "gone": "Lunch is at noon.", "quote": QUOTED}
    with Memwell("store.db") as memory:
        memory.call("vault_sync", vault_path=str(vault))
        memory.call("memory_import", data=[{"id": id, "content": text} for id, text in texts.items()])
        memory.update("pool", content=texts["pool"].replace("20", "30"), tags=["db"])
        memory.call("memory_forget", id="gone")
    subprocess.run([sys.executable, "-m", "memwell", "sync", "--db", "store.db"], check=True)
    with tarfile.open(archive, "w:gz") as tar:
        for name in ("store.db", "notes"):
            tar.add(name, filter=without_owner)


if __name__ == "__main__":
    write(sys.argv[1])
