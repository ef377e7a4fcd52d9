"""What was stored in any format opens whole."""

import json
from contextlib import closing

import apsw
import pytest

from memwell import Memwell
from memwell.operations.admin import api_keys, maintenance
from memwell.records import EVERYTHING
from memwell.storage import checks
from tests.promises.formats import FOLDER, answer, opened, stored
from tests.support import memory_graph, postgres

pytestmark = pytest.mark.parametrize("version", sorted(int(file.stem) for file in FOLDER.glob("*.jsonl")))


@pytest.fixture
def old(version, db_path):
    db_path.write_bytes(stored(version))
    return db_path


def as_far_as(recorded, given):
    """A later release may add fields."""
    if isinstance(recorded, dict) and isinstance(given, dict):
        return {name: as_far_as(recorded[name], given[name]) for name in recorded.keys() & given.keys()}
    if isinstance(recorded, list) and isinstance(given, list) and len(recorded) == len(given):
        return list(map(as_far_as, recorded, given))
    return given


def facts_of_graph(graph):
    """A later release may find more in the same notes, but must lose nothing."""
    ties = ((one, tie) for one in graph["entities"] for tie in one["relationships"])
    return {
        *(one["id"] for one in graph["memories"]),
        *((one["id"], one["name"], one["type"]) for one in graph["entities"]),
        *((one["id"], tie["type"], tie.get("direction"), tie["target_entity"]) for one, tie in ties),
    }


def check_answers(version, address):
    with opened(address) as runtime:
        for line in (FOLDER / f"{version}.jsonl").read_bytes().splitlines():
            tool, arguments, recorded = json.loads(line)
            given = answer(runtime, tool, arguments)
            if tool == "memory_graph":
                assert facts_of_graph(recorded) <= facts_of_graph(given), arguments
            else:
                assert as_far_as(recorded, given) == recorded, (tool, arguments)
        assert api_keys.look_up(runtime.store().database, memory_graph.TOKEN)[0].principal == "till"
        with runtime.store().database.read(EVERYTHING) as tx:
            assert checks.disagreements(tx, address) == {}


def test_it_answers_as_it_did(version, old):
    check_answers(version, old)


def test_a_copy_in_postgres_answers_alike(version, old):
    with postgres.empty_store() as url:
        with opened(old) as runtime:
            runtime.run(maintenance.copy, {"to": url})
        check_answers(version, url)


def test_it_is_searched_and_written(old):
    with Memwell(old) as memory:
        memory.embed_waiting()
        assert {"edited", "part"} < {hit["id"] for hit in memory.search("pool", search_mode="keyword")["results"]}
        assert memory.search("which database holds purchases?", search_mode="vector")["results"][0]["id"] == "new"
        assert memory.search("when do we send bills?", search_mode="vector")["results"][0]["id"] == "waits"
        assert (
            memory.store("Orders are kept in PostgreSQL.", namespace="shop", scope="project")["memory"]["id"] == "new"
        )
        memory.restore("edited")
        assert memory.get("edited")["memory"]["content"] == "The pool holds 50 connections at most."


def test_once_opened_it_has_the_tables_of_a_new_file(old, tmp_path):
    def tables(path):
        Memwell(path).close()
        with closing(apsw.Connection(str(path))) as connection:
            return set(connection.execute("SELECT sql FROM sqlite_schema"))

    assert tables(old) == tables(tmp_path / "new.db"), "a released migration may not change: add another"
