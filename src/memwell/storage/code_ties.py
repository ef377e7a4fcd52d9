"""Looking memories up by the file or the command that they are tied to."""

from collections.abc import Sequence
from typing import Literal

from memwell.records import Filter, Memory
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.workspace.code import is_glob

Kind = Literal["path", "glob", "command"]


def replace(tx: Transaction, memory: Memory) -> None:
    tx.run("DELETE FROM cues WHERE memory = :key", key=memory.key)
    cues = [("glob" if is_glob(file) else "path", file) for file in memory.files]
    if memory.trigger:
        cues.append(("command", memory.trigger))
    for kind, cue in cues:
        sql = "INSERT INTO cues VALUES (:kind, :namespace, :cue, :key)"
        tx.run(sql, kind=kind, namespace=memory.namespace, cue=cue, key=memory.key)


def find(
    tx: Transaction, kind: Kind, namespaces: Sequence[str], among: Sequence[str] | None = None
) -> list[tuple[str, int]]:
    """Each path or pattern, and the key of its memory. The view is not applied, so read the memories through it."""
    listed = "TRUE" if among is None else "cue IN (SELECT value FROM each(:cues))"
    sql = f"""
        SELECT cue, memory FROM cues
        WHERE kind = :kind AND namespace IN (SELECT value FROM each(:namespaces)) AND {listed}
    """
    return tx.rows(sql, kind=kind, namespaces=namespaces, cues=among)


def tied_notes(tx: Transaction, wanted: Filter, limit: int) -> list[Memory]:
    """The visible notes that have a tie and are not muted: holds first, and then the newest."""
    is_tied = "m.key IN (SELECT memory FROM cues) AND NOT m.is_muted"
    return memories.select(tx, wanted, is_tied, ending="ORDER BY m.hold DESC, m.key DESC LIMIT :limit", limit=limit)


def with_checksums(tx: Transaction, wanted: Filter, limit: int) -> list[Memory]:
    """The newest memories that know the state of the files that they are tied to."""
    source = "(SELECT DISTINCT memory FROM cues WHERE kind <> 'command') AS c CROSS JOIN memories m"
    condition, ending = "m.key = c.memory AND m.code LIKE :checksums", "ORDER BY +m.key DESC LIMIT :limit"
    return memories.select(tx, wanted, condition, source=source, ending=ending, checksums='%"checksums":%', limit=limit)


def has_files(tx: Transaction, namespaces: Sequence[str]) -> bool:
    """Whether any memory is tied to a path or a glob."""
    sql = """
        SELECT 1 FROM cues
        WHERE kind IN ('path', 'glob') AND namespace IN (SELECT value FROM each(:namespaces)) LIMIT 1
    """
    return bool(tx.rows(sql, namespaces=namespaces))


def ending_with(tx: Transaction, namespaces: Sequence[str], ending: str) -> list[str]:
    """The tied paths that end so."""
    sql = """
        SELECT DISTINCT cue FROM cues
        WHERE kind = 'path' AND namespace IN (SELECT value FROM each(:namespaces))
            AND substr(cue, length(cue) - :length + 1) = :ending
    """
    return [cue for (cue,) in tx.rows(sql, namespaces=namespaces, length=len(ending), ending=ending)]
