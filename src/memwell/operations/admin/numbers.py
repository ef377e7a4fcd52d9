"""The integer ids by which the vector-memory tools name memories, for commands."""

from memwell.operations.core.context import Context
from memwell.operations.core.registry import Effect, local_operation
from memwell.operations.core.results import Reply
from memwell.settings.working_dirs import is_own_database
from memwell.storage import integer_ids, memories
from memwell.storage.filters import ANY_STATE


class Numbered(Reply):
    # By the memory's id.
    numbers: dict[str, int]


@local_operation("find_numbered", Effect.READ)
def find_numbered(context: Context, id: str) -> dict[str, str]:
    """The id of the memory that has this number, unless the number is itself an id."""
    with context.snapshot() as tx:
        memory = memories.with_id(tx, id) or integer_ids.find(tx, int(id.lstrip("#")), ANY_STATE)
    return {"id": memory.id if memory else id}


@local_operation("numbers_of", Effect.READ)
def numbers_of(context: Context, ids: list[str]) -> Numbered:
    """Only those that an agent may have been told."""
    with context.snapshot() as tx:
        found = list(memories.by_id(tx, ids).values())
        numberings = integer_ids.numberings(tx, found)
    told = (one for one in found if numberings[one.key].is_vector or is_own_database(context.store.file))
    return {"numbers": {memory.id: numberings[memory.key].number for memory in told}}
