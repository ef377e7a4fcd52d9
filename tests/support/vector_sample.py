"""A database that vector-memory-mcp 1.10.0 wrote, and that program's answer for each of its ids."""

import gzip
import json
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "fixtures" / "vector-memory"

EXPECTED = json.loads((_FOLDER / "expected.json").read_bytes())


def unpack(working_dir):
    path = working_dir / "memory" / "vector_memory.db"
    path.parent.mkdir(parents=True)
    path.write_bytes(gzip.decompress((_FOLDER / "vector_memory.db.gz").read_bytes()))
    return path


def differences(call):
    """The answers that are not the original's, apart from their wording."""
    ours = {id: call("get_by_memory_id", memory_id=int(id)) for id in EXPECTED}
    free = {"message": "", "warnings": []}
    return {id: answer for id, answer in ours.items() if answer | free != EXPECTED[id] | free}
