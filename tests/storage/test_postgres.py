import random
import shutil
import sys
from array import array
from contextlib import closing

import pytest

from memwell import Memwell
from memwell.errors import InvalidInput, StorageError
from memwell.operations.admin import api_keys, maintenance
from memwell.operations.runtime import Runtime
from memwell.records import EVERYTHING, Vectors
from memwell.settings import SettingsSource
from memwell.storage import migrations
from memwell.storage.opening import open_database
from memwell.storage.postgres import vector_index
from tests.support import postgres
from tests.support.full_store import AWKWARD, TEXT, fill
from tests.support.models import model_folder
from tests.support.postgres import sql

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"


@pytest.fixture
def url():
    with postgres.empty_store() as url:
        yield url


def opened(address, **options):
    return closing(Runtime(SettingsSource(db_path=address, **options)))


def best_hit(runtime, query, **options):
    return runtime.call("memory_search", {"query": query, **options})["results"][0]["id"]


def test_any_text_comes_back_as_it_went_in(url):
    with opened(url) as runtime, runtime.store().database.read(EVERYTHING) as tx:
        assert tx.value("SELECT CAST(:text AS TEXT)", text=AWKWARD) == AWKWARD
        assert tx.rows("SELECT value FROM each(:texts)", texts=[AWKWARD, "NULL", ""]) == [(AWKWARD,), ("NULL",), ("",)]


def test_nul_and_its_escape_are_treated_as_on_sqlite(url, db_path, clock):
    def answers(address):
        with Memwell(address, clock=clock) as memory:
            fields = dict.fromkeys(("id", "content", "title", "namespace"), AWKWARD)
            memory.call("memory_import", data=[fields | {"tags": [AWKWARD], "metadata": {AWKWARD: AWKWARD}}])
            memory.update(AWKWARD, content=f"{AWKWARD} again")
            found = memory.search(AWKWARD, namespace=AWKWARD, tags=[AWKWARD], search_mode="keyword")
            assert found["total"] == 1
            return memory.get(AWKWARD), memory.call("memory_versions", id=AWKWARD), found["results"]

    assert answers(url) == answers(db_path)


@pytest.mark.parametrize("table", ["memories (note TEXT)", "memwell (note TEXT)", "memwell (format INTEGER)"])
def test_a_foreign_schema_is_left_untouched(url, table):
    sql(url, f"CREATE TABLE {table}")
    with pytest.raises(StorageError, match="another program's table"):
        Memwell(url)
    assert len(sql(url, TABLES)) == 1


def test_a_newer_format_is_refused_even_by_a_running_server(url):
    with Memwell(url) as memory:
        sql(url, "UPDATE memwell SET format = format + 1")
        for attempt in (lambda: memory.store(TEXT), lambda: Memwell(url)):
            with pytest.raises(StorageError, match="newer Memwell"):
                attempt()
    assert sql(url, "SELECT count(*) FROM memories") == [(0,)]


def test_pgvector_must_be_on_the_search_path(url):
    with pytest.raises(StorageError, match="not on the search_path"):
        Memwell(url.replace("%2Cpublic", ""))
    assert sql(url, TABLES) == []


def test_writers_read_what_is_committed_whatever_the_default(url):
    strict = f"{url}%20-cdefault_transaction_isolation%3Dserializable"
    with opened(strict) as runtime, runtime.store().database.write(EVERYTHING) as tx:
        assert tx.value("SHOW transaction_isolation") == "read committed"


@pytest.mark.parametrize("password", ["correct@horse", "correct/horse", "correct%horse"])
def test_a_password_that_breaks_the_url_is_not_shown(password, monkeypatch):
    monkeypatch.setattr("psycopg.connect", lambda *_, **__: pytest.fail("it must not connect"))
    with pytest.raises(InvalidInput, match="percent-encoded") as refusal:
        Memwell(f"postgresql://memwell:{password}@db.invalid/memwell")
    assert "horse" not in str(refusal.value)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "memwell.storage.postgres.database", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(StorageError, match=r"install .*\[postgres\]"):
        Memwell("postgresql://db.invalid/memwell")


def test_reindexing_and_a_change_of_model(url, tmp_path):
    with opened(url) as runtime, opened(url) as other:
        id = runtime.call("memory_store", {"content": TEXT})["memory"]["id"]
        for _ in range(4):
            assert best_hit(other, "pool") == id
        sql(url, "TRUNCATE postings, passages")
        assert runtime.run(maintenance.reindex, {})["count"] == 1
        assert best_hit(other, "pool", search_mode="keyword") == id
        assert best_hit(other, "connections", search_mode="vector") == id
    with opened(url, model=str(shutil.copytree(model_folder(), tmp_path / "model"))) as runtime:
        runtime.run(maintenance.switch_model, {})
        assert runtime.store().indexer.catch_up() == 1
        assert best_hit(runtime, "connections", search_mode="vector") == id
    assert sql(url, "SELECT count(*), to_regclass('passages_nearest') IS NOT NULL FROM passages") == [(1, True)]


def test_the_graph_index_stays_correct_under_a_filter(url, monkeypatch):
    rng = random.Random(1)
    points = [array("b", (rng.randint(-100, 100) for _ in range(16))) for _ in range(2_000)]
    shelves = [1 if key % 20 else 2 if key % 400 else 3 for key in range(len(points))]
    with closing(open_database(url, lambda: 0)) as database, database.write(EVERYTHING) as tx:
        index = tx.vector_index
        index.add_all(tx, ((key, shelves[key], Vectors("m", 16, point.tobytes())) for key, point in enumerate(points)))
        for shelf in 1, 2, 3:
            row = "INSERT INTO shelves VALUES (:shelf, :name, 'global', 'internal', :size, :size, 0)"
            tx.run(row, shelf=shelf, name=str(shelf), size=shelves.count(shelf))
        asked = [(array("f", point).tobytes(), among) for point in points[:5] for among in ([1], [2], [3], [1, 2])]
        exact = [index.nearest(tx, query, among, 10) for query, among in asked]

        plans, rows = [], tx.rows

        def explaining(statement, **parameters):
            if "AS near" in statement:
                plans.append(str(rows(f"EXPLAIN {statement}", **parameters)))
            return rows(statement, **parameters)

        monkeypatch.setattr(vector_index, "_SCANNED_EXACTLY", 0)
        monkeypatch.setattr(tx, "rows", explaining)
        for (query, among), wanted in zip(asked, exact, strict=True):
            found = index.nearest(tx, query, among, 10)
            assert {shelves[key] for key in found} <= set(among)
            assert len(found) == len(wanted) <= len({*found} & {*wanted}) + 1
    assert len(plans) == len(asked)
    assert all("Index Scan using passages_nearest" in plan for plan in plans)


def test_calls_fail_with_the_cause_while_the_server_is_away_and_then_resume(url):
    with closing(postgres.Relay(url)) as relay, Memwell(relay.url) as memory:
        id = memory.store(TEXT)["memory"]["id"]
        relay.cut()
        for attempt in (lambda: memory.store("Deploys are on Tuesday"), lambda: Memwell(relay.url)):
            with pytest.raises(StorageError, match=r"is not available.*PostgreSQL: .*connection") as failure:
                attempt()
            assert relay.password not in str(failure.value)
        relay.restore()
        assert [item["id"] for item in memory.list()["items"]] == [id]
        # A restart between two calls goes unnoticed.
        relay.cut()
        relay.restore()
        assert memory.store("Deploys are on Tuesday")["operation"] == "ADD"


def contents(runtime):
    with runtime.store().database.read(EVERYTHING) as tx:
        tables = (table for table in migrations.all_tables() if table not in ("state", "changes"))
        return {table: set(tx.rows(f"SELECT * FROM {table}")) for table in tables}


def test_a_copy_there_and_back_keeps_every_row(url, db_path, tmp_path, monkeypatch):
    monkeypatch.setattr(Runtime, "index_in_background", lambda _: None)
    flags = {"MCP_SIGN_MEMORIES": "1", "MCP_WEBHOOKS": "1"}
    back = tmp_path / "back.db"
    with opened(db_path, flags=flags) as first:
        pool, token = fill(first)
        rows = contents(first)
        assert [table for table in rows if not rows[table]] == []
        first.run(maintenance.copy, {"to": url})
    with opened(url) as second:
        second.run(maintenance.copy, {"to": back})
    for address in url, back:
        with opened(address, flags=flags) as copied, opened(db_path) as first:
            with pytest.raises(InvalidInput, match="in use already"):
                first.run(maintenance.copy, {"to": address})
            assert contents(copied) == rows
            assert api_keys.look_up(copied.store().database, token)[0].principal == "on-call"
            assert copied.call("memory_store", {"content": "Lunch is at noon"})["operation"] == "ADD"
            copied.store().indexer.catch_up()
            assert best_hit(copied, "how large is the pool", search_mode="vector") == pool


@pytest.mark.parametrize("field", ["tags", "source", "namespace"])
def test_a_copy_names_the_row_that_postgres_refuses(url, db_path, field):
    rng = random.Random(1)
    long = "".join(chr(rng.randint(0x20000, 0x2A000)) for _ in range(990))
    with opened(db_path) as runtime:
        runtime.call("memory_store", {"content": TEXT, "tags": ["short"]})
        document = {"content": "Lunch is at noon", field: [long] if field == "tags" else long}
        id = runtime.call("memory_ingest", document)["parent_id"]

        with pytest.raises(InvalidInput, match=f"memory {id} .*{long[:20]}.*3,960 bytes.*under 1,000 bytes"):
            runtime.run(maintenance.copy, {"to": url})

    assert sql(url, "SELECT count(*) FROM memories") == [(0,)]
