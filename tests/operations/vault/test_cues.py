import pytest

from memwell import Memwell
from memwell.vault import patching
from tests.operations.vault.test_writer import change

TEXT = "Mailpit catches all mail."


@pytest.fixture
def vault(tmp_path, configure):
    folder = tmp_path / "notes"
    folder.mkdir()
    configure(vault={"path": str(folder)})
    return folder


@pytest.fixture
def sync(memory, vault):
    return lambda: memory.call("vault_sync", vault_path=str(vault))


@pytest.fixture(params=["mirrored", "own"])
def note(request, memory, vault, sync, listed):
    """The file and the id of a note with two cues."""
    if request.param == "mirrored":
        memory.call("memory_import", data=[{"id": "a", "content": TEXT, "recall_when": ["first", "second"]}])
    else:
        (vault / "a.md").write_text(f"---\nrecall_when:\n  - first\n  - second\n---\n{TEXT}\n")
        sync()
    return vault / "a.md", listed()[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("typed", "cues"),
    [
        ("recall_when: no mail, again", ["no mail, again"]),
        ("Recall_When: [no mail, 404]", ["no mail", "404"]),
        ("recall_when:\n  - no mail\n  -\n  - error: relay denied", ["no mail", "error: relay denied"]),
        ("recall_when: |\n  no mail\n  empty inbox", ["no mail", "empty inbox"]),
        ("recall_when:", []),
    ],
)
def test_cues_are_read_as_people_type_them(memory, vault, sync, typed, cues, ending):
    saved = f"\ufeff---\n{typed}\n---\n{TEXT}\n".replace("\n", ending).encode()
    (vault / "Mine.md").write_bytes(saved)
    sync()
    (item,) = memory.list()["items"]
    assert (item.get("recall_when", []), item["content"]) == (cues, TEXT)
    memory.update(item["id"], content="MailHog does.")
    assert (vault / "Mine.md").read_bytes() == saved.replace(TEXT.encode(), b"MailHog does.")


def test_cues_go_both_ways(memory, note, sync, read):
    file, id = note
    memory.update(id, recall_when=["third"])
    assert ("third" in file.read_text(), "first" in file.read_text()) == (True, False)
    change(file, "third", "fourth")
    sync()
    assert read(id)["recall_when"] == ["fourth"]
    change(file, "recall_when", "other_key")
    sync()
    assert "recall_when" not in read(id)
    memory.update(id, recall_when=["fifth"])
    memory.update(id, recall_when=[])
    assert "recall_when" not in file.read_text()


def test_changes_to_the_cues_on_both_sides_are_both_taken(memory, note, sync, read):
    file, id = note
    change(file, "first", "from the file")
    memory.update(id, recall_when=["first", "second", "from the agent"])
    assert sync()["cases_opened"] == 0
    assert sorted(read(id)["recall_when"]) == ["from the agent", "from the file", "second"]
    assert all(cue in file.read_text() for cue in read(id)["recall_when"])


def test_another_store_follows_an_edit_of_the_cues_alone(memory, note, vault, tmp_path, clock):
    with Memwell(tmp_path / "other.db", clock=clock) as other:
        other.call("vault_sync", vault_path=str(vault))
        for cues in (["third"], ["first", "second"]):
            memory.update(note[1], recall_when=cues)
            other.call("vault_sync", vault_path=str(vault))
            assert [item["recall_when"] for item in other.list()["items"]] == [cues]


def test_a_file_with_too_many_cues_is_reported_and_left_alone(note, sync, read):
    file, id = note
    header = "---\nid: a\nscope: global\n" if id == "a" else "---\n"
    typed = f"{header}recall_when: {list(range(21))}\n---\n{TEXT}\n"
    file.write_text(typed)
    assert "at most 20 cues" in str(sync())
    assert (file.read_text(), read(id)["recall_when"], read(id)["valid_to"]) == (typed, ["first", "second"], None)


def test_a_long_note_is_found_by_its_cues(vault, sync, found):
    (vault / "Long.md").write_text("---\nrecall_when: pager went off\n---\n" + "Drain the queue first. " * 400)
    sync()
    assert len(found("pager", search_mode="keyword")) == 1


def test_git_merges_a_single_cue_with_a_list():
    def note(cues):
        return f"---\nid: a\nscope: global\n{cues}---\n{TEXT}\n"

    merged = patching.merged(note(""), note("recall_when: ours\n"), note("recall_when: [theirs]\n"))
    assert all(cue in merged for cue in ("ours", "theirs"))
