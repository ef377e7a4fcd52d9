"""Writes `tests/fixtures/merged-by-release-1.db.gz`. Run it with the Python of release 1.

python tests/support/merged_store.py OUT.db.gz
"""

import gzip
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from memwell import Memwell

FIXTURE = Path(__file__).parents[1] / "fixtures" / "merged-by-release-1.db.gz"

TABS = "Prefer tabs over spaces in this repo.", "Prefer spaces over tabs in this repo."
BRANCHES = "Merge main into release", "Merge release into main"
FRENCH = "Les migrations sont obligatoires en production.", "Les migrations sont interdites en production."
# The first is merged into the second, and on another night the second into the third.
CHAIN = "Invoices go out on Fridays", "Invoices are sent out on Fridays", "Invoices are sent out on Fridays. Truly."
LUNCH = "Lunch is served at noon", "Lunch is served at noon, daily"


def fill(memory):
    def store(text, **fields):
        return memory.store(text, **fields)["memory"]["id"]

    def consolidate():
        memory.embed_waiting()
        return memory.call("memory_consolidate", similarity_threshold=0.8)["duplicates_merged"]

    for text in (*TABS, *CHAIN[:2]):
        store(text)
    edited, _ = (store(text, namespace="shop") for text in BRANCHES)
    for text in FRENCH:
        store(text, access_level="confidential")
    memory.call("memory_import", data=[{"id": id, "content": "Dogs may visit the office"} for id in ("dog-a", "dog-b")])
    # These are deliberate: while storing, after a conflict, with an edit, and for an unrelated text.
    store(LUNCH[1], supersedes=[store(LUNCH[0])])
    old, new = store("The pool size is 20"), store("The pool size is 200")
    memory.update(new, supersedes=[old])
    old, new = store("Logs rotate weekly"), store("About the logs")
    memory.update(new, content="Logs rotate weekly, on all hosts", supersedes=[old])
    old, new = store("Ask Dana first"), store("Purchases need no approval any more")
    memory.update(new, supersedes=[old])
    merged = consolidate()
    store(CHAIN[2])
    merged += consolidate()
    memory.update(edited, content="Merge main into release every week")
    return merged


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder) / "memory.db"
        with Memwell(path, clock=count(1_770_000_000).__next__) as opened:
            print("Merged:", fill(opened))
        Path(sys.argv[1]).write_bytes(gzip.compress(path.read_bytes(), mtime=0))
