"""Whatever changes a memory, nothing that was said is lost, and all that derives from it follows."""

import json

import pytest

from memwell.errors import InvalidInput, VersionConflict
from memwell.operations.tools.consolidate import nightly
from memwell.records import EVERYTHING

LOOP = "for f in files:\n    load(f)\n    commit()"
GUIDE = (
    "# Deploys\n\nDeploys go out on Tuesdays after the smoke tests.\n\n"
    "# Backups\n\nBackups are kept for thirty days in the cold bucket.\n\n"
    "# Support\n\nSupport answers within a day."
)
BEFORE = {
    "content": "The pool holds 20 connections",
    "title": "Pool",
    "tags": ["db"],
    "metadata": {"ticket": 7},
    "expires_at": "2027-01-01T00:00:00.000Z",
    "files": ["db/pool.py"],
    "trigger": "psql*",
    "hold": True,
    "importance_score": 0.9,
    "volatility": "stable",
    "verification_tier": "asserted",
    "verification_detail": "Ana said so",
}
AFTER = {
    "content": "The pool holds 50 connections",
    "title": "Pool size",
    "tags": ["ops"],
    "metadata": {"ticket": 8},
    "expires_at": "2028-01-01T00:00:00.000Z",
    "files": ["db/settings.py"],
    "trigger": "pgbench*",
    "hold": False,
    "importance_score": 0.2,
    "volatility": "volatile",
    "verification_tier": "tool_verified",
    "verification_detail": "Measured",
}


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (LOOP, LOOP.replace("    commit", "commit")),
        ("build:\n    cc main.c", "build:\n\tcc main.c"),
        ("cd build make install", "cd build\nmake install"),
        ("Split the line with cut -d ' '", "Split the line with cut -d '  '"),
    ],
)
def test_a_correction_of_white_space_is_another_text(memory, remember, listed, wrong, right):
    old = remember(wrong)
    result = memory.store(right, supersedes=[old])
    assert (result["memory"]["content"], result["superseded"]) == (right, [old])
    assert listed() == [result["memory"]["id"]]


def test_line_endings_make_no_other_text(remember):
    assert remember(LOOP) == remember(LOOP.replace("\n", "\r\n") + "\r\n")


def test_a_rule_stored_with_a_second_trigger_has_both(memory, remember):
    first = remember("Ask before publishing", trigger="git push*", hold=True)
    second = remember("Ask before publishing", trigger="npm publish*", hold=True)
    assert {item["id"]: item["trigger"] for item in memory.list()["items"]} == {
        first: "git push*",
        second: "npm publish*",
    }
    assert remember("Ask before publishing", trigger="npm publish*") == second


def test_a_repeat_keeps_what_it_is_given_and_says_what_changed(memory, remember):
    id = remember("Pool size is 20", metadata={"a": 1}, source="chat", author="Ana")
    result = memory.store(
        "Pool size is 20", metadata={"b": 2}, source="wiki", author="Ben", access_level="public", importance_score=0.9
    )
    assert result["memory"]["id"] == id
    assert result["changed"]["source"] == {"from": "chat", "to": "wiki"}
    assert result["changed"]["metadata"] == {"from": {"a": 1}, "to": {"a": 1, "b": 2}}
    assert result["changed"]["importance_score"]["to"] == 0.9
    assert [warning.split(".")[0] for warning in result["warnings"]] == [
        '`access_level` stays "internal"',
        '`author` stays "Ana"',
    ]
    assert memory.versions(id)["history"][0]["source"] == "chat"


@pytest.mark.parametrize("field", BEFORE)
def test_versions_diffs_and_restores_cover_every_field(memory, remember, field):
    id = remember(**BEFORE)
    memory.update(id, **{field: AFTER[field]})
    (version,) = memory.versions(id)["history"]
    assert {name: version[name] for name in BEFORE} == BEFORE | {"metadata": '{"ticket":7}'}
    assert field in version["changed_fields"]
    if field != "content":
        diff = memory.call("memory_version_diff", id=id, **{"from": 1})
        assert diff["fields"] == {field: {"from": BEFORE[field], "to": AFTER[field]}}
    restored = memory.call("memory_version_restore", id=id, version=1)["memory"]
    assert {name: restored[name] for name in BEFORE} == BEFORE


def test_the_author_stays_and_each_version_names_its_editor(memory, remember):
    id = remember("Pool size is 20", author="Ana")
    memory.update(id, content="Pool size is 50", changed_by="Ben")
    assert memory.call("memory_version_restore", id=id, version=1)["memory"]["author"] == "Ana"
    assert [version["changed_by"] for version in memory.versions(id)["history"]] == ["restore-v1", "Ben"]


def test_restoring_a_version_shows_the_memory_to_nobody_new(memory, remember):
    id = remember("Pool size is 20")
    remember("Pool size is 20", access_level="restricted")
    result = memory.call("memory_version_restore", id=id, version=1)
    assert result["memory"]["access_level"] == "restricted"
    assert "access_level" in result["warnings"][0]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory_update", {"title": "Mine"}),
        ("memory_version_restore", {"version": 1}),
        ("memory_forget", {}),
        ("memory_forget", {"hard": True}),
        ("memory_restore", {}),
        ("memory_revalidate", {"action": "confirm"}),
    ],
)
def test_a_write_against_a_stale_version_is_refused_and_shows_what_changed(memory, remember, read, tool, arguments):
    id = remember("Pool size is 20")
    memory.update(id, content="Pool size is 50", changed_by="Ben")
    memory.update(id, tags=["db"])
    with pytest.raises(VersionConflict, match=r"Ben has edited.*`content`.*is 20.*is 50.*`tags`") as refused:
        memory.call(tool, id=id, expected_version=1, **arguments)
    assert refused.value.changes["tags"] == {"from": [], "to": ["db"]}
    assert (read(id)["version"], read(id)["valid_to"]) == (3, None)


@pytest.mark.parametrize("route", ["update", "import", "restore"])
def test_core_memory_follows_an_edited_lesson(memory, remember, route):
    id = remember("Never deploy on Fridays", document_type="lesson", importance_score=0.9)
    memory.update(id, content="Always deploy on Fridays")
    memory._runtime.run(nightly, {})
    assert "Always deploy" in memory.call("core_memory_get")["content"]
    if route == "update":
        memory.update(id, content="Never deploy on Fridays")
    elif route == "import":
        memory.call("memory_import", data=[{"id": id, "content": "Never deploy on Fridays"}], overwrite=True)
    else:
        memory.call("memory_version_restore", id=id, version=1)
    core = memory.call("core_memory_get")["content"]
    assert "Never deploy" in core
    assert "Always deploy" not in core


def test_a_title_that_was_cut_from_the_text_follows_it(memory, read):
    id = memory.call("memory_lesson", fields={"what": "Always deploy on Fridays"}, importance_score=0.9)["memory_id"]
    memory._runtime.run(nightly, {})
    memory.update(id, content=read(id)["content"].replace("Always", "Never"))
    assert read(id)["title"] == "lesson: Never deploy on Fridays"
    assert "Always" not in memory.call("core_memory_get")["content"]


def test_a_trigger_that_nothing_takes_over_is_named(memory, remember):
    old = remember("Ask before pushing", trigger="git push*")
    new = remember("Ask before any release", trigger="npm publish*")
    assert "`git push*`" in memory.update(new, supersedes=[old])["warnings"][0]


@pytest.fixture
def guide(memory):
    return memory.ingest(GUIDE, content_type="markdown", chunk_size=100, chunk_overlap=20)


def test_a_correction_of_a_chunk_reaches_its_document(memory, read, guide):
    chunk = read(guide["chunk_ids"][1])
    result = memory.update(chunk["id"], content=chunk["content"].replace("thirty", "ninety"))
    assert (result["memory"]["id"], result["memory"]["content"]) == (
        guide["parent_id"],
        GUIDE.replace("thirty", "ninety"),
    )
    memory.update(guide["parent_id"], content=result["memory"]["content"] + " Or two.")
    assert "ninety" in memory.search("backups", search_mode="keyword")["results"][0]["snippet"]
    with pytest.raises(InvalidInput, match=f"edit the document {guide['parent_id']}"):
        memory.update(chunk["id"], content=chunk["content"].replace("cold", "warm"))


def test_a_chunk_is_not_erased_alone(memory, read, guide):
    with pytest.raises(InvalidInput, match="Erase the document"):
        memory.delete(guide["chunk_ids"][1])
    assert read(guide["chunk_ids"][1])["valid_to"] is None


def test_what_was_done_to_a_chunk_outlasts_an_edit_elsewhere_in_its_document(memory, found, guide):
    memory.update(guide["chunk_ids"][0], tags=["release"])
    memory.forget(guide["chunk_ids"][1])
    memory.update(guide["parent_id"], content=GUIDE + " Or two.")
    assert len(found("deploys", tags=["release"])) == 1
    assert found("backups", search_mode="keyword") == []


def test_appending_keeps_every_state_in_little_space_and_history_comes_in_pages(memory):
    notes = [f"Step {number}: {'checked the queue, ' * 150}" for number in range(20)]
    for text in notes:
        id = memory.call("memory_session_note", session_id="s", text=text)["memory_id"]
    texts, page = [], {"next_offset": 0}
    while "next_offset" in page:
        page = memory.call("memory_history", id=id, offset=page["next_offset"])
        assert len(json.dumps(page)) < 250_000
        texts += [version["content"] for version in page["versions"]]
    assert texts == ["\n\n".join(notes[:count]) for count in range(19, 0, -1)]
    with memory._runtime.store().database.read(EVERYTHING) as tx:
        assert tx.value("SELECT sum(length(content) + length(fields)) FROM versions") < 1_000


def test_appending_to_a_document_keeps_its_other_chunks(memory, guide):
    memory.update(guide["parent_id"], content=GUIDE + " Or two.")
    ids = [chunk["id"] for chunk in memory.get(guide["parent_id"], include_chunks=True)["chunks"]]
    assert ids[:-1] == guide["chunk_ids"][:-1]
    assert ids[-1] != guide["chunk_ids"][-1]


def test_rewriting_a_chunk_never_cuts_into_the_one_before(memory, guide):
    with pytest.raises(InvalidInput, match="edit the document"):
        memory.update(guide["chunk_ids"][1], content="Totally new")


def test_a_title_follows_if_it_is_the_text_and_is_pointed_out_if_it_is_outdated(memory, remember):
    rule = remember("Always deploy on Fridays.", title="Always deploy on Fridays")
    assert memory.update(rule, content="Never deploy on Fridays")["memory"]["title"] == "Never deploy on Fridays"
    queue = remember("Jobs go through Kafka.", title="Queue is Kafka")
    assert "«Kafka»" in memory.update(queue, content="Jobs go through RabbitMQ.")["warnings"][0]


def test_a_long_diff_comes_in_pages(memory, remember):
    id = remember("a\nb\nc")
    memory.update(id, content="a\nb\nd")
    first = memory.call("memory_version_diff", id=id, limit=3, **{"from": 1})
    rest = memory.call("memory_version_diff", id=id, offset=first["next_offset"], **{"from": 1})
    assert [line["line"] for line in first["diff"] + rest["diff"]] == ["a", "b", "c", "d"]
