"""Cases for review that are recorded when they arise, because nothing else would show them later."""

import os
from typing import Literal

from memwell.records import Memory
from memwell.storage.engine import Transaction

# earlier_merge: `memory` was kept, and `other`, which has a different text, was retired by upkeep.
# vault_clash: a file and its memory both changed the same field. `other_version` holds the side that is not live.
# forgotten_and_edited: one side forgot the memory while the other corrected it.
Kind = Literal["earlier_merge", "vault_clash", "forgotten_and_edited"]


def open_case(
    tx: Transaction,
    kind: Kind,
    memory: Memory,
    description: str,
    *,
    other: Memory | None = None,
    other_version: int | None = None,
) -> None:
    sql = """
        INSERT INTO cases (id, kind, memory, other, other_version, description, created_at)
        VALUES (:id, :kind, :memory, :other, :other_version, :description, :now)
    """
    tx.run(
        sql,
        id=os.urandom(16).hex(),
        kind=kind,
        memory=memory.key,
        other=other.key if other else None,
        other_version=other_version,
        description=description,
        now=tx.now,
    )
