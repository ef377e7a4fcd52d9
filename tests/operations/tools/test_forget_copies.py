"""Erasing names the copies outside the store that still hold the text."""

from contextlib import closing

import apsw

from memwell import Memwell
from memwell.operations.core import takeover
from memwell.operations.core.caller import Caller
from memwell.records import EVERYTHING
from memwell.storage import outside_copies
from memwell.storage.sqlite import backups, foreign
from tests.support import first_format, memory_graph, vector_sample


def erase(memory, id):
    return " ".join(memory.delete(id).get("warnings", ()))


def take(memory, file):
    with foreign.reading(file) as source:
        takeover.take(source, memory._runtime.store().database, lambda *_: None)


def test_the_copy_of_an_upgrade_is_named_while_it_holds_the_memory(address):
    first_format.put_at(address)
    with Memwell(address) as memory:
        assert "still holds" not in erase(memory, memory.store("Lunch is at noon")["memory"]["id"])
        assert "still holds what was erased. `memwell migrate --drop-copy`" in erase(memory, "edited")
        outside_copies.drop_upgrade_copies(memory._runtime.store().database)
        assert "still holds" not in erase(memory, "new")


def test_an_imported_file_is_named_until_it_is_deleted(memory, remember, tmp_path):
    memory_graph.build(theirs := tmp_path / "theirs.db", memory_graph.sample())
    take(memory, theirs)

    assert str(theirs) not in erase(memory, remember("Lunch is at noon"))
    assert f"{theirs} was taken over" in erase(memory, "edited")
    theirs.unlink()
    assert str(theirs) not in erase(memory, "new")


def test_the_file_of_vector_memory_is_named_even_after_an_edit(memory, remember, tmp_path):
    theirs = vector_sample.unpack(tmp_path)
    take(memory, theirs)
    id = memory.list()["items"][0]["id"]
    memory.update(id, content="Said quite otherwise")

    assert str(theirs) in erase(memory, id)
    assert str(theirs) not in erase(memory, remember("Lunch is at noon"))


def test_a_takeover_by_the_first_release_is_known_by_the_name_of_our_file(db_path):
    memory_graph.build(db_path, memory_graph.sample())
    first_format.put_at(ours := db_path.with_name("memory.memwell.db"))

    for path, id in (db_path, "edited"), (ours, "new"):
        with Memwell(path) as memory:
            assert f"{db_path} was taken over" in erase(memory, id)
    with closing(apsw.Connection(str(db_path))) as theirs:
        assert theirs.execute("SELECT count(*) FROM memories WHERE id = 'edited'").get == 1


def test_only_the_backups_that_hold_it_are_named_and_not_to_a_remote_caller(db_path, memory, remember):
    other = remember("Lunch is at noon")
    without = backups.back_up(db_path, now=1, keep=0)
    note = remember("The door code is on the fridge")
    holding = backups.back_up(db_path, now=2, keep=0)

    said = erase(memory, note)
    (remotely,) = memory._runtime.call("memory_delete", {"id": other}, Caller(EVERYTHING, is_remote=True))["warnings"]

    assert (str(holding) in said, str(without) in said) == (True, False)
    assert "backup" in remotely
    assert db_path.name not in remotely
