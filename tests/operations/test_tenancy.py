import json
import re
from contextlib import closing
from pathlib import Path

import pytest

from memwell.errors import InvalidInput, NotFound, NotPermitted
from memwell.operations.admin import api_keys
from memwell.operations.core.caller import OWNER, Caller
from memwell.operations.runtime import Runtime
from memwell.records import View
from memwell.settings import SettingsSource
from tests.support.server import Server

TEXT = "The database pool size is 20"
SHOP = Caller(View(("shop",), "internal"), is_remote=True)
BOTH = Caller(View(("shop", "blog"), "internal"), is_remote=True)


@pytest.fixture
def call(address, clock):
    """Calls a tool in a process that is pinned to `shop`."""
    with closing(Runtime(SettingsSource(db_path=address, flags={"MCP_API_NAMESPACE": "shop"}), clock=clock)) as runtime:
        yield lambda caller, tool, **arguments: runtime.call(tool, arguments, caller)


def test_the_pin_replaces_any_namespace_and_sees_every_level(call, remember):
    others = [remember(TEXT, namespace="blog"), remember(TEXT)]
    own = call(OWNER, "memory_store", content=TEXT, namespace="blog", access_level="restricted")["memory"]
    assert own["namespace"] == "shop"
    for arguments in {}, {"namespace": "blog"}:
        assert [item["id"] for item in call(OWNER, "memory_list", **arguments)["items"]] == [own["id"]]
    found = call(OWNER, "memory_query_structured", filter={"namespace": "blog"}, fields=["id"])
    assert found["items"] == [{"id": own["id"]}]
    for id in others:
        with pytest.raises(NotFound):
            call(OWNER, "memory_get", id=id)
    assert call(OWNER, "memory_delete", filter={})["deleted"] == 0
    with pytest.raises(NotPermitted):
        call(OWNER, "memory_delete", filter={"namespace": "elsewhere"})


def test_the_pin_holds_over_stdio(memory, remember, db_path):
    other = remember(TEXT, namespace="blog")
    with Server(db_path, MCP_API_NAMESPACE="shop") as server:
        own = server.store(TEXT, namespace="blog")
        assert server.find("pool size", namespace="blog") == [own]
        assert "Memory not found" in server.refusal("memory_get", id=other)


def test_a_key_overrides_the_pin_and_defaults_to_its_first_namespace(call):
    first = call(BOTH, "memory_store", content=TEXT)["memory"]
    second = call(BOTH, "memory_store", content=TEXT, namespace="blog")["memory"]
    assert (first["namespace"], second["namespace"]) == ("shop", "blog")
    assert [item["id"] for item in call(BOTH, "memory_list")["items"]] == [first["id"]]
    assert call(BOTH, "memory_get", id=second["id"])["memory"]["namespace"] == "blog"
    with pytest.raises(NotPermitted, match="above this key's"):
        call(BOTH, "memory_store", content="A secret", access_level="confidential")


def test_a_key_of_two_namespaces_carries_no_name_from_one_into_the_other(call):
    plan = call(BOTH, "memory_store", content="A plan", namespace="blog")["memory"]["id"]
    entities = [{"name": "Takeover Bid", "type": "project", "aliases": ["Lantern"]}]
    call(BOTH, "memory_extract_entities", memory_id=plan, entities=entities)
    note = call(BOTH, "memory_store", content="The lantern by the door is broken")["memory"]["id"]
    call(BOTH, "memory_extract_entities", memory_id=note, entities=[{"name": "Lantern", "type": "tool"}])
    assert "takeover" not in json.dumps(call(SHOP, "memory_graph")).lower()


def test_an_import_moves_in_and_replaces_the_ids_that_it_cannot_see(call, memory, remember, read):
    hidden, own = remember(TEXT, namespace="blog"), remember("Deploys are on Tuesday", namespace="shop")
    data = [{"id": id, "content": f"Imported as {id}", "namespace": "blog"} for id in (hidden, "unknown", own)]
    first = call(SHOP, "memory_import", data=data, overwrite=True)
    assert (first["imported"], first["remapped"]) == (3, 2)
    assert (read(hidden)["content"], read(own)["content"]) == (TEXT, f"Imported as {own}")
    assert call(SHOP, "memory_import", data=data)["skipped"] == 3
    assert (memory.list(namespace="shop")["total"], memory.list(namespace="blog")["total"]) == (3, 1)
    assert call(SHOP, "memory_import", data=[{"content": "A secret", "access_level": "restricted"}])["errors"] == 1


@pytest.mark.parametrize("caller", [SHOP, Caller(is_remote=True)], ids=["key", "shared token"])
def test_a_remote_caller_cannot_have_a_file_read(call, home, caller):
    (home / "notes.md").write_text(TEXT)
    for name in "notes.md", "missing.md":
        with pytest.raises(InvalidInput, match="does not read its own files"):
            call(caller, "memory_ingest", path=str(home / name))


def test_the_recipe_for_an_organisation(address, clock):
    page = (Path(__file__).parents[2] / "docs" / "tenancy.md").read_text(encoding="utf-8")
    page = page.partition("## One memory for an organisation")[2]
    commands = re.findall(r"keys create --principal (\S+) --namespaces (\S+) --max-access-level (\S+)", page)
    steps = re.findall(r"`([\w-]+)` calls `(\w+)`[^`]*```json\n(.*?)```", page, re.DOTALL)
    assert len(steps) == page.count("```json")
    with closing(Runtime(SettingsSource(db_path=address), clock=clock)) as runtime:
        database, callers, answers, last = runtime.store().database, {}, [], ""
        for principal, namespaces, level in commands:
            key, _ = api_keys.look_up(
                database, api_keys.create_key(database, principal, namespaces.split(","), level)[1]
            )
            callers[principal] = Caller(View(key.namespaces, key.max_access_level), principal, is_remote=True)
        for principal, tool, arguments in steps:
            answer = runtime.call(tool, json.loads(arguments.replace("<id>", last)), callers[principal])
            assert "warnings" not in answer
            last = answer["memory"]["id"] if tool == "memory_store" else last
            answers.append(json.dumps(answer))
        asked = json.loads(steps[-1][2])
        by_lead, by_contractor = (
            json.dumps(runtime.call("memory_graph", asked, callers[who])) for who in list(callers)[::2]
        )
    for name in "Payments Lead", "On-call Engineer", "Refund Procedure", "Ledger Console", "member_of", "follows":
        assert name in answers[-1]
    assert "Audit Response" in by_lead
    assert "Audit Response" not in answers[-1]
    assert "Refund Procedure" not in by_contractor
