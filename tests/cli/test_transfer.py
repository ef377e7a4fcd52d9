import os
from pathlib import Path

from tests.support import postgres


def test_all_pages_come_out_as_one_export_that_imports(cli, add, home, monkeypatch):
    monkeypatch.setattr("memwell.cli.transfer._EXPORT_PAGE", 2)
    ids = {add(f"第{number}条") for number in range(5)}
    document = cli("export").json
    assert (document["count"], document["has_more"]) == (5, False)
    assert cli("export", "--out", "all.json").code == 0
    if os.name == "posix":
        assert (home / "all.json").stat().st_mode & 0o077 == 0
    assert cli("import", "all.json", "--db", "copy.db").code == 0
    assert {memory["id"] for memory in cli("export", "--db", "copy.db").json["memories"]} == ids
    assert not list(home.glob(".memwell-*"))


def test_export_refuses_places_that_it_must_not_or_cannot_write(cli, db_path, home):
    assert cli("export", "--out", db_path).failed_with("the database itself")
    assert cli("export", "--out", home).failed_with("folder")
    assert cli("export", "--out", "nowhere/all.json").failed_with(f"{Path('nowhere/all.json')} cannot be written")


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


def test_core_memory_and_holds_travel_in_the_file(cli, memory, home):
    memory.call("core_memory_append", text="Answer briefly")
    memory.store("Lint before you push.", trigger="git push", hold=True)
    file, other = str(home / "export.json"), ("--db", str(home / "other.db"))
    cli("export", "--out", file)
    first = cli("import", file, *other, "--json").json
    assert first["imported"] == {"memories": 1, "core memory": 1}
    assert "--keep-holds" in first["notes"][0]
    cli("import", file, *other, "--keep-holds")
    again = cli("export", *other).json
    assert again["core_memory"][0]["content"] == "Answer briefly"
    assert again["memories"][0]["_memwell"]["hold"]


def test_an_export_from_postgres_replaces_an_earlier_one(cli, home):
    (home / "all.json").write_text("{}")
    with postgres.empty_store() as url:
        assert cli("export", "--out", "all.json", "--db", url).code == 0
    assert '"memories"' in (home / "all.json").read_text()
