import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memwell import Memwell
from memwell.operations.admin import vault_sharing
from memwell.operations.admin.watching import Watcher, summary
from memwell.operations.core.caller import OWNER
from memwell.operations.runtime import Runtime
from tests.support.agent import write
from tests.support.server import posix_only


@pytest.fixture
def vault(tmp_path, configure):
    folder = tmp_path / "notes"
    folder.mkdir()
    configure(vault={"path": str(folder)})
    return folder


@pytest.fixture
def put(memory):
    """Import one memory and return its id."""

    def put(id, content, **fields):
        memory.call("memory_import", data=[{"id": id, "content": content, **fields}])
        return id

    return put


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.md"))


def everything(folder):
    return "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*") if path.is_file())


def change(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_every_write_path_is_mirrored(vault, memory, put):
    put("a", "Imported text")
    calls = [
        ("memory_store", {"content": "Stored text"}, "Stored text"),
        ("memory_ingest", {"content": "Ingested text"}, "Ingested text"),
        ("memory_lesson", {"fields": {"what": "Pin every dependency"}}, "Pin every dependency"),
        ("memory_session_note", {"session_id": "s", "text": "Started work"}, "Started work"),
        ("memory_update", {"id": "a", "content": "Edited at some length"}, "Edited at some length"),
        ("memory_condense", {"memories": [{"id": "a", "summary": "Short"}]}, "Short"),
        ("memory_version_restore", {"id": "a", "version": 1}, "Imported text"),
    ]
    for tool, arguments, text in calls:
        memory.call(tool, **arguments)
        assert text in everything(vault), tool


def test_a_file_follows_its_memory(vault, memory, put):
    put("a", "The zebra rule", title="CI/CD plan")
    before = everything(vault)
    memory.get("a")
    memory.call("memory_consolidate")
    assert everything(vault) == before
    memory.call("memory_update", id="a", title="../Plan")
    assert files(vault) == ["Plan-a.md"]
    memory.call("memory_forget", id="a")
    assert files(vault) == [".memory/deleted/a.md"]
    memory.call("memory_restore", id="a")
    assert files(vault) == ["Plan-a.md"]
    (vault / "Plan-a.md").rename(vault / "Mine.md")
    memory.call("memory_update", id="a", content="The zebra law")
    assert files(vault) == ["Mine.md"]
    memory.call("memory_delete", id="a")
    assert "zebra" not in everything(vault)


def test_an_unread_hand_edit_is_kept_by_an_export_and_saved_by_a_write(vault, memory, put):
    put("a", "First")
    change(vault / "a.md", "---\n\nFirst", "status: draft\n---\n\nBy hand")
    assert memory.call("memory_export_vault", vault_path=str(vault))["files"] == []
    memory.call("memory_update", id="a", content="Second")
    assert "status: draft\n---\n\nSecond\n" in everything(vault)
    assert "By hand" in json.dumps(memory.call("memory_versions", id="a"))


@pytest.mark.parametrize("text", ["My own words", '---\nid: a\ntitle: "open\n---\nMy own words'])
@pytest.mark.parametrize(
    ("tool", "arguments"), [("memory_update", {"content": "New"}), ("memory_forget", {}), ("memory_delete", {})]
)
def test_a_file_that_no_longer_shows_the_id_is_left_alone(vault, memory, put, text, tool, arguments):
    put("a", "First")
    (vault / "a.md").write_text(text)
    memory.call(tool, id="a", **arguments)
    assert (vault / "a.md").read_text() == text


def test_a_memory_that_quotes_conflict_markers_is_still_mirrored(vault, memory, put):
    put("a", "<<<<<<< a\n=======\n>>>>>>> b")
    memory.call("memory_update", id="a", content="Resolved")
    assert "Resolved" in everything(vault)


def test_the_policy_keeps_memories_out_of_every_file(vault, memory, put, configure):
    egress = {"max_access_level": "internal", "deny_globs": ["**/Pay*"]}
    configure(vault={"path": str(vault), "namespaces": ["shop"], "egress": egress})
    (vault / ".git").mkdir()
    put("a", "Open", namespace="shop")
    put("b", "Hidden", namespace="other")
    put("c", "Hidden", namespace="shop", access_level="confidential")
    put("d", "Hidden", namespace="shop", title="Payroll")
    put("e", "Hidden", namespace="shop", scope="user")
    assert memory.call("memory_export_vault", vault_path=str(vault))["files"] == ["shop/a.md"]
    drawn = memory.call("memory_canvas", vault_path=str(vault), name="../map")
    assert ([node["id"] for node in drawn["canvas"]["nodes"]], drawn["file"]) == (["a"], str(vault / "map.canvas"))
    assert "Hidden" not in everything(vault)
    memory.call("memory_update", id="a", title="Payments")
    assert files(vault) == []


def test_a_teammates_note_that_the_policy_forbids_stays_and_gets_no_new_text(vault, memory, configure):
    configure(vault={"path": str(vault), "egress": {"max_access_level": "internal"}})
    text = "---\nid: a\naccess_level: confidential\n---\nText"
    (vault / "theirs.md").write_text(text)
    assert memory.call("vault_sync", vault_path=str(vault))["files_added"] == 1
    memory.call("memory_export_vault", vault_path=str(vault))
    assert "warnings" not in runtime_of(memory).run(vault_sharing.rebuild, {})
    memory.update("a", content="Hidden")
    assert runtime_of(memory).run(vault_sharing.sync, {})["files"] == []
    assert (files(vault), (vault / "theirs.md").read_text()) == (["theirs.md"], text)


def test_a_note_that_was_read_goes_once_its_memory_is_made_more_guarded(vault, memory, configure):
    configure(vault={"path": str(vault), "egress": {"max_access_level": "internal"}})
    (vault / "theirs.md").write_text("---\nid: a\nscope: global\n---\nText")
    memory.call("vault_sync", vault_path=str(vault))
    assert memory.store("Text", access_level="confidential")["memory"]["id"] == "a"
    assert files(vault) == []


def test_a_merge_and_an_expiry_reach_the_files(vault, memory, put):
    put("a", "Invoices go out on the first Friday of the month.", tags=["billing"])
    put("b", "Invoices go out on the first Friday of the month.", tags=["finance"])
    put("c", "The office is closed", expires_at="2026-01-01")
    assert memory.call("memory_consolidate")["duplicates_merged"] == 1
    assert files(vault) == [".memory/deleted/b.md", ".memory/deleted/c.md", "a.md"]
    assert "  - finance\n" in (vault / "a.md").read_text()


def test_memories_with_one_title_get_a_file_each(vault, memory, put):
    put("a", "First", title="CI/CD plan")
    put("b", "Second", title="CI/CD plan")
    assert files(vault) == ["CI-CD-plan-a.md", "CI-CD-plan-b.md"]


def test_writers_on_separate_connections_mirror_every_fact(vault, memory, address):
    def store(name):
        with Memwell(address) as own:
            return [own.store(f"Fact {number} of {name}")["memory"]["id"] for number in range(25)]

    with ThreadPoolExecutor() as pool:
        ids = [id for stored in pool.map(store, ["Ann", "Ben"]) for id in stored]
    assert files(vault) == sorted(f"{id.replace('-', '')}.md" for id in ids)


@pytest.fixture
def elsewhere(memory, listed, tmp_path):
    """A note of the user's own, in a vault that is not the configured one, and its id."""
    note = write(tmp_path / "elsewhere" / "Mine.md", "The pool size is 20.\n")
    memory.call("vault_sync", vault_path=str(note.parent))
    return note, listed()[0]


def test_an_edit_reaches_an_own_note_in_any_vault(memory, elsewhere):
    note, id = elsewhere
    place = {"scope": "project", "namespace": "elsewhere"}
    for tool, arguments, size in [
        ("memory_update", {"id": id, "content": "The pool size is 30."}, 30),
        ("memory_store", {"content": "The pool size is 40.", "on_conflict": "update", **place}, 40),
        ("memory_import", {"data": [{"id": id, "content": "The pool size is 50."}], "overwrite": True}, 50),
        ("memory_version_restore", {"id": id, "version": 1}, 20),
    ]:
        memory.call(tool, **arguments)
        assert note.read_text() == f"The pool size is {size}.\n", tool
    assert memory.call("vault_sync", vault_path=str(note.parent), force=True)["files_updated"] == 0


def test_an_edit_of_an_own_note_resolves_its_wikilinks(memory, elsewhere):
    note, id = elsewhere
    write(note.with_name("limits.md"), "---\ntitle: Quotas\n---\nAt most five")
    memory.call("vault_sync", vault_path=str(note.parent))
    memory.update(id, content="See [[limits]].")
    got = memory.get(id)
    assert (got["memory"]["metadata"], got["links"][0]["relation"]) == ({"links": ["limits"]}, "links_to")


@pytest.mark.parametrize("is_remote", [True, False])
def test_an_edit_that_may_not_reach_the_note_says_so(memory, elsewhere, configure, is_remote):
    note, id = elsewhere
    configure(vault={"write_through": is_remote})
    caller = OWNER._replace(is_remote=is_remote)
    (warning,) = runtime_of(memory).call("memory_update", {"id": id, "content": "New"}, caller)["warnings"]
    assert "Mine.md was not changed" in warning
    assert note.read_text() == "The pool size is 20.\n"


def test_a_namespace_that_is_no_longer_shared_gets_no_new_text(vault, memory, put, configure):
    put("a", "Open", namespace="shop")
    configure(vault={"path": str(vault), "namespaces": ["other"]})
    memory.call("memory_update", id="a", content="Hidden")
    memory.call("memory_export_vault", vault_path=str(vault))
    assert "Hidden" not in everything(vault)


@posix_only
def test_no_write_follows_a_link_or_fails_for_it(vault, memory, put, tmp_path, listed):
    outside = tmp_path / "outside"
    outside.mkdir()
    (vault / "shop").symlink_to(outside)
    (vault / "b.md").symlink_to(outside / "dangling.md")
    put("a", "Text", namespace="shop")
    put("b", "More text")
    assert (list(outside.iterdir()), len(listed())) == ([], 2)


def test_an_own_note_is_edited_in_place_and_never_copied_or_removed(vault, memory, listed, tmp_path):
    note = vault / "Mine.md"
    note.write_bytes(b"\xef\xbb\xbf---\r\n# kept\r\nrating:  5\r\n---\r\nOld\r\n")
    memory.call("vault_sync", vault_path=str(vault))
    [id] = listed()
    memory.call("memory_update", id=id, content="New", tags=["a"])
    edited = b"\xef\xbb\xbf---\r\n# kept\r\nrating:  5\r\ntags:\r\n  - a\r\n---\r\nNew\r\n"
    assert memory.call("memory_export_vault", vault_path=str(tmp_path / "other"))["files"] == []
    for tool in ("memory_forget", "memory_delete"):
        assert "remains" in memory.call(tool, id=id)["warnings"][0]
        memory.call("vault_sync", vault_path=str(vault), force=True)
        assert (files(vault), note.read_bytes(), listed()) == (["Mine.md"], edited, [])


def test_a_new_tag_does_not_undo_the_users_unread_text(vault, memory, listed, read):
    (vault / "Mine.md").write_text("Old\n")
    memory.call("vault_sync", vault_path=str(vault))
    [id] = listed()
    change(vault / "Mine.md", "Old", "Written since")
    memory.call("memory_update", id=id, tags=["a"])
    memory.call("vault_sync", vault_path=str(vault))
    assert (read(id)["content"], read(id)["tags"]) == ("Written since", ["a"])


def runtime_of(memory):
    return next(value for value in vars(memory).values() if isinstance(value, Runtime))


def test_watching_a_project_reads_its_files_and_retires_those_that_go(memory, configure, tmp_path):
    root = tmp_path / "shop"
    root.mkdir()
    for name in ("a.md", "b.md", "c.txt"):
        (root / name).write_text(f"The text of {name}")
    configure(projects=[{"path": str(root), "namespace": "shop", "watch": ["*.md"]}])
    passes = []
    watcher = Watcher(runtime_of(memory), lambda _, outcome: passes.append(summary(outcome)))
    watcher.catch_up()
    (root / "a.md").unlink()
    watcher.catch_up([root / "a.md"])
    assert passes == ["new", "new", "retired"]
    assert [one["content"] for one in memory.call("memory_export")["memories"]] == ["The text of b.md"]


def test_watching_follows_a_save_by_rename_and_not_our_own_writes(vault, memory, put, listed, read):
    (vault / "Mine.md").write_text("Old")
    passes, stopping = queue.Queue(), threading.Event()
    watcher = Watcher(runtime_of(memory), lambda _, outcome: passes.put(outcome))
    thread = threading.Thread(target=watcher.run, args=[stopping])
    thread.start()
    try:
        assert passes.get(timeout=60)["files_added"] == 1
        [id] = listed()
        (vault / "Mine.md.new").write_text("Saved again")
        (vault / "Mine.md.new").replace(vault / "Mine.md")
        assert passes.get(timeout=60)["files_updated"] == 1
    finally:
        stopping.set()
        thread.join()
    assert read(id)["content"] == "Saved again"
    put("a", "Ours")
    memory.call("memory_update", id=id, content="Ours too")
    watcher.catch_up()
    assert passes.empty()
