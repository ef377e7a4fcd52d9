import pytest

from memwell.errors import InvalidInput, NotFound
from memwell.workspace.code import checksum

RUNBOOK = """# Restarts

Drain the queue before you restart a worker.

# Backups

Snapshots are copied to cold storage every night.
"""
REVISED = RUNBOOK.replace("night", "hour")


@pytest.fixture
def ingest(memory):
    return lambda content=RUNBOOK, **fields: memory.ingest(content, content_type="markdown", chunk_overlap=0, **fields)


@pytest.fixture
def chunks(memory):
    return lambda document: memory.get(document["parent_id"], include_chunks=True)["chunks"]


def test_a_document_is_kept_whole_and_found_through_its_chunks(memory, ingest, chunks, found, read):
    fields = {
        "title": "Runbook",
        "source": "wiki",
        "scope": "team",
        "namespace": "shop",
        "document_type": "reference",
        "department": "ops",
        "author": "Ana",
        "tags": ["ops"],
        "metadata": {"page": 4},
        "access_level": "confidential",
    }
    document = ingest(**fields)
    parent, parts = read(document["parent_id"]), chunks(document)
    assert (document["status"], document["chunk_count"], parent["content"]) == ("new", 2, RUNBOOK)
    assert [(part["id"], part["chunk_index"]) for part in parts] == list(
        zip(document["chunk_ids"], (0, 1), strict=True)
    )
    expected = fields | {"importance_score": 0.5, "confidence_score": 0.5, "provenance": "ingest"}
    for record in parent, *parts:
        assert {name: record[name] for name in expected} == expected
    assert found("where do snapshots go") == document["chunk_ids"][::-1]
    assert "chunks" not in memory.get(parent["id"])
    assert memory.related(parent["id"])["count"] == 0


@pytest.mark.parametrize("content_type", ["text", "markdown", "code", "legal", "structured"])
def test_every_content_type_is_cut_to_size_without_loss(memory, chunks, content_type):
    content = "\n\n".join(f"def step_{number}():\n    return 'It is clause {number}.'" for number in range(8))
    parts = chunks(memory.ingest(content, content_type=content_type, chunk_size=100, chunk_overlap=0))
    assert all(len(part["content"]) <= 100 for part in parts)
    assert " ".join(part["content"] for part in parts).split() == content.split()


def test_a_chunk_starts_with_the_end_of_the_one_before(memory, chunks):
    first, second = chunks(
        memory.ingest("alpha " * 14 + "end. Omega.\n\n" + "beta " * 15, chunk_size=100, chunk_overlap=8)
    )
    assert first["content"].split()[-1] == second["content"].split()[0] == "Omega."


def test_the_same_source_is_unchanged_then_updated_then_new(memory, ingest, remember, clock, found, read):
    first = ingest(source="wiki", title="Runbook", document_type="policy")
    assert ingest(source="wiki") == first | {"status": "unchanged", "skipped": True}
    assert ingest(source="wiki", namespace="blog")["status"] == "new"
    memory.delete(filter={"namespace": "blog"})

    clock.advance(days=1)
    second = ingest(REVISED, source="wiki")
    parent = read(second["parent_id"])
    assert (second["status"], parent["id"], parent["version"]) == ("updated", first["parent_id"], 2)
    assert (parent["title"], parent["volatility"]) == ("Runbook", "stable")
    assert set(found("snapshots")) == set(second["chunk_ids"])
    assert set(found("snapshots", as_of="2026-03-02")) == set(first["chunk_ids"])

    note = remember("The runbook was withdrawn", supersedes=[parent["id"]])
    assert found("snapshots") == [note]
    assert ingest(REVISED, source="wiki")["status"] == "new"


def test_an_unchanged_document_names_the_fields_that_were_not_applied(ingest):
    ingest(source="wiki")
    (warning,) = ingest(source="wiki", access_level="restricted")["warnings"]
    assert "access_level" in warning


def test_chunks_follow_an_edit_of_their_document(memory, ingest, chunks, found):
    document = ingest()
    changes = {"title": "Runbook", "tags": ["ops"], "volatility": "stable", "importance_score": 0.9}
    memory.update(document["parent_id"], **changes)
    assert [{name: part[name] for name in changes} for part in chunks(document)] == [changes] * 2

    memory.update(document["parent_id"], content=REVISED)
    assert found("night", search_mode="keyword") == []
    assert found("hour", search_mode="keyword", tags=["ops"]) == [chunks(document)[1]["id"]]
    assert [part["importance_score"] for part in chunks(document)] == [0.9, 0.9]

    memory.update(document["parent_id"], expires_at="2020-01-01")
    assert found("snapshots") == []


def test_a_document_cannot_supersede_its_own_chunks(memory, ingest, chunks):
    document = ingest()
    assert "superseded" not in memory.update(document["parent_id"], supersedes=document["chunk_ids"])
    assert len(chunks(document)) == 2


def test_deleting_a_document_erases_the_chunks_of_every_version(memory, ingest, read):
    first = ingest(source="wiki")
    ingest(REVISED, source="wiki")
    assert memory.delete(first["parent_id"]) == {"deleted": 1}
    assert memory.list()["total"] == 0
    with pytest.raises(NotFound):
        read(first["chunk_ids"][0])


def test_a_file_gives_the_title_source_and_content_type(memory, home, read):
    file = home / "runbook.md"
    file.write_text(RUNBOOK, encoding="utf-8-sig")
    document = memory.ingest(path="runbook.md")
    parent = read(document["parent_id"])
    assert (parent["title"], parent["source"], parent["content"]) == ("runbook.md", str(file.resolve()), RUNBOOK)
    assert document["chunk_count"] == 2
    assert memory.ingest(path="~/runbook.md")["status"] == memory.ingest(path=file)["status"] == "unchanged"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either `content` or `path`"),
        ({"content": "Text", "path": "notes.md"}, "either `content` or `path`"),
        ({"path": "missing.md"}, "no file"),
        ({"path": "."}, "folder"),
        ({"path": "a\0b"}, "`path`"),
        ({"path": "x" * 5000}, "`path`"),
        ({"path": "~no-such-user/notes.md"}, "`path`"),
    ],
)
def test_an_unusable_path_is_refused(memory, arguments, message):
    with pytest.raises(InvalidInput, match=message):
        memory.ingest(**arguments)


def locations(memory, query, **options):
    return [hit.get("location") for hit in memory.search(query, search_mode="keyword", **options)["results"]]


def test_a_result_names_its_heading_whatever_is_edited(memory, ingest, chunks):
    document = ingest(metadata={"location": "Berlin"})
    assert locations(memory, "snapshots") == locations(memory, "snapshots", detail_level="full") == ["Backups"]
    memory.update(document["parent_id"], tags=["ops"], metadata={"location": "Oslo", "_location": "Rome"})
    assert locations(memory, "snapshots") == ["Backups"]
    assert chunks(document)[1]["metadata"]["location"] == "Oslo"
    memory.update(document["chunk_ids"][1], metadata={"checked": True})
    assert locations(memory, "snapshots") == ["Backups"]
    memory.update(document["parent_id"], content=RUNBOOK.replace("# Backups", "## Copies"))
    assert locations(memory, "snapshots") == ["Restarts > Copies"]


def test_a_note_has_no_location(memory):
    memory.store("Snapshots are kept for a week", metadata={"location": "Berlin"})
    assert locations(memory, "snapshots") == [None]


def test_an_unchanged_file_is_not_extracted_again(memory, home, monkeypatch):
    file = home / "stock.csv"
    file.write_text("Part,Stock\nBolt,40\n")
    first = memory.ingest(path=file)
    file.write_text("Part;Stock\nBolt;40\n")
    assert memory.ingest(path=file) == first | {"status": "unchanged", "skipped": True}
    monkeypatch.delattr("memwell.importers.documents.formats.extract")
    assert memory.ingest(path=file) == first | {"status": "unchanged", "skipped": True}
    assert memory.ingest(path=file, content_type="text")["status"] == "updated"


def test_a_change_beyond_what_the_checksum_reads_is_seen(memory, home, read, monkeypatch):
    file = home / "page.html"
    page = f"<script>{'x' * 4_100_000}</script><p>The gate code is 1111.</p>"
    file.write_text(page)
    before = checksum(file)
    memory.ingest(path=file, metadata={"team": "ops"})
    file.write_text(page.replace("1111", "2222"))
    document = memory.ingest(path=file)
    assert (checksum(file), document["status"]) == (before, "updated")
    assert read(document["parent_id"])["content"] == "The gate code is 2222."
    monkeypatch.delattr("memwell.importers.documents.formats.extract")
    again = memory.ingest(path=file, metadata={"team": "ops"})
    assert (again["status"], again.get("warnings")) == ("unchanged", None)
