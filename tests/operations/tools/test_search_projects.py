"""What leads a search: this project's notes, those tied to a path, and more than one document."""

from contextlib import ExitStack

import pytest

from memwell import Memwell
from memwell.records import EVERYTHING
from memwell.storage import conflicts, memories
from memwell.storage.opening import open_database

INSTALLING = "how do we install packages in this project"


@pytest.fixture
def project(address, clock, home, monkeypatch):
    """Opens the store from a repository of that name."""
    with ExitStack() as stack:

        def open_in(name):
            (home / name / ".git").mkdir(parents=True, exist_ok=True)
            (home / name / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
            monkeypatch.chdir(home / name)
            opened = stack.enter_context(Memwell(address, clock=clock))
            monkeypatch.chdir(home)
            return opened

        yield open_in


def add(memory, content, **fields):
    return memory.store(content, **fields)["memory"]["id"]


def ids(memory, query, **options):
    return [hit["id"] for hit in memory.search(query, **options)["results"]]


@pytest.mark.parametrize("detail", ["summary", "full", "ids_only"])
def test_this_project_leads_and_another_is_labelled(project, memory, detail):
    add(project("api"), "We install packages with pip.")
    shop = project("shop")
    add(shop, "Shop uses pnpm and Node 22.")
    hits = shop.search(INSTALLING, detail_level=detail)["results"]
    assert [hit.get("namespace") for hit in hits] == [None, "api"]
    assert hits[0]["score"] > hits[1]["score"]
    for unchanged in shop.search(INSTALLING, namespace="api"), memory.search(INSTALLING):
        assert "pip" in unchanged["results"][0]["snippet"]
        assert "namespace" not in unchanged["results"][0]


def test_a_global_note_leads_too(project):
    add(project("api"), "Commit messages are written in the past tense.")
    shop = project("shop")
    everywhere = add(shop, "Write commit subjects in the imperative.", scope="global")
    assert ids(shop, "which tense are commit messages written in")[0] == everywhere


def test_notes_that_do_not_answer_stay_below_another_projects_answer(project):
    answer = add(project("api"), "The VPN certificate is renewed with `vpnctl renew` every March.")
    shop = project("shop")
    for note in "Shop uses pnpm and Node 22.", "Prices are kept in cents.", "The staging server runs on Debian.":
        add(shop, note)
    assert ids(shop, "how is the VPN certificate renewed")[0] == answer


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_this_projects_note_is_found_behind_a_crowd_of_closer_ones(project, load, mode):
    load([{"content": f"We install packages with pip {n}.", "namespace": "api"} for n in range(320)])
    shop = project("shop")
    own = add(shop, "In the shop, pnpm is what we use to install packages, since the lock file is its own.")
    assert ids(shop, "install packages", search_mode=mode)[0] == own


@pytest.fixture
def tied(project, home):
    shop = project("shop")
    (home / "shop/src/app").mkdir(parents=True)
    (home / "shop/src/app/_content.py").touch()
    add(shop, "The app shows content from the src folder of the CMS.")
    return shop, add(shop, "Streams can be read only once.", files=["src/app/_content.py"])


@pytest.mark.parametrize(
    "query",
    [
        "src/app/_content.py",
        "./src/app/_content.py:12",
        "src\\app\\_content.py",
        "C:\\work\\shop\\src\\app\\_content.py",
        "{home}/shop/src/app/_content.py",
        'File "/build/src/app/_content.py", line 3',
        "_content.py",
        "src/app/",
        "what should I know about `src/app/_content.py`?",
    ],
)
def test_a_path_in_the_query_finds_the_notes_tied_to_it(tied, home, query):
    shop, note = tied
    found = shop.search(query.format(home=home))
    assert found["results"][0]["id"] == note
    assert found["results"][0]["confidence_level"] != "low"
    assert "no_good_match" not in found


def test_a_glob_covers_a_path_but_not_a_name_that_looks_like_one(project):
    shop = project("shop")
    add(shop, "Prices are kept in cents.", files=["*.js"])
    assert "no_good_match" not in shop.search("web/cart.js", search_mode="keyword")
    assert shop.search("Node.js")["no_good_match"]


@pytest.mark.parametrize("file", ["api/pay.py", "api\\pay.py", "{home}/shop/api/pay.py", "D:\\shop\\api\\pay.py"])
def test_files_at_hand_favour_their_notes_but_make_no_good_match(project, home, file):
    shop = project("shop")
    mail = add(shop, "A failed request is retried three times.", files=["api/mail.py"])
    pay = add(shop, "A failed charge request is never retried.", files=["api/pay.py"])
    add(shop, "Prices are kept in cents.", files=["api/pay.py"])
    files = [file.format(home=home)]
    assert ids(shop, "is a failed request retried")[:2] == [mail, pay]
    assert ids(shop, "is a failed request retried", files=files)[:2] == [pay, mail]
    assert shop.search("a recipe for lentil soup", files=files)["no_good_match"]
    assert ids(shop, "lentil soup", files=files, search_mode="keyword") == []


def test_only_a_good_match_counts_as_use(memory, remember):
    remember("Invoices are sent to customers every Friday.")
    (before,) = memory.list()["items"]
    for _ in range(10):
        assert memory.search("a recipe for lentil soup")["no_good_match"]
    assert memory.list()["items"] == [before]
    memory.call("search_memories", query="a recipe for lentil soup")
    assert memory.list()["items"][0]["importance_score"] == before["importance_score"]
    memory.search("when are invoices sent?")
    assert memory.list()["items"][0]["importance_score"] > before["importance_score"]


def test_a_false_conflict_lifts_no_note_that_does_not_answer(memory, remember, db_path, clock):
    redirects = remember("The maximum number of redirects is 20 (httpx/_config.py).")
    clock.advance(days=1)
    urls = remember("URLs longer than 65536 characters raise InvalidURL (httpx/_urlparse.py).")
    database = open_database(db_path, lambda: 0)
    with database.write(EVERYTHING) as tx:
        conflicts.save(tx, memories.with_id(tx, redirects), memories.with_id(tx, urls), "contradicted", "")
    database.close()
    assert ids(memory, "maximum number of redirects") == [redirects, urls]


@pytest.mark.parametrize("paragraphs", [6, 150])
def test_one_document_does_not_crowd_out_a_note(memory, remember, paragraphs):
    steps = (f"Step {n} of the release process is to check the release notes of part {n}." for n in range(paragraphs))
    text = "# Release process\n\n" + "\n\n".join(steps)
    memory.call("memory_ingest", content=text, title="Handbook", content_type="markdown", chunk_size=120)
    note = remember("Never release on a Friday, because nobody is on call.")
    memory.embed_waiting()
    assert note in ids(memory, "release process")[:3]
