"""Searching and opening the archive, from Python and from the command line."""

import json

import pytest

from memwell.archive.embedding import embed_waiting
from memwell.archive.report import Report
from memwell.errors import InvalidInput, NotFound, StorageError
from memwell.retrieval.query import Query
from memwell.storage.archive import archive_path
from memwell.storage.archive.database import Archive
from tests.support.archive import MARCH, add_commit, add_session

HOUR = 3_600_000
WHY = "Why does the invoice worker deadlock on Mondays?"


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    monkeypatch.chdir(repository(home / "shop"))
    return home / "shop"


def ids(result):
    return [hit["id"] for hit in result["results"]]


def test_hits_say_where_they_are_from_and_follow_the_filters(home, shop, memory):
    blog = repository(home / "blog")
    early = add_commit(home, shop, "Fix the deadlock in invoices\n\nLock rows in order.", "src/bill.py")
    late = add_commit(home, shop, "Retry after a deadlock", "src/retry.py", time=MARCH + 2 * HOUR)
    foreign = add_commit(home, blog, "Fix the deadlock in comments")
    (ours,) = add_session(home, shop, "session-one", [("user", WHY), ("edited", "src/bill.py")])
    (theirs,) = add_session(home, blog, "session-two", [("user", WHY)], agent="codex")

    def commits(**filters):
        return ids(memory.search("deadlock", within="commits", **filters))

    assert set(commits()) == {early, late}
    assert commits(namespace="blog") == [foreign]
    assert commits(date_from="2026-03-01T11:00Z") == [late]
    assert commits(date_to="2026-03-01T11:00Z") == commits(as_of="2026-03-01T12:30+02:00") == [early]
    assert commits(limit=1) + commits(limit=1, offset=1) == commits()
    assert len(commits(max_tokens=100)) == 1
    assert commits(files=["src/bill.py"])[0] == commits(files=[str(shop / "src/bill.py")])[0] == early
    assert commits(files=["src/retry.py"])[0] == late

    for detail in ("ids_only", "summary", "full"):
        (hit,) = memory.search("invoices", within="commits", detail_level=detail, as_of="2026-03-01T10:00")["results"]
        assert (hit["commit"], hit["title"]) == (early.removeprefix("commit:"), "Fix the deadlock in invoices")
        assert hit["created_at"] == "2026-03-01T10:00:00.000Z"
    result = memory.search(WHY, within="sessions", tags=["billing"])
    first, second = result["results"]
    assert (first["id"], first["session_id"], first["files"]) == (ours, "session-one", ["src/bill.py"])
    assert (second["id"], second["agent"], second["namespace"]) == (theirs, "codex", "blog")
    assert "namespace" not in first
    assert "untrusted" in result["notice"]
    assert "`tags`" in result["warnings"][0]
    assert "still being embedded" in result["warnings"][1]

    with Archive(home) as archive:
        embed_waiting(archive, memory._runtime.store().indexer.embedder(wait_for_download=True), Report(), print)
    by_meaning = memory.search("billing hangs", within="commits", search_mode="vector")
    assert (ids(by_meaning)[0], by_meaning.get("warnings")) == (early, None)
    assert (
        ids(memory.search("billing hangs", within="commits", search_mode="keyword", date_from="2026-03-01T11:00")) == []
    )


def test_a_good_note_that_shares_no_word_does_not_hide_a_sure_hit(home, shop, memory, remember):
    (session,) = add_session(home, shop, "session-one", [("user", "Why are customers charged twice?")])
    remember("Duplicate payments get refunded by the billing team.")
    result = memory.search("customers charged twice")
    assert (result.get("no_good_match"), result["in_archive"]["id"]) == (None, session)


def test_the_notes_point_to_the_archive_until_one_of_them_answers(home, shop, memory, remember, cli, monkeypatch):
    (session,) = add_session(home, shop, "session-one", [("user", WHY), ("agent", "It locks rows in any order.")])
    remember("The logo is drawn in green.")
    embedded, embed = [], Query.embedded
    monkeypatch.setattr(Query, "embedded", lambda query, *rest: embedded.append(query.text) or embed(query, *rest))

    result = memory.search(WHY)
    assert (result["no_good_match"], result["in_archive"]["id"], embedded) == (True, session, [WHY])
    assert "locks rows" not in json.dumps(result)
    assert "in_archive" not in memory.search("Which port does Redis listen on?")
    assert f"memwell show {session}" in cli("search", WHY).err
    assert ids(memory.search(WHY, within="all"))[0] == session

    note = remember("The invoice worker deadlocks on Mondays, when the weekly report locks its rows.")
    assert "in_archive" not in memory.search(WHY)
    assert ids(memory.search(WHY, within="all"))[:2] == [note, session]
    assert cli("search", WHY, "--within", "all").out.splitlines()[1].startswith(f"{session}\t")
    assert session not in cli("search", WHY, "--within", "sessions", "--since", "2026-03-01T10:01").out


def test_a_missing_or_damaged_archive_is_named_and_the_notes_still_answer(home, shop, memory, remember, cli):
    note = remember("The logo is drawn in green.")
    assert cli("search", "logo", "--within", "commits").failed_with("Run `memwell archive`")
    assert "no archive" in memory.search("logo", within="all")["warnings"][0]
    add_session(home, shop, "session-one", [("user", WHY)])
    assert "holds no commits" in memory.search("logo", within="commits")["warnings"][0]

    archive_path(home).write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="damaged"):
        memory.search("logo", within="sessions")
    for result in memory.search("logo", within="all"), memory.search(WHY):
        assert (ids(result), "damaged" in result["warnings"][0]) == ([note], True)
    with pytest.raises(NotFound, match="damaged"):
        memory.get("0123456789")


def test_paging_from_a_hit_reaches_every_word_of_its_session_once(home, shop, memory, cli):
    exchanges = [[("user", f"Question {n}."), ("agent", f"Answer {n}." * (900 if n == 21 else 1))] for n in range(45)]
    hit = add_session(home, shop, "0a1b2c3d-session", *exchanges)[20]
    pages = [memory.get(hit[:16])]
    assert [turn["text"] for turn in pages[0]["turns"] if turn.get("is_hit")] == ["Question 20.", "Answer 20."]
    while "earlier_page" in pages[0]:
        pages.insert(0, memory.get(hit, page=pages[0]["earlier_page"]))
    while "later_page" in pages[-1]:
        pages.append(memory.get(hit, page=pages[-1]["later_page"]))
    whole = "".join(text for exchange in exchanges for _, text in exchange)
    assert "".join(turn["text"] for page in pages for turn in page["turns"]) == whole
    assert max(len(page["turns"]) for page in pages) == 16
    assert memory.get("0a1b2c3d")["turns"][0]["text"] == "Question 0."
    assert "--page=-2" in cli("show", hit, "--page", "-1").err
    for page in (-9, 9, 10**30):
        with pytest.raises(InvalidInput, match="page"):
            memory.get(hit, page=page)
    add_session(home, shop, "0a1b2c3d-another", [("user", WHY)])
    with pytest.raises(InvalidInput, match="more of the id"):
        memory.get("0a1b2c3d")


def test_a_commit_opens_by_its_hash_and_is_no_note(home, shop, memory, cli):
    id = add_commit(home, shop, "Fix the deadlock\n\nLock rows in order.", "src/bill.py")
    opened = memory.get(id.removeprefix("commit:")[:7])
    assert (opened["id"], opened["author"], opened["files"]) == (id, "Test", ["src/bill.py"])
    assert opened["message"] == "Fix the deadlock\n\nLock rows in order."
    assert "Lock rows in order." in cli("show", id).out
    assert cli("show", "commit:0000000").failed_with("No archived session or commit")
    assert cli("edit", id, "--title", "Locks").failed_with("not found")
