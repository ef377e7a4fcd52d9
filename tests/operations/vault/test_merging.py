import json
import re
import shutil

import pytest

from memwell import Memwell
from memwell.operations.admin import vault_sharing
from memwell.records import EVERYTHING
from tests.operations.vault.test_writer import change, runtime_of

TEXT = "The pool holds 20 connections.\nBackups run at night.\nInvoices go out monthly."


@pytest.fixture
def vault(tmp_path, configure):
    folder = tmp_path / "notes"
    folder.mkdir()
    configure(vault={"path": str(folder)})
    return folder


@pytest.fixture
def sync(memory, vault):
    return lambda folder=vault: memory.call("vault_sync", vault_path=str(folder))


@pytest.fixture
def mirrored(memory, vault):
    memory.call("memory_import", data=[{"id": "a", "content": TEXT}])
    return vault / "a.md", "a"


@pytest.fixture
def own(sync, vault, listed):
    (vault / "Mine.md").write_text(f"{TEXT}\n")
    sync()
    return vault / "Mine.md", listed()[0]


@pytest.fixture(params=["mirrored", "own"])
def note(request):
    """A note's file and the id of its memory."""
    return request.getfixturevalue(request.param)


def rows(memory, sql):
    with runtime_of(memory).store().database.read(EVERYTHING) as tx:
        return [tuple(row) for row in tx.rows(sql)]


def cases(memory):
    return [kind for (kind,) in rows(memory, "SELECT kind FROM cases")]


def test_an_editor_saves_twice_over_what_an_agent_changed(memory, note, sync, read):
    file, id = note
    buffer = file.read_text()
    memory.update(id, tags=["ops"])
    memory.update(id, content=TEXT.replace("20", "30"))
    for word in ("weekly", "daily"):
        file.write_text(buffer.replace("monthly", word))
        assert sync()["files_updated"] == 1
        merged = TEXT.replace("20", "30").replace("monthly", word)
        assert (read(id)["content"], read(id)["tags"], cases(memory)) == (merged, ["ops"], [])
        assert merged in file.read_text()
        assert "- ops" in file.read_text()


def test_an_agents_edit_can_be_undone_by_hand(memory, note, sync, read):
    file, id = note
    memory.update(id, content=TEXT.replace("20", "30"))
    change(file, "holds 30", "holds 20")
    sync()
    assert (read(id)["content"], cases(memory)) == (TEXT, [])


def test_a_write_takes_in_a_hand_edit_that_was_not_read_yet(memory, note, read):
    file, id = note
    change(file, "monthly", "weekly")
    memory.update(id, content=TEXT.replace("20", "30"))
    merged = TEXT.replace("20", "30").replace("monthly", "weekly")
    assert (read(id)["content"], merged in file.read_text(), cases(memory)) == (merged, True, [])


def test_a_clash_keeps_both_texts_and_opens_a_case(memory, note, read):
    file, id = note
    change(file, "holds 20", "holds 25")
    assert "memwell review" in memory.update(id, content=TEXT.replace("20", "30"))["warnings"][0]
    assert read(id)["content"] == TEXT.replace("20", "30")
    [(kind, version)] = rows(memory, "SELECT kind, other_version FROM cases")
    memory.call("memory_version_restore", id=id, version=version)
    assert (kind, read(id)["content"]) == ("vault_clash", TEXT.replace("20", "25"))


def test_a_sync_reports_a_clash_once_and_erasing_leaves_nothing_of_it(memory, mirrored, sync, read):
    file, id = mirrored
    buffer = file.read_text()
    memory.update(id, content=TEXT.replace("20", "30"))
    file.write_text(buffer.replace("holds 20", "holds 25"))
    assert (sync()["cases_opened"], sync()["cases_opened"]) == (1, 0)
    assert read(id)["content"] == TEXT.replace("20", "25")
    assert "holds 30" in str(memory.call("memory_versions", id=id))
    memory.call("memory_delete", id=id)
    assert rows(memory, "SELECT fields FROM vault_states") == cases(memory) == []


def test_an_edit_from_a_slow_clock_is_taken(memory, mirrored, sync, read):
    file, id = mirrored
    memory.update(id, tags=["ops"])
    text = re.sub("updated_at: .*", "updated_at: 2020-01-01T00:00:00.000Z", file.read_text())
    file.write_text(text.replace("monthly", "weekly"))
    sync()
    assert (read(id)["content"], cases(memory)) == (TEXT.replace("monthly", "weekly"), [])


@pytest.mark.parametrize("is_saved_first", [True, False])
def test_forgetting_does_not_take_an_unseen_edit_with_it(memory, mirrored, sync, listed, is_saved_first):
    file, id = mirrored
    edited = file.read_text().replace("monthly", "weekly")
    if is_saved_first:
        file.write_text(edited)
    memory.call("memory_forget", id=id)
    if not is_saved_first:
        file.write_text(edited)
    sync()
    assert (listed(), cases(memory), "weekly" in file.read_text()) == ([id], ["forgotten_and_edited"], True)
    memory.call("memory_forget", id=id)
    sync()
    assert (listed(), file.exists()) == ([], False)


def test_removing_a_file_does_not_retire_an_edit_that_it_never_had(memory, tmp_path, listed):
    memory.call("memory_import", data=[{"id": id, "content": f"Note {id}"} for id in "abc"])
    memory.call("memory_export_vault", vault_path=str(tmp_path / "out"))
    memory.update("a", content="Corrected")
    for id in "ab":
        (tmp_path / "out" / f"{id}.md").unlink()
    assert memory.call("vault_sync", vault_path=str(tmp_path / "out"))["cases_opened"] == 1
    assert sorted(listed()) == ["a", "c"]


@pytest.mark.parametrize("id_lines", ["", "id: a\r\nscope: global\r\n"])
def test_a_write_changes_only_what_was_meant(memory, vault, sync, listed, read, id_lines):
    text = (
        f"\ufeff---\r\n{id_lines}# Mine\r\nTags: [Home, Net]  # sorted\r\nrating:   5\r\n---\r\n\r\n"
        "  Router password: Vq7iK2ZWeqhFWC  \r\n\u200fשלום\u200e world\nThe channel is 6.\r\nThe end\r\n\r\n"
    )
    (vault / "Router.md").write_bytes(text.encode())
    sync()
    [id] = listed()
    content = rows(memory, "SELECT content FROM memories")[0][0]
    memory.update(id, content=content.replace("is 6", "is 11"), tags=[*read(id)["tags"], "wifi"])
    written = re.sub("updated_at: .*\n", "", (vault / "Router.md").read_bytes().decode())
    assert written == text.replace("is 6", "is 11").replace("Net]", "Net, wifi]")


@pytest.mark.parametrize("place", ["moved/notes", "renamed"])
def test_a_moved_vault_keeps_its_memories(memory, own, vault, sync, listed, tmp_path, configure, place):
    _, id = own
    (vault / "Other.md").write_text("See [[Mine]].")
    sync()
    ids, new = sorted(listed()), tmp_path / place
    shutil.move(vault, new)
    configure()
    change(new / "Mine.md", "monthly", "weekly")
    assert (sync(new)["files_added"], sorted(listed()), cases(memory)) == (0, ids, [])
    assert memory.call("vault_search", vault_path=str(new), query="invoices weekly")["results"][0]["memory"]["id"] == id
    memory.update(id, content="New")
    assert (new / "Mine.md").read_text() == "New\n"


def test_a_fresh_clone_retires_no_note_that_it_lacks(memory, sync, listed, tmp_path):
    memory.call("memory_import", data=[{"id": id, "content": f"Note {id}"} for id in "abc"])
    (tmp_path / "notes").rename(tmp_path / "clone")
    (tmp_path / "clone" / "c.md").unlink()
    assert (sync(tmp_path / "clone")["files_deleted"], len(listed())) == (0, 3)


def test_a_vault_that_is_away_is_not_mistaken_for_another(own, vault, sync, tmp_path, configure):
    configure()
    vault.rename(tmp_path / "unmounted")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "Mine.md").write_text("Something else")
    assert sync(tmp_path / "other")["files_added"] == 1


def test_a_note_that_quotes_conflict_markers_arrives(memory, vault, tmp_path):
    quoted = "A conflict looks like this:\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main"
    memory.call("memory_import", data=[{"id": "a", "content": quoted}])
    (vault / "README.md").write_text(quoted)
    with Memwell(tmp_path / "other.db") as other:
        assert runtime_of(other).run(vault_sharing.rebuild, {})["errors"] == []
        assert other.get("a")["memory"]["content"] == quoted
        change(vault / "a.md", "A conflict", "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> main\nA conflict")
        assert runtime_of(other).run(vault_sharing.rebuild, {})["conflicted"] == 1


def test_the_graph_file_holds_no_link_that_can_be_derived(memory, load, tmp_path):
    load([{"content": f"PaymentService retries job {number}.", "namespace": "shop"} for number in range(30)])
    runtime_of(memory).run(vault_sharing.export_graph, {"out": tmp_path / "graph.json", "namespace": "shop"})
    graph = json.loads((tmp_path / "graph.json").read_bytes())
    assert rows(memory, "SELECT count(*) FROM links")[0][0] > 300
    assert (len(graph["memories"]), graph["links"]) == (30, [])
