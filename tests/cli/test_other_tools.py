"""Importing files as other tools really write them."""

import gzip
import json
import zipfile

import pytest

from memwell.importers import packed
from tests.support.agent import write

OPENMEMORY = {
    "export_meta": {"version": "1"},
    "user": {"user_id": "li"},
    "apps": [{"id": "a1", "name": "cursor"}],
    "categories": [{"id": "c1", "name": "work"}],
    "memories": [
        {"id": str(number), "app_id": "a1", "content": text, "state": state, "category_ids": ["c1"]}
        for number, (text, state) in enumerate(
            [("Deploys go out on Tuesdays", "active"), ("The key is under the mat", "deleted"), ("Use SVN", "archived")]
        )
    ],
}


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.fixture
def live(cli, no_model):
    return lambda: {one["title"] or one["content"]: one for one in cli("export").json["memories"]}


@pytest.fixture
def links(live):
    def listed():
        names = {one["id"]: name for name, one in live().items()}
        return {
            (name, link["relation"], names[link["target"]])
            for name, one in live().items()
            for link in one.get("_memwell", {}).get("links", ())
            if "target" in link
        }

    return listed


@pytest.mark.parametrize("packing", ["json", "zip", "gzip"])
def test_what_openmemory_deleted_or_archived_is_not_live(cli, home, live, packing):
    path, text = home / "export", json.dumps(OPENMEMORY)
    if packing == "zip":
        zipped(path, {"memories.json": text, "memories.jsonl.gz": gzip.compress(b"{}")})
    else:
        path.write_bytes(gzip.compress(text.encode()) if packing == "gzip" else text.encode())
    run = cli("import", path)
    assert "Source: OpenMemory" in run.out
    assert "deleted in the source: 1" in run.out
    (only,) = live().values()
    assert (only["content"], only["author"], only["tags"]) == ("Deploys go out on Tuesdays", "li", ["work"])


def test_an_archive_that_leaves_itself_or_is_too_large_is_refused(cli, home, monkeypatch):
    assert cli("import", zipped(home / "a.zip", {"../b.json": "[]"})).failed_with("a path outside itself")
    monkeypatch.setattr(packed, "MAX_UNPACKED_BYTES", 1_000)
    assert cli("import", zipped(home / "b.zip", {"b.json": " " * 2_000})).failed_with("unpacks to more than")
    (home / "c.gz").write_bytes(gzip.compress(b" " * 2_000))
    assert cli("import", home / "c.gz").failed_with("unpacks to more than")


def test_an_ambiguous_file_names_its_formats_and_the_flag(cli, home, live):
    file = write(home / "rows.json", json.dumps([{"content": "One", "memory": "Two"}]))
    assert cli("import", file).failed_with("--format memwell or --format mem0")
    assert cli("import", file, "--format", "mem0").code == 0
    assert list(live()) == ["Two"]


@pytest.mark.parametrize("is_wrapped", [True, False])
def test_server_memory_rows_are_known_by_their_keys(cli, home, live, is_wrapped):
    entities = [{"name": name, "entityType": "person", "observations": [f"Is called {name}"]} for name in ("Li", "Bo")]
    relations = [{"from": "Li", "to": "Bo", "relationType": "manages"}]
    whole = json.dumps({"entities": entities, "relations": relations}, indent=2)
    file = write(home / "memory.json", whole if is_wrapped else "\n".join(map(json.dumps, entities + relations)))
    assert cli("import", file).code == 0
    assert len(live()) == 3


@pytest.mark.parametrize(
    "title", ["Deploy rule: only from main", "PR #77 needs a retry", '"Quoted" at first', "`make` first", "[old] rule"]
)
def test_a_header_that_a_model_wrote_is_read_whole(cli, home, live, title):
    note = f"---\nname: rule\ndescription: {title}\ntype: feedback\n---\nThe body.\n"
    assert cli("import", write(home / "memory" / "rule.md", note).parent).code == 0
    assert {name: one["content"] for name, one in live().items()} == {title: "The body."}


def test_links_between_an_agents_memory_files_are_made(cli, home, links):
    for name, body in {"flaky-tests": "Retry.", "ci_setup": "See [[flaky-tests]] and [[unwritten]]."}.items():
        write(
            home / "memory" / f"{name}.md", f"---\nname: {name} notes\ndescription: {name}\ntype: project\n---\n{body}"
        )
    assert "to a note not written: 1" in cli("import", home / "memory").out
    assert links() == {("ci_setup", "links_to", "flaky-tests")}


def test_a_relation_of_basic_memory_keeps_its_type(cli, home, links):
    write(home / "notes" / "a.md", "---\ntitle: Shop\npermalink: shop\n---\n- requires: [[Ledger]]\n")
    write(home / "notes" / "b.md", "---\ntitle: Ledger\npermalink: ledger\n---\nIt keeps the books.\n")
    cli("import", home / "notes")
    assert ("Shop", "requires", "Ledger") in links()


def test_a_linked_folder_is_named(cli, home, live):
    write(home / "notes" / "a.md", "A note")
    (home / "notes" / "shared").symlink_to(write(home / "elsewhere" / "b.md", "Another").parent)
    assert "link" in cli("import", home / "notes").out
    assert "shared is a link" in cli("ingest", home / "notes").err


@pytest.mark.parametrize("has_vault", [False, True])
def test_an_import_is_undone_as_a_whole_and_can_be_repeated(cli, add, home, live, monkeypatch, has_vault):
    if has_vault:
        monkeypatch.setenv("MCP_VAULT_PATH", str(home / "vault"))
    add("My own note")
    file = write(home / "export.json", json.dumps(OPENMEMORY))
    action = cli("import", file, "--json").json["action"]
    assert cli("undo", action).code == 0
    assert list(live()) == ["My own note"]
    notes = [path for path in (home / "vault").rglob("*.md") if ".memory" not in path.parts]
    assert not any("Tuesdays" in path.read_text() for path in notes)
    assert cli("import", file).code == 0
    assert len(live()) == 2


def test_folders_of_one_name_in_two_projects_stay_apart(cli, home, no_model):
    for project in ("work", "home", "home"):
        note = write(home / project / "notes" / "todo.md", f"---\npermalink: todo\n---\nDo the {project} jobs")
        cli("import", note.parent, "--namespace", project, "--overwrite")
    found = [(one["namespace"], one["content"]) for one in cli("export").json["memories"]]
    assert sorted(found) == [("home", "Do the home jobs"), ("work", "Do the work jobs")]
