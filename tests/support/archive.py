"""Filling an archive directly, for tests of what reads it."""

import hashlib

from memwell.storage.archive import items, sources
from memwell.storage.archive.database import Archive
from memwell.storage.archive.records import Item, Step
from memwell.workspace.projects import find_project

MARCH = 1_772_359_200_000  # 2026-03-01T10:00Z


def add_session(home, folder, session, *exchanges, agent="claude", time=MARCH):
    """Each exchange is a list of steps, such as ("user", "why is it slow?") or ("failed", "make", "Error 2")."""
    made = []
    for number, exchange in enumerate(exchanges):
        at = time + number * 60_000
        steps = tuple(
            Step(kind, "", at, paths=(text,)) if kind == "edited" else Step(kind, text, at, *output)
            for kind, text, *output in exchange
        )
        id = "session:" + hashlib.sha256(f"{session} {number}".encode()).hexdigest()[:12]
        made.append(Item(id, "session", at, steps, tuple(path for step in steps for path in step.paths), number))
    return _add(home, folder, "session", agent, session, made)


def add_commit(home, folder, message, *files, time=MARCH):
    id = "commit:" + hashlib.sha256(f"{message} {time}".encode()).hexdigest()[:40]
    commit = Item(id, "commit", time, (Step("commit", message, time),), files, author="Test")
    return _add(home, folder, "commit", "", str(folder), [commit])[0]


def _add(home, folder, kind, agent, name, made):
    with Archive(home) as archive, archive.write() as tx:
        project = sources.add_project(tx, find_project(folder, home))
        items.append(tx, sources.add(tx, kind, agent, name, project), made)
    return [item.id for item in made]
