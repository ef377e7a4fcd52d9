import json

import pytest


@pytest.fixture
def lines(home):
    """Write a JSON Lines file; strings go in as they are."""

    def write(*items):
        path = home / "notes.jsonl"
        path.write_text("\n".join(item if isinstance(item, str) else json.dumps(item) for item in items))
        return path

    return write


def test_import_lists_each_bad_item_and_stores_the_rest(cli, lines):
    file = lines({"content": "One"}, "{broken", {"title": "No text"}, {"content": "Two", "created_at": "soon"})
    run = cli("import", file)
    assert (run.code, run.out) == (1, "Imported 2 memories; 0 already there, 2 bad.\n")
    broken, empty, odd = run.err.splitlines()
    assert broken.startswith("Skipped line 2: unreadable JSON")
    assert empty == "Skipped line 3: `content` is required."
    assert odd.startswith("Imported line 4: created_at")


def test_a_large_import_keeps_its_places_and_ends_embedded(cli, lines):
    run = cli("import", lines(*({"content": f"Note {number}"} for number in range(510)), {"content": " "}), "--json")
    assert run.json["imported"] == 510
    assert [problem["place"] for problem in run.json["problems"]] == ["line 511"]
    assert cli("stats", "--json").json["waiting_for_embedding"] == 0


def test_importing_again_is_no_failure(cli, lines):
    cli("import", lines({"id": "a", "content": "Old"}))
    file = lines({"id": "a", "content": "New"})
    again = cli("import", file)
    assert (again.code, again.err) == (0, "Skipped line 1: The id a is in the store already.\n")
    cli("import", file, "--overwrite")
    assert cli("show", "a", "--json").json["memory"]["content"] == "New"


def test_import_without_the_model_stores_and_says_so(cli, found, lines, no_model):
    run = cli("import", lines({"id": "a", "content": "Invoices go out on Fridays"}))
    assert (run.code, len(run.err.splitlines())) == (0, 1)
    assert "The memories are stored" in run.err
    assert found("invoices") == ["a"]


def test_a_file_that_cannot_be_imported_creates_no_database(cli, db_path):
    assert cli("import", "missing.json").failed_with("no such file")
    assert not db_path.exists()


def test_all_pages_come_out_as_one_export_that_imports(cli, add, home, monkeypatch):
    monkeypatch.setattr("memwell.cli.transfer._EXPORT_PAGE", 2)
    ids = {add(f"第{number}条") for number in range(5)}
    document = cli("export").json
    assert (document["count"], document["has_more"]) == (5, False)
    assert cli("export", "--out", "all.json").code == 0
    assert (home / "all.json").stat().st_mode & 0o077 == 0
    assert cli("import", "all.json", "--db", "copy.db").code == 0
    assert {memory["id"] for memory in cli("export", "--db", "copy.db").json["memories"]} == ids
    assert not list(home.glob(".memwell-*"))


def test_export_refuses_places_that_it_must_not_or_cannot_write(cli, db_path, home):
    assert cli("export", "--out", db_path).failed_with("the database itself")
    assert cli("export", "--out", home).failed_with("folder")
    assert cli("export", "--out", "nowhere/all.json").failed_with("nowhere/all.json cannot be written")


def test_ingest_goes_on_after_a_bad_file(cli, home):
    (home / "runbook.md").write_text("# Rollback\n\nRevert the release tag, then redeploy the workers.")
    assert cli("ingest", "missing.md", "runbook.md").failed_with("missing.md")
    assert "release tag" in cli("search", "undo a deployment").out
    assert cli("ingest", "runbook.md", "--json").json["documents"][0]["status"] == "unchanged"


def test_a_long_document_is_embedded_before_the_command_ends(cli, home):
    (home / "long.md").write_text("\n\n".join(f"Step {number} {'configuration ' * 28}" for number in range(140)))
    assert cli("ingest", "long.md").code == 0
    assert cli("stats", "--json").json["waiting_for_embedding"] == 0


def test_a_folder_is_ingested_past_a_bad_file_and_again_only_where_it_changed(cli, home):
    folder = home / "docs"
    folder.mkdir()
    files = {"a.pdf": "%PDF-1.4", "b.md": "# Rollback\n\nRevert the tag.", "c.txt": "Hello", "d.png": "x", ".env": "x"}
    for name, text in files.items():
        (folder / name).write_text(text)
    run = cli("ingest", folder)
    assert run.code == 1
    assert "a.pdf is cut short" in run.err
    assert "Skipped 1 hidden, 1 of an unknown kind." in run.err
    (folder / "c.txt").write_text("Goodbye")
    again = cli("ingest", folder, "--json").json
    assert [one["status"] for one in again["documents"]] == ["unchanged", "updated"]
    assert again["skipped"] == {"hidden": 1, "unknown_kind": 1}
    assert cli("reindex").code == 0
    assert cli("search", "revert", "--json").json["results"][0]["location"] == "Rollback"
