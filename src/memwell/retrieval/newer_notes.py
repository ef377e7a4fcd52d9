"""The newer notes about the same fact as an older one, flagged or not. It takes no model, so that hooks can ask."""

from collections.abc import Collection, Sequence

from memwell.records import Filter, Memory
from memwell.storage import links, memories
from memwell.storage.engine import Transaction

# For each note, only the closest few are read.
_MOST_READ = 4
# A longer text tells of many facts, and two such texts always differ in some.
_LONGEST = 1_200


def newer_notes(
    tx: Transaction, keys: Sequence[int], wanted: Filter, among: Collection[int] | None = None
) -> dict[int, Memory]:
    """For each of these memories that has one, the newest note about the same fact, perhaps only out of `among`."""
    close: dict[int, list[tuple[int, float]]] = {}
    for key, other, cosine in links.newer_similar(tx, keys, wanted):
        if among is None or other in among:
            close.setdefault(key, []).append((other, cosine))
    if not close:
        return {}
    # Most hooks never get here, and need not pay for the import.
    from memwell.trust.conflicts import is_same_fact

    pairs = [(key, other, cosine) for key, others in close.items() for other, cosine in others[:_MOST_READ]]
    found = memories.by_key(tx, list({*close, *(other for _, other, _ in pairs)}))
    newest: dict[int, Memory] = {}
    for key, other, cosine in sorted(pairs, key=lambda pair: (found[pair[1]].asserted_at, pair[1]), reverse=True):
        old, new = found[key], found[other]
        if key not in newest and _is_one_note(old) and _is_one_note(new) and is_same_fact(old, new, cosine):
            newest[key] = new
    return newest


def _is_one_note(memory: Memory) -> bool:
    return len(memory.content) <= _LONGEST and not memory.is_agent_state
