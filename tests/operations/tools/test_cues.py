import pytest

from memwell import Memwell
from memwell.errors import InvalidInput
from tests.support.agent import repository

MAIL = "Outside production, Mailpit catches everything that is sent."
CUES = ["signup confirmation never arrived", "empty inbox on staging"]
SECRET = "DEPLOY_TOKEN=q8Zr4Lm2Xv9Tb7Kd"
# Each note, and a question that it answers.
NOTES = {
    "Releases are rolled back with `helm rollback`.": "how do I roll back a bad release",
    "The integration tests need Docker to be running.": "why do the integration tests fail",
    "Database migrations run before the deploy.": "add a migration to the database",
    "The build caches its dependencies in .turbo.": "the build is slow",
    "API errors are returned as problem+json.": "change the error format of the API",
    "Commit messages start with the ticket number.": "write a commit message",
    "The staging signup form is limited to ten requests a minute.": "signup gives 429 on staging",
}


def numbered(count, start=0):
    return [f"situation {number}" for number in range(start, start + count)]


@pytest.fixture
def cues_of(read):
    return lambda id: read(id).get("recall_when", [])


@pytest.fixture
def others(load):
    load([{"content": text} for text in NOTES])


@pytest.mark.parametrize(
    ("mode", "query"),
    [("keyword", "empty inbox"), ("vector", "my mailbox has no welcome message"), ("hybrid", CUES[0])],
)
def test_a_note_is_found_by_its_cues_and_shown_without_them(memory, others, remember, mode, query):
    id = remember(MAIL, recall_when=CUES)
    first = memory.search(query, search_mode=mode)["results"][0]
    assert (first["id"], first["snippet"]) == (id, MAIL)


def test_a_long_note_still_shows_the_passage_that_was_asked_for(memory, remember):
    remember("The warehouse opens at six. " * 40 + "Forklifts are charged at dock nine.", recall_when=CUES)
    assert "dock nine" in memory.search("where are forklifts charged")["results"][0]["snippet"]
    assert "no_good_match" not in memory.search(CUES[0])


def test_cues_are_replaced_cleared_and_restored_as_versions(memory, remember, found, cues_of):
    id = remember(MAIL, recall_when=[" empty\ninbox ", "", "Empty Inbox"])
    assert cues_of(id) == ["empty inbox"]
    memory.update(id, recall_when="missing newsletter")
    assert (found("inbox", search_mode="keyword"), found("newsletter", search_mode="keyword")) == ([], [id])
    memory.update(id, title="Mail")
    assert cues_of(id) == ["missing newsletter"]
    memory.update(id, recall_when=[])
    assert cues_of(id) == found("newsletter", search_mode="keyword") == []
    diff = memory.call("memory_version_diff", id=id, **{"from": 1})
    assert diff["fields"]["recall_when"] == {"from": ["empty inbox"], "to": []}
    assert memory.versions(id)["history"][-1]["recall_when"] == ["empty inbox"]
    memory.call("memory_version_restore", id=id, version=1)
    assert found("inbox", search_mode="keyword") == [id]


def test_new_cues_make_a_note_no_younger(memory, remember, clock):
    id = remember(MAIL)
    clock.advance(days=100)
    memory.update(id, recall_when=CUES)
    assert memory.search(CUES[0])["results"][0]["freshness_warning"].startswith("100 days old")


def test_new_cues_do_not_vouch_for_code_that_has_changed(address, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repository(home / "shop")))
    (home / "shop" / "mail.py").write_text("PORT = 1\n")
    with Memwell(address) as memory:
        id = memory.store(MAIL, files=["mail.py"])["memory"]["id"]
        (home / "shop" / "mail.py").write_text("PORT = 2025\n")
        memory.update(id, recall_when=CUES)
        assert memory.get(id)["code_status"] == "changed"


def test_a_repeat_gives_the_note_its_cues(memory, remember, cues_of):
    id = remember(MAIL, recall_when=CUES[:1])
    again = memory.store(MAIL, recall_when=CUES[1:])
    assert (again["stored"], again["memory"]["id"], again["changed"]["recall_when"]["to"]) == (False, id, CUES)
    assert "changed" not in memory.store(MAIL)
    assert "at most 20 cues" in memory.store(MAIL, recall_when=numbered(19))["warnings"][0]
    assert cues_of(id) == CUES[1:] + numbered(19)


def test_notes_are_compared_without_their_cues(memory, remember):
    def compared(namespace, cues):
        place = {"namespace": namespace, "scope": "project"}
        old = remember("The pool size is 20.", recall_when=cues, **place)
        remember("Otters hold hands.", recall_when=cues and ["pool size is 50"], **place)
        new = memory.store("The pool size is 50.", recall_when=cues and ["too many connections"], **place)
        return (
            [(like["snippet"], like["may_conflict"]) for like in new["similar"]],
            [conflict["overlap_score"] for conflict in new["conflicts"]],
            [(hit["memory"]["content"], hit["score"]) for hit in memory.related(old)["related"]],
        )

    assert compared("cued", CUES) == compared("plain", [])


def test_the_vector_tools_give_the_same_similarity_with_cues(memory, remember):
    def similarity():
        return memory.call("search_memories", query=CUES[0])["results"][0]["similarity"]

    id = remember(MAIL)
    before = similarity()
    memory.update(id, recall_when=CUES)
    assert similarity() == before


def test_a_successor_takes_over_cues_unless_it_has_its_own_or_more_readers(remember, found, cues_of):
    heir = remember("Outside production, MailHog catches it all.", supersedes=[remember(MAIL, recall_when=CUES)])
    assert (cues_of(heir), found("inbox", search_mode="keyword")) == (CUES, [heir])
    own = remember("Mail is dropped.", supersedes=[heir], recall_when=["no mail"], access_level="confidential")
    assert cues_of(own) == ["no mail"]
    assert cues_of(remember("Mail is logged.", supersedes=[own], access_level="public")) == []


@pytest.mark.parametrize(("more", "expected"), [(["a third"], [[*CUES, "a third"]]), (numbered(19), None)])
def test_upkeep_merges_duplicates_only_if_it_can_keep_the_cues_of_both(memory, load, more, expected):
    load([{"id": "a", "content": MAIL, "recall_when": CUES}, {"id": "b", "content": MAIL, "recall_when": more}])
    memory.call("memory_consolidate")
    assert sorted(item["recall_when"] for item in memory.list()["items"]) == (expected or [CUES, more])


def test_lessons_and_documents_take_cues_and_an_export_brings_all_back(memory, load, found, cues_of):
    lesson = memory.call("memory_lesson", fields={"what": MAIL}, recall_when=CUES)["memory_id"]
    text = "".join(f"Step {number} of the runbook drains queue {number}. " for number in range(40))
    document = memory.ingest(text, recall_when=["pager went off"])
    exported = memory.call("memory_export")["memories"]
    for id in (lesson, document["parent_id"]):
        memory.delete(id=id)
    load(exported)
    assert cues_of(lesson) == CUES
    assert found("pager", search_mode="keyword") == document["chunk_ids"][:1]
    memory.update(document["parent_id"], content=f"Read this first.\n\n{text}", recall_when=["outage"])
    assert (found("pager", search_mode="keyword"), len(found("outage", search_mode="keyword"))) == ([], 1)


def test_secrets_in_cues_are_scrubbed_or_refused(memory, address, remember, cues_of, monkeypatch):
    id = remember(MAIL, recall_when=[SECRET])
    assert "[REDACTED" in cues_of(id)[0]
    assert "q8Zr4" not in str(memory.update(id, recall_when=[f"when {SECRET} fails"]))
    monkeypatch.setenv("MCP_REDACT_MODE", "block")
    with Memwell(address) as blocking:
        with pytest.raises(InvalidInput, match="secrets"):
            blocking.update(id, recall_when=[SECRET])
        with pytest.raises(InvalidInput, match="secrets"):
            blocking.store("Another note", recall_when=[SECRET])


def test_a_signature_outlasts_new_cues(memory, address, monkeypatch):
    monkeypatch.setenv("MCP_SIGN_MEMORIES", "1")
    with Memwell(address) as signing:
        id = signing.store(MAIL)["memory"]["id"]
    memory.update(id, recall_when=CUES)
    assert memory.call("memory_verify", id=id)["summary"]["verified"] == 1


def test_erasing_leaves_no_cue_on_the_disk(memory, remember, on_disk, db_path):
    id = remember(MAIL, recall_when=["zanzibar"])
    memory.update(id, recall_when=["timbuktu"])
    assert b"zanzibar" in on_disk()
    memory.delete(id=id)
    assert not any(word in on_disk() for word in (b"zanzibar", b"timbuktu"))


@pytest.mark.parametrize(("cues", "limit"), [(numbered(21), "at most 20 cues"), (["a" * 301], "at most 300 char")])
def test_too_many_or_too_long_cues_are_refused(memory, remember, cues, limit):
    id = remember(MAIL, recall_when=[*numbered(19), "a" * 300])
    with pytest.raises(InvalidInput, match=limit):
        memory.update(id, recall_when=cues)
    with pytest.raises(InvalidInput, match=limit):
        remember("Another note", recall_when=cues)
    assert limit in str(memory.call("memory_import", data=[{"content": "Imported", "recall_when": cues}]))
    assert memory.list()["total"] == 1


EVERYDAY = (
    "fix the bug, run the tests, write code, commit and push, add a feature, there is an error, deploy, "
    "update the docs, refactor this, review the code, why does it fail, make a release, create a file, "
    "change the config, how does this work, the build is broken, query the database, call the API, "
    "install a package, check staging"
)
COMMON_WORDS = EVERYDAY.replace(",", "").split()


@pytest.mark.parametrize(
    "cues",
    [EVERYDAY.split(","), [" ".join(COMMON_WORDS[start:] + COMMON_WORDS[:start])[:300] for start in range(20)]],
    ids=["everyday subjects", "common words"],
)
def test_a_note_stuffed_with_cues_leads_no_search(memory, others, remember, cues):
    remember("The office plant is watered on Mondays.", recall_when=cues)
    assert [memory.search(question)["results"][0]["snippet"] for question in NOTES.values()] == list(NOTES)


def test_rounds_of_adding_cues_offer_each_note_once_and_the_most_used_first(memory, load, read):
    load([{"id": f"n{number}", "content": text, "access_count": number} for number, text in enumerate(NOTES)])
    memory.update("n0", recall_when=CUES)
    memory.update("n1", title="Tests", recall_when=[])
    memory.forget("n2")
    memory.call("memory_session_state", action="save", summary="Halfway")
    rounds = []
    for cues in (CUES, [], CUES):
        page = memory.call("memory_insights", without_cues=True, limit=3)["insights"]
        rounds.append([one["memory_id"] for one in page])
        for one in page:
            assert one["evidence"] == memory.update(one["memory_id"], recall_when=cues)["memory"]["content"]
    assert rounds == [["n6", "n5", "n4"], ["n3", "n1"], []]
