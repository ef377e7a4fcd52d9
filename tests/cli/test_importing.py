import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from memwell import Memwell
from memwell.storage.postgres.inspection import format_at
from tests.support import memory_graph, postgres

MEM0 = {
    "id": "0b6f3c1e",
    "memory": "Deploys go out on Tuesdays",
    "metadata": {"topic": "release", "role": "ops"},
    "user_id": "dev1",
    "role": "user",
    "categories": ["work"],
    "created_at": "2026-02-03T09:15:00.120000-08:00",
    "updated_at": None,
}
SERVICE = {"content": "Run migrations first", "content_hash": "a", "tags": ["db"], "created_at": 1775037600.25}


@pytest.fixture
def write(home):
    def put(name, content, encoding="utf-8"):
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
        return path

    return put


@pytest.fixture
def lines(write):
    """Write a JSON Lines file; strings go in as they are."""
    return lambda *items: write("notes.jsonl", "\n".join(i if isinstance(i, str) else json.dumps(i) for i in items))


@pytest.fixture
def stored(cli):
    return lambda: {memory["content"]: memory for memory in cli("export").json["memories"]}


@pytest.fixture
def load(cli, db_path, no_model):
    """Import, check that a dry run foretold it and that a second import changes nothing, and give the report."""

    def run(*arguments):
        before = dump(db_path)
        foretold = cli("import", *arguments, "--json", "--dry-run").json
        assert dump(db_path) == before
        report = cli("import", *arguments, "--json").json
        assert foretold == report | {"dry_run": True, "action": None}
        after = dump(db_path)
        assert cli("import", *arguments, "--json").json["imported"] == {}
        assert dump(db_path) == after
        return report

    return run


def dump(path):
    if not path.exists():
        return None
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def query(path, sql):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def links(path, name):
    ends = "JOIN memories s ON s.key = l.source JOIN memories t ON t.key = l.target"
    return set(query(path, f"SELECT s.{name}, relation, t.{name} FROM links l {ends} WHERE relation <> 'co_occurs'"))


@pytest.fixture
def service_db(home):
    with closing(sqlite3.connect(home / "sqlite_vec.db")) as database, database:
        database.executescript("""
            CREATE TABLE memories (id INTEGER PRIMARY KEY, content_hash UNIQUE, content, tags, memory_type, metadata,
                created_at, updated_at, created_at_iso, updated_at_iso, deleted_at, superseded_by);
            INSERT INTO memories (content_hash, content, tags, metadata, created_at, deleted_at, superseded_by) VALUES
                ('a', 'Run migrations first', 'db,setup', '{"by": "ana"}', 1775037600.25, NULL, 'b'),
                ('b', 'Seed before migrating', '', '{broken', 1775124000, NULL, NULL),
                ('c', 'Deleted', '', NULL, 1775124000, 1775124001, NULL),
                ('d', NULL, '', NULL, 1775124000, NULL, NULL),
                ('e', 'Seeds are in db/seeds', NULL, NULL, 1775124000, NULL, NULL);
            CREATE TABLE memory_graph (source_hash, target_hash, similarity, relationship_type);
            INSERT INTO memory_graph VALUES ('e', 'b', 0.8, 'supports'), ('b', 'c', 0.7, NULL);
        """)
    return home / "sqlite_vec.db"


def test_each_bad_row_is_listed_and_the_rest_come_in(cli, lines, stored):
    odd = {"content": "Two", "created_at": "soon", "Colour": "red"}
    run = cli("import", lines({"content": "One"}, "{broken", {"title": "No text"}, odd))
    assert run.code == 1
    assert run.out.splitlines() == [
        "Source: Memwell export",
        "  memories: 2 imported, 0 skipped, 2 failed",
        "line 4: created_at is no time; see its metadata.",
    ]
    broken, empty, _ = run.err.splitlines()
    assert broken.startswith("Error: line 2: Unreadable JSON")
    assert empty == "Error: line 3: `content` is required."
    assert stored()["Two"]["metadata"] == {"Colour": "red", "created_at": "soon"}


def test_a_large_import_keeps_its_places_and_ends_embedded(cli, lines):
    run = cli("import", lines(*({"content": f"Note {number}"} for number in range(510)), {"content": " "}), "--json")
    assert run.json["imported"] == {"memories": 510}
    assert [problem["place"] for problem in run.json["problems"]] == ["line 511"]
    assert cli("stats", "--json").json["waiting_for_embedding"] == 0


def test_a_changed_row_is_named_and_taken_on_request(cli, lines, load):
    load(lines({"id": "a", "content": "Old"}))
    file = lines({"id": "a", "content": "New"})
    again = cli("import", file)
    assert (again.code, "--overwrite" in again.out) == (0, True)
    assert load(file, "--overwrite")["imported"] == {"memories": 1}
    assert cli("show", "a", "--json").json["memory"]["content"] == "New"


def test_import_without_the_model_stores_and_says_so(cli, found, lines, no_model):
    run = cli("import", lines({"id": "a", "content": "Invoices go out on Fridays"}))
    assert run.code == 0
    assert "The memories are stored" in run.err
    assert found("invoices") == ["a"]


def test_a_namespace_is_given_only_to_what_has_none(lines, load, stored):
    load(lines({"content": "Own", "scope": "global"}, {"content": "Bare"}), "--namespace", "shop")
    assert {text: (one["scope"], one["namespace"]) for text, one in stored().items()} == {
        "Own": ("global", None),
        "Bare": ("project", "shop"),
    }


def test_a_pinned_process_imports_into_its_namespace(load, service_db, db_path, monkeypatch):
    monkeypatch.setenv("MCP_API_NAMESPACE", "shop")
    assert load(service_db)["imported"] == {"memories": 3, "links": 2}
    assert query(db_path, "SELECT DISTINCT namespace FROM memories") == [("shop",)]


@pytest.mark.parametrize(
    "time", [1773480600, "1773480600000", "March 14, 2026 9:30 AM", "14.03.2026 09:30", "3/14/2026 10:30 GMT+0100"]
)
def test_other_spellings_of_a_time(cli, lines, stored, time, no_model):
    assert cli("import", lines({"content": "One", "created_at": time})).code == 0
    assert stored()["One"]["created_at"] == "2026-03-14T09:30:00.000Z"


def test_a_time_is_never_guessed(lines, load):
    times = "03/04/2026", "March 2026", 46085, "4 March 2026 9:00 CST", "Dec 31 9999 23:59 -1200"
    report = load(lines(*({"content": "One", "created_at": time} for time in times)))
    (problem,) = report["problems"]
    assert "`created_at`: 03/04/2026 may be 2026-03-04 or 2026-04-03" in problem["reason"]
    assert [note[:6] for note in report["notes"]] == ["line 2", "line 3", "line 4", "line 5"]


@pytest.mark.parametrize(("wrap", "encoding"), [(lambda rows: {"results": rows}, "utf-16"), (list, "utf-8-sig")])
def test_mem0(write, load, stored, wrap, encoding):
    report = load(write("mem0.json", wrap([MEM0, {"id": "x"}]), encoding))
    assert (report["format"], report["problems"]) == ("mem0", [{"place": "item 2", "reason": "`memory` is required."}])
    memory = stored()[MEM0["memory"]]
    assert (memory["created_at"], memory["author"], memory["tags"]) == ("2026-02-03T17:15:00.120Z", "dev1", ["work"])
    assert memory["metadata"] == {"topic": "release", "role": "ops", "row_role": "user", "id": "0b6f3c1e"}


def test_mem0_output_that_may_be_partial_is_called_so(cli, write):
    assert "top_k" in cli("import", write("a.json", {"results": [MEM0] * 20}), "--dry-run").out
    assert "one page" in cli("import", write("b.json", {"results": [MEM0], "next": "?page=2"}), "--dry-run").out


def test_server_memory(lines, load, stored, db_path):
    entity = {"type": "entity", "name": "billing-api", "entityType": "project", "observations": ["In Go", "Is old"]}
    bare = {"type": "entity", "name": "Dana", "entityType": "person", "observations": []}
    relation = {"type": "relation", "from": "billing-api", "to": "ledger-db", "relationType": "writes_to"}
    report = load(lines(json.dumps(entity) + json.dumps(bare), '{"type":"entity","na' + json.dumps(relation), "{}"))
    assert report["imported"] == {"memories": 3, "relations": 1}
    assert [problem["place"] for problem in report["problems"]] == ["line 2", "line 3"]
    assert {"billing-api: In Go", "Dana: person", "billing-api writes to ledger-db"} < stored().keys()
    with Memwell(db_path) as memory:
        first = memory.call("memory_graph", entity="billing-api")["entities"][0]
    assert first["type"] == "project"
    assert ("ledger-db", "writes_to") in {(tie["target_entity"], tie["type"]) for tie in first["relationships"]}


def test_basic_memory(write, load, stored, home, db_path):
    body = (
        "- [reason] One less service #ops (agreed)\n- [x] Done\n-\xa0replaces [[Old Broker]]\n"
        '- "is used by" [[main/workers/mail]] (since v2)\n- needs [[Unwritten]]\n\nLimits are in [[Plan]].'
    )
    header = "---\ntitle: Queue\ntype: decision\ntags: infra, queue\n---\n---\ncreated: 2026-03-04T10:00Z\nby: ana\n---"
    write("main/a.md", f"{header}\n{body}".replace("\n", "\r\n"), "utf-16")
    write("main/Old Broker.md", "---\ntitle: Rabbit\n---\nRabbit")
    write("main/x/mail.md", "---\npermalink: main/workers/mail\n---\nSends mail")
    write("main/Plan.md", "")
    write("main/latin.md", "Café au lait", "latin-1")
    write("main/.trash/gone.md", "Gone")
    report = load(home / "main")
    assert (report["imported"], report["skipped"]) == ({"memories": 4, "links": 3}, {"links": 1})
    assert [problem["place"] for problem in report["problems"]] == ["latin.md"]
    note = stored()[body]
    assert (note["tags"], note["document_type"]) == (["infra", "queue", "ops"], "decision")
    assert note["created_at"] == "2026-03-04T10:00:00.000Z"
    observation = {"category": "reason", "text": "One less service #ops (agreed)"}
    assert note["metadata"] == {"observations": [observation], "by": "ana"}
    expected = {("Queue", "replaces", "Rabbit"), ("Queue", "is_used_by", "mail"), ("Queue", "links_to", "Plan")}
    assert expected <= links(db_path, "title")


def test_the_memory_service_database(load, stored, service_db, db_path):
    original = service_db.read_bytes()
    report = load(service_db)
    assert (report["imported"], report["skipped"]) == ({"memories": 3, "links": 2}, {"memories": 1, "links": 1})
    assert [problem["place"] for problem in report["problems"]] == ["memories row 4"]
    assert stored()["Seed before migrating"]["metadata"]["metadata"] == "{broken"
    retired = query(db_path, "SELECT tags, created_at, valid_to FROM memories WHERE superseded_at")
    assert retired == [('["db","setup"]', 1775037600250, 1775124000000)]
    assert links(db_path, "content") == {
        ("Seed before migrating", "supersedes", "Run migrations first"),
        ("Seeds are in db/seeds", "supports", "Seed before migrating"),
    }
    assert service_db.read_bytes() == original


def test_the_memory_service_export_and_database_hold_the_same_memories(write, load, stored, service_db):
    load(write("export.json", {"export_metadata": {}, "memories": [SERVICE | {"embedding": [0.5], "machine": "pc"}]}))
    assert stored()[SERVICE["content"]]["metadata"] == {"content_hash": "a", "machine": "pc"}
    assert load(service_db)["imported"]["memories"] == 2
    assert SERVICE["content"] not in stored()


def test_a_predecessor_is_taken_over(cli, load, home):
    memory_graph.build(home / "old.db", memory_graph.sample())
    report = load("old.db")
    assert (report["format"], report["imported"]["memories"] > 0) == ("mcp-memory-graph", True)
    assert cli("import", "old.db", "--namespace", "shop").failed_with("taken over whole")


def test_what_cannot_be_imported_names_its_cause_and_creates_no_database(cli, write, service_db, db_path, monkeypatch):
    monkeypatch.setattr("memwell.storage.sqlite.foreign._BUSY_MILLISECONDS", 10)
    write("cut.db", "").write_bytes(service_db.read_bytes()[:5_000])
    write("cut.json", json.dumps({"results": [MEM0, MEM0]})[:-20])
    causes = {"missing.json": "no such file", "cut.db": "cut short", "cut.json": "cut short", service_db: "locked"}
    holding = "import sqlite3; (db := sqlite3.connect('sqlite_vec.db')).execute('BEGIN EXCLUSIVE'); input('+')"
    with subprocess.Popen([sys.executable, "-c", holding], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.read(1)
        for path, cause in causes.items():
            run = cli("import", path)
            assert run.failed_with(cause), run.err
            assert "mem0" in run.err
        other.communicate(b"\n")
    assert cli("import").failed_with("PATH")
    assert cli("import", "cut.db", "--claude").failed_with("PATH")
    assert not db_path.exists()


def test_a_memwell_database_is_told_the_way(cli, add, db_path):
    add("One")
    assert cli("import", db_path, "--db", "other.db").failed_with("memwell export --db")


def test_a_dry_run_touches_neither_vault_nor_keys(cli, lines, write, home, monkeypatch):
    write(".mcp-memory/config.json", {"vault": {"path": str(home / "vault")}})
    monkeypatch.setenv("MCP_SIGN_MEMORIES", "1")
    file = lines({"content": "One"})
    before = set(home.rglob("*"))
    assert cli("import", file, "--dry-run").code == 0
    assert set(home.rglob("*")) == before
    cli("import", file)
    assert list(home.glob("vault/**/*.md"))


def test_postgres(cli, service_db, no_model):
    with postgres.empty_store() as url:
        words = "import", service_db, "--json", "--db", url
        assert cli(*words, "--dry-run").json["imported"] == {"memories": 3, "links": 2}
        assert format_at(url) == 0
        assert cli(*words).json["imported"] == {"memories": 3, "links": 2}
        assert cli(*words, "--dry-run").json["imported"] == {}


def test_a_killed_import_is_finished_by_the_next(cli, write, db_path, no_model):
    file = write("mem0.json", [{"id": number, "memory": f"Note {number}"} for number in range(1, 3_001)])
    with subprocess.Popen([sys.executable, "-m", "memwell", "import", file]) as process:
        done = 0
        while not done and process.poll() is None:
            time.sleep(0.01)
            with suppress(sqlite3.OperationalError):
                ((done,),) = query(db_path, "SELECT count(*) FROM memories")
        process.kill()
    report = cli("import", file, "--json").json
    assert report["imported"]["memories"] + report["skipped"]["memories"] == 3_000
    assert query(db_path, "SELECT count(*), count(DISTINCT content) FROM memories") == [(3_000, 3_000)]


def test_what_was_erased_comes_back_only_with_overwrite(cli, load, write, stored):
    file = write("mem0.json", [MEM0])
    load(file)
    cli("delete", stored()[MEM0["memory"]]["id"], "--yes")
    assert "erased here" in cli("import", file).out
    assert stored() == {}
    assert load(file, "--overwrite")["imported"] == {"memories": 1}


@pytest.mark.parametrize("command", [["backup"], ["copy", "--to", "copy.db"], ["keys", "list"]])
def test_commands_know_of_a_takeover_that_is_due(cli, db_path, lines, no_model, monkeypatch, command):
    monkeypatch.chdir(db_path.parent)
    memory_graph.build(db_path, memory_graph.sample())
    known = lines({"id": "new", "content": "Orders are kept in PostgreSQL."})
    assert cli("import", known, "--dry-run", "--json").json["skipped"] == {"memories": 1}
    assert cli("import", db_path, "--dry-run", "--json").json["imported"]["memories"] == 8
    assert "still to be taken over" in cli("doctor").out
    run = cli(*command)
    assert (run.code, run.err.startswith("Taking over"), "took over memories 8" in run.err) == (0, True, True)


def test_a_list_of_projects_in_another_shape_is_passed_over(cli, write, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(write("claude/.claude.json", {"projects": 5}).parent))
    assert "kept nothing" in cli("import", "--claude").out
