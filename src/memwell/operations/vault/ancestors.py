"""Finding the state that a changed note started from.

A note's `updated_at` identifies one state of the note. An editor does not change that key, so it shows which state the
edit started from, in every clone and even when clocks disagree.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from memwell.records import Memory
from memwell.storage import vault_files, versions, writes
from memwell.storage.engine import Transaction
from memwell.storage.vault_files import State
from memwell.vault import notes
from memwell.vault.folder import Folder
from memwell.vault.three_way import UNKNOWN

Fields = dict[str, Any]

_TIMES = ("created_at", "updated_at", "valid_to")
# The versions that kept only some fields are from before there were cues, so those are known to be none.
_IN_EVERY_VERSION = ("content", "title", "metadata", "recall_when")


class Ancestor(NamedTuple):
    # The note's fields, except the times. A value that was never recorded is UNKNOWN.
    fields: Fields
    # Whether the file still has the ancestor's `updated_at`.
    is_named: bool = False
    # Whether it was chosen over a later state because it is more like the file.
    is_guessed: bool = False


def without_times(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in _TIMES}


def remember(tx: Transaction, folder: Folder, memory: Memory, said: Fields, *, was_written: bool) -> None:
    fields = dict(said)
    if fields["content"] == notes.trimmed(memory.content):
        del fields["content"]
    vault_files.add(tx, memory, State(folder.key, was_written, memory.version, fields))


def with_unused_time(tx: Transaction, folder: Folder, memory: Memory) -> Memory:
    """Give the memory an `updated_at` that no other state of its note has, even one from the same millisecond."""
    named = {state.fields.get("updated_at"): state for state in reversed(_states_in_vault(tx, folder, memory))}
    at, stated = memory.updated_at, without_times(notes.stated(memory))
    while at in named and _fields(tx, memory, named[at]) != stated:
        at += 1
    return memory if at == memory.updated_at else writes.backdate(tx, memory, at)


def find(tx: Transaction, folder: Folder, memory: Memory, said: Fields) -> Ancestor | None:
    """The state that the file was edited from. None if it is older than the one last seen, as on an old branch."""
    at, here = said.get("updated_at"), _states_in_vault(tx, folder, memory)
    if at is not None:
        for state in (*here, *vault_files.states(tx, memory)):
            if state.fields.get("updated_at") == at:
                return Ancestor(_fields(tx, memory, state), is_named=True)
        if _is_from_an_earlier_commit(tx, folder, memory, at):
            return None
        if (version := _version_named(tx, folder, memory, at)) is not None:
            return Ancestor(_of_version(tx, memory, version), is_named=True)
    latest = Ancestor(last_agreed(tx, folder, memory))
    # Git has already merged what it pulled into the previous file, so the latest state is the ancestor.
    if at is not None and folder.is_in_git:
        return latest
    now = without_times(said)
    earlier = [_fields(tx, memory, state) for state in _written_over(here)]
    closest = min([latest.fields, *earlier], key=lambda fields: _distance(fields, now))
    # If the file is exactly as it was before our write, the user has undone that write on purpose.
    return latest if closest is latest.fields or closest == now else Ancestor(closest, is_guessed=True)


def last_agreed(tx: Transaction, folder: Folder, memory: Memory) -> Fields:
    """What the note said when it was last read or written."""
    if here := _states_in_vault(tx, folder, memory):
        return _fields(tx, memory, here[0])
    recorded = _on_record(tx, folder, memory)
    return _of_version(tx, memory, recorded[0] if recorded else 0)


def _is_from_an_earlier_commit(tx: Transaction, folder: Folder, memory: Memory, at: int) -> bool:
    """Whether the note was last seen in a state that the branch now checked out does not have yet."""
    here, recorded = _states_in_vault(tx, folder, memory), _on_record(tx, folder, memory)
    last = None
    if here:
        last = here[0].fields.get("updated_at")
    elif recorded:
        last = recorded[1]
    return bool(last and at < last and last in folder.times_ahead)


def is_remembered(tx: Transaction, folder: Folder, memory: Memory) -> bool:
    return bool(_states_in_vault(tx, folder, memory))


def is_known_tombstone(tx: Transaction, memory: Memory, valid_to: int | None) -> bool:
    """Whether this very tombstone was read or written before."""
    states = vault_files.states(tx, memory)
    return valid_to is not None and any(state.fields.get("valid_to") == valid_to for state in states)


def _states_in_vault(tx: Transaction, folder: Folder, memory: Memory) -> list[State]:
    return [state for state in vault_files.states(tx, memory) if state.vault == folder.key]


def _written_over(states: list[State]) -> Iterator[State]:
    """The states that our writes have replaced since the file was last read. An editor may still hold one."""
    for newer, older in pairwise(states):
        if not newer.was_written:
            return
        yield older


def _distance(one: Fields, other: Fields) -> int:
    """How many words only one of the two has."""
    words, others = _words(one), _words(other)
    return (words - others).total() + (others - words).total()


def _words(fields: Fields) -> Counter[tuple[str, str]]:
    words = Counter[tuple[str, str]]()
    for name, value in fields.items():
        words.update((name, word) for word in (value if isinstance(value, tuple) else str(value).split()))
    return words


def _fields(tx: Transaction, memory: Memory, state: State) -> Fields:
    fields = without_times(state.fields)
    if "content" not in fields:
        then = versions.numbered(tx, memory, state.version)
        fields["content"] = notes.trimmed(then.content) if then else UNKNOWN
    return fields


def _on_record(tx: Transaction, folder: Folder, memory: Memory) -> tuple[int, int] | None:
    """The version and time at which file and memory last agreed. Format 1 kept no more than this."""
    for file in vault_files.of_memory(tx, memory.id):
        if file.vault == folder.key and file.state:
            version, updated_at, _ = file.state.split()
            return int(version), int(updated_at)
    return None


def _version_named(tx: Transaction, folder: Folder, memory: Memory, at: int) -> int | None:
    """The version that had this `updated_at`, for states that were not saved, such as those from format 1."""
    recorded = _on_record(tx, folder, memory)
    if recorded and recorded[1] == at:
        return recorded[0]
    if at == memory.updated_at:
        return memory.version
    oldest = memory.version
    for version in versions.newest_first(tx, memory):
        if version.changed_at == at:
            return oldest
        oldest = version.state.version
    # A memory that came from elsewhere may have been edited before its first version here.
    was_read = any(not state.was_written for state in vault_files.states(tx, memory)[-1:])
    return oldest if at == memory.created_at and oldest < memory.version and not was_read else None


def _of_version(tx: Transaction, memory: Memory, number: int) -> Fields:
    then = versions.numbered(tx, memory, number)
    fields = without_times(notes.stated(then or memory))
    if then is None:
        return dict.fromkeys(fields, UNKNOWN)
    if versions.is_partial(tx, memory, number):
        return {name: value if name in _IN_EVERY_VERSION else UNKNOWN for name, value in fields.items()}
    return fields
