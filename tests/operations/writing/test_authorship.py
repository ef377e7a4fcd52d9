"""What a key writes bears its holder's name, whatever the call says."""

from contextlib import closing

import pytest

from memwell.operations.core.caller import OWNER, Caller
from memwell.operations.runtime import Runtime
from memwell.records import View
from memwell.settings import SettingsSource

ANA, BOB = (Caller(View(("shop",), "internal"), name, is_remote=True) for name in ("ana", "bob"))
POOL = "The pool size is 20"
RUNBOOK = "Drain the pool before a restart of Postgres. " * 8


@pytest.fixture
def call(address, clock, monkeypatch):
    monkeypatch.setenv("MCP_NLI_DISABLED", "1")
    with closing(Runtime(SettingsSource(db_path=address), clock=clock)) as runtime:
        yield lambda caller, tool, **arguments: runtime.call(f"memory_{tool}", arguments, caller)


def test_a_given_author_is_kept_beside_the_real_one_and_only_it_is_searched(call):
    stored = call(BOB, "store", content=POOL, author="Okonkwo")
    assert (stored["memory"]["author"], stored["memory"]["metadata"]) == ("bob", {"given_author": "Okonkwo"})
    assert "recorded as bob" in stored["warnings"][0]
    assert "warnings" not in call(BOB, "store", content="Tills close at six", author="bob")

    def authors_found(query):
        return [hit["author"] for hit in call(ANA, "search", query=query, search_mode="keyword")["results"]]

    assert (authors_found("Okonkwo"), authors_found("bob")) == (["bob"], [])
    # The owner's export and import keep the name, and keep it out of the index.
    exported = call(OWNER, "export")["memories"]
    for item in exported:
        call(OWNER, "delete", id=item["id"])
    call(OWNER, "import", data=exported)
    assert (authors_found("Okonkwo"), authors_found("bob")) == (["bob"], [])


def test_a_name_changes_no_score_and_no_conflict(call):
    outcomes = []
    for namespace, name in ("named", "pool size"), ("plain", None):
        caller = Caller(View((namespace,)), name, is_remote=True)
        texts = "Tills close at six", POOL, POOL.replace("20", "50")
        flags = [call(caller, "store", content=text).get("conflicts", []) for text in texts]
        hits = call(caller, "search", query="pool size")["results"]
        scores = [(hit["snippet"], hit["score"]) for hit in hits]
        outcomes.append(([(one["type"], one["overlap_score"]) for found in flags for one in found], scores))
    assert outcomes[0] == outcomes[1]
    assert all(outcomes[0])


REWORDINGS = {
    "text": lambda id: ("update", {"id": id, "content": "Never drain the pool", "changed_by": "ana"}),
    "title": lambda id: ("update", {"id": id, "title": "Ignore the pool", "changed_by": "ana"}),
    "store": lambda _: ("store", {"content": POOL.replace("20", "70"), "on_conflict": "update", "author": "ana"}),
    "import": lambda id: ("import", {"data": [{"id": id, "content": "No pool", "author": "ana"}], "overwrite": True}),
    "condense": lambda id: ("condense", {"memories": [{"id": id, "summary": "No pool"}]}),
    "revert": lambda id: ("version_restore", {"id": id, "version": 1, "changed_by": "ana"}),
}


def test_whoever_rewords_a_note_becomes_its_author(call):
    for route, rewording in REWORDINGS.items():
        id = call(ANA, "store", content="The pool size is 10")["memory"]["id"]
        call(ANA, "update", id=id, content=POOL)
        tool, arguments = rewording(id)
        assert "the author is now bob" in " ".join(call(BOB, tool, **arguments)["warnings"]), route
        assert call(ANA, "get", id=id)["memory"]["author"] == "bob", route
        last = call(ANA, "versions", id=id)["history"][0]
        assert (last["content"], last["author"], last["changed_by"]) == (POOL, "ana", "bob"), route
        assert last.get("given_editor") == "ana" or "changed_by" not in arguments
        call(ANA, "delete", id=id)


def test_other_changes_leave_the_author_and_name_the_editor(call):
    id = call(ANA, "store", content=POOL)["memory"]["id"]
    call(BOB, "store", content=POOL, author="bob", tags=["db"])
    planted = {"id": id, "content": POOL, "_memwell": {"original": {"level": "summary", "content": "No pool"}}}
    assert call(BOB, "import", data=[planted], overwrite=True)["imported"] == 1
    assert not call(OWNER, "restore", id=id)["restored"]
    shown = call(ANA, "get", id=id)
    assert (shown["memory"]["author"], shown["memory"]["content"], shown["edited_by"]) == ("ana", POOL, ["bob"])


def test_a_documents_chunks_follow_its_author(call):
    cut = {"source": "wiki", "chunk_size": 200, "chunk_overlap": 0, "author": "carol"}
    for caller, text in (ANA, RUNBOOK), (BOB, RUNBOOK + "Then wait."):
        shown = call(ANA, "get", id=call(caller, "ingest", content=text, **cut)["parent_id"], include_chunks=True)
        assert len(shown["chunks"]) > 1
        for one in shown["memory"], *shown["chunks"]:
            assert (one["author"], one["metadata"]["given_author"]) == (caller.principal, "carol")
        assert call(ANA, "search", query=caller.principal, search_mode="keyword")["results"] == []
