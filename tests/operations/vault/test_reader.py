import random
import unicodedata

import pytest

from memwell import Memwell
from memwell.errors import InvalidInput, NotPermitted
from tests.support.server import posix_only

OURS = "---\nid: same\nscope: global\n---\n"


@pytest.fixture
def vault(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


@pytest.fixture
def sync(memory, vault):
    """Write these files, then read the vault."""

    def sync(files=None, **options):
        for path, text in (files or {}).items():
            (vault / path).parent.mkdir(exist_ok=True)
            (vault / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        return memory.call("vault_sync", vault_path=str(vault), **options)

    return sync


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.md")}


def test_export_sync_and_export_give_the_same_bytes(memory, tmp_path):
    pieces = [
        *("no", "null", "~", "1e3", "0x1F", "007", "2026-01-01", "a: b", "- x", "*x*", "&a", "!t", "<<", "=", "---"),
        *("../..", "CI/CD", "CON", "[[x]]", "{{y}}", "\n---\n", "\r\n", "Łódź", "e\u0301", "İß", "Ёж", "שלום", "سلام"),
        *("हिन्दी", "ไทย", "語" * 90, "한글", "👩\u200d🔬", *"#'\"\\|>%@`,? \t\n\x85\xa0\u2028\ufeff"),
    ]
    chance = random.Random(1)

    def text():
        return "".join(chance.choices(pieces, k=chance.randint(1, 3)))

    items = [
        {
            "content": f"{text()}{number}{text()}",
            "title": text(),
            "namespace": chance.choice([None, "shop", "a/../b", "Ёж"]),
            "author": text(),
            "tags": [f"{text()}t", "B"],
            "importance_score": chance.random(),
            "metadata": {text(): [text(), 1.0, 1e-7, None, True, {}], "k": {text(): text()}},
        }
        for number in range(80)
    ]
    assert memory.call("memory_import", data=items)["imported"] == 80
    first, second = tmp_path / "first", tmp_path / "second"
    memory.call("memory_export_vault", vault_path=str(first))
    with Memwell(tmp_path / "empty.db") as other:
        result = other.call("vault_sync", vault_path=str(first))
        assert (result["files_added"], result["errors"]) == (80, [])
        other.call("memory_export_vault", vault_path=str(second))
    assert contents(second) == contents(first)


def test_a_second_sync_writes_and_embeds_nothing(memory, sync, vault):
    files = {"a.md": "Backups run at night. See [[b]].", "b.md": "Long text. " * 20}
    assert sync(files, chunk_size=100)["total_memories"] > 2
    memory.embed_waiting()
    for again in ({}, files):
        result = sync(again)
        assert (result["files_unchanged"], result["total_memories"]) == (2, 0)
        assert not memory.embed_waiting()
    assert contents(vault) == {path: text.encode() for path, text in files.items()}
    hit = memory.call("vault_search", vault_path=str(vault), query="backups")["results"][0]
    assert hit["memory"]["title"] == "a"
    (vault / "a.md").write_text("Changed")
    status = memory.call("vault_status", vault_path=str(vault))
    assert (status["synced_files"], status["changed_files"]) == (1, 1)


CLEAN = "---\ntags: [a, b]\n---\nOne\ntwo #c\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Café.md", f"\ufeff{CLEAN}".replace("\n", "\r\n")),
        (unicodedata.normalize("NFD", "Café.md"), CLEAN.replace("[a, b]", "A, b")),
    ],
)
def test_notes_as_people_save_them(sync, listed, read, name, text):
    sync({name: text})
    note = read(*listed())
    assert (note["title"], note["tags"], note["content"]) == ("Café", ["a", "b", "c"], "One\ntwo #c")
    assert sync()["files_unchanged"] == 1


def test_a_note_keeps_its_id_when_it_moves_goes_and_returns(sync, vault, listed):
    sync({"a.md": "First", "b.md": "Second"})
    ids = set(listed())
    (vault / "a.md").unlink()
    assert sync({"sub/c.md": "First"})["files_deleted"] == 0
    assert sync(exclude_patterns=["sub"])["files_deleted"] == 0
    (vault / "b.md").unlink()
    assert sync()["files_deleted"] == 1
    sync({"b.md": "Second, again"})
    assert set(listed()) == ids


def test_wikilinks_find_file_names_once_all_notes_are_in(sync, memory):
    sync(
        {"a.md": "See [[sub/Z note#Head|this]], [[a]] and [[nothing]].", "sub/z-note.md": "---\ntitle: End\n---\nText"}
    )
    drawn = memory.call("memory_canvas")["canvas"]
    names = {node["id"]: node["text"].split()[1] for node in drawn["nodes"]}
    links = [(names[edge["fromNode"]], names[edge["toNode"]]) for edge in drawn["edges"] if edge["label"] == "links_to"]
    assert links == [("a", "End")]


@posix_only
def test_bad_notes_are_listed_and_stop_nothing(sync, vault, tmp_path):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25))
    refused = {
        "binary.md": b"\xff\xfe\x00",
        "conflict.md": "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n",
        "twin.md": f"{OURS}Twin",
        f"cut-{'a' * 32}.md": '---\nid: x\ntitle: "open\n---\nText',
    }
    warned = {
        "bomb.md": f"---\n{bomb}---\nText",
        "list.md": "---\ntags: [a, b\n---\nText",
        "quote.md": '---\ntitle: "open\n---\nText',
    }
    fine = {"first.md": f"{OURS}Text", "null.md": "---\ntype: null\n---", "empty.md": "", "nul.md": "a\0b"}
    (tmp_path / "outside.md").write_text("Outside")
    (vault / "link.md").symlink_to(tmp_path / "outside.md")
    (vault / "loop").symlink_to(tmp_path)
    result = sync(refused | warned | fine | {".trash/old.md": "Old"})
    assert (result["files_added"], result["files_errored"], result["conflicted"]) == (7, 3, 1)
    assert {error.partition(":")[0] for error in result["errors"]} == refused.keys()
    assert {warning.partition(":")[0] for warning in result["warnings"]} >= warned.keys()
    assert {name: (vault / name).read_bytes().decode() for name in warned} == warned


def test_an_empty_or_unmounted_vault_retires_nothing(sync, vault, listed):
    sync({"a.md": "Text"})
    (vault / "a.md").unlink()
    assert "empty" in sync()["warnings"][0]
    vault.rmdir()
    with pytest.raises(InvalidInput, match="mounted"):
        sync()
    assert len(listed()) == 1


def test_losing_most_notes_needs_force(sync, vault):
    sync({f"{number}.md": f"Note {number}" for number in range(10)})
    for number in range(6):
        (vault / f"{number}.md").unlink()
    with pytest.raises(InvalidInput, match="--force"):
        sync()
    assert sync(force=True)["files_deleted"] == 6


def test_a_pin_reaches_only_its_own_folder(monkeypatch):
    monkeypatch.setenv("MCP_API_NAMESPACE", "shop")
    with Memwell("pinned.db") as pinned, pytest.raises(NotPermitted, match="outside the pinned namespace"):
        pinned.call("vault_sync", vault_path="notes")


def noted(id, text):
    return f"---\nid: {id}\nscope: global\n---\n{text}"


def test_a_file_that_gains_another_id_retires_its_memory_until_the_id_returns(sync, listed):
    sync({"note.md": "My own"})
    assert sync({"note.md": noted("a", "First")})["files_deleted"] == 1
    assert (sync({"note.md": noted("b", "The second")})["files_deleted"], listed()) == (1, ["b"])
    assert (sync()["files_deleted"], listed()) == (0, ["b"])
    sync({"note.md": noted("a", "First")}, include_patterns=["note.md"])
    assert listed() == ["a"]


def test_notes_that_swap_their_files_stay_live(sync, listed, memory, vault):
    sync({"one.md": noted("a", "First"), "two.md": noted("b", "The second")})
    assert sync({"one.md": noted("b", "The second"), "two.md": noted("a", "First")})["files_deleted"] == 0
    assert (sync()["files_unchanged"], sorted(listed())) == (2, ["a", "b"])
    assert memory.call("vault_status", vault_path=str(vault))["deleted_files"] == 0
