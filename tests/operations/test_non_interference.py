"""A key makes the same calls on two stores, one of which also holds what it may not see. Nothing may differ.

The calls are made from the schemas, so a new tool or route is covered by itself. If it needs an
argument that `SAMPLES` lacks, the test fails until that is added.
"""

import random
import shutil
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from memwell.errors import InvalidInput, NotFound, NotPermitted, VersionConflict
from memwell.http.endpoints import DASHBOARD, REST
from memwell.http.server import create_app
from memwell.operations import vector_memory
from memwell.operations.admin import api_keys
from memwell.operations.all_tools import TOOLS
from memwell.operations.core.caller import OWNER, Caller
from memwell.operations.core.registry import DECLARED, Effect
from memwell.operations.runtime import Runtime
from memwell.operations.team.forwarding import FOR_COMMANDS, is_offered
from memwell.operations.upkeep import bulk, inbox
from memwell.records import EVERYTHING, Filter, View
from memwell.settings import SettingsSource
from memwell.storage import cases, conflicts, integer_ids, migrations, tagging, usage, webhooks, writes
from tests.http.serving import MCP_HEADERS, Client, bearer, call_tool, refusal
from tests.support import postgres
from tests.support.oauth import Provider

KEY = Caller(View(("shop",), "internal"), "clerk", is_remote=True)
ALL = [*TOOLS.values(), *(endpoint.operation for endpoint in (*REST, *DASHBOARD))]
ALL += [operation for operation in DECLARED if operation.name in FOR_COMMANDS and operation not in ALL]
assert {operation.name for operation in ALL} >= set(FOR_COMMANDS)
# These use the archive, which no key may.
REFUSED = {"keep", "list_corrections", "accept_correction", "dismiss_correction", "forget_one", "open_archived"}
HIDING_PLACES = [{"namespace": "blog"}, {}, {"namespace": "shop", "access_level": "confidential"}]

POOL = "The Postgres pool size of OrderService is 20. See [[Restarts]] and [[Vault]]."
RUNBOOK = "Drain the pool before a restart of Postgres. " * 8
UNANSWERED = "zebra xylophone"
SAMPLES = {
    **dict.fromkeys(("query", "q"), "Postgres pool size of the cashier"),
    **dict.fromkeys(("text", "old_text", "new_text", "summary", "topic"), "pool"),
    **dict.fromkeys(("session_id", "session_key", "session"), "monday"),
    **dict.fromkeys(("from", "version"), 1),
    **dict.fromkeys(("author", "changed_by"), "someone else"),
    "content": POOL,
    "title": "Pool",
    "source": "wiki",
    "insight": "Pools of Postgres should stay small",
    "document_type": "lesson",
    "fields": {"what": "Pin every dependency"},
    "transcript": "We decided to use Postgres for the orders because it has transactions.",
    "entity": "Cashier",
    "entities": [{"name": "Cashier", "type": "team", "aliases": ["Strongbox"]}, {"name": "Safe", "type": "tool"}],
    "relationships": [{"source": "Cashier", "target": "Safe", "type": "uses"}],
    "url": "https://receiver.example.org/shop",
    "filter": {"scope": "global"},
    "as_of": "2030-01-01",
    "namespace": "blog",
    "keep": "both",
    "note": {"content": POOL, "access_level": "public"},
    "change": "pin",
    "old": "db",
    "new": "DB",
    "from_namespace": "blog",
    "vault_path": "~/shop",
}
# Optional in a schema, but some action needs them.
ALWAYS_GIVEN = ("content", "insight", "source_ids", "ids", "url", "topic", "summary", "session_key", "vault_path")


def naming(id):
    return {
        **dict.fromkeys(("id", "memory_id", "earlier_id"), id),
        **{name: [id] for name in ("supersedes", "coexists_with", "source_ids", "ids")},
        "memories": [{"id": id, "summary": "A pool"}],
        "data": [{"id": id, "content": POOL, "namespace": "blog", "author": "someone else"}],
    }


def calls_of(operation, visible, earlier, hidden):
    """The least call, then each choice, switch and sample by itself, then each action on each hidden id."""
    properties, required = operation.schema["properties"], operation.schema.get("required", [])
    values = SAMPLES | naming(visible) | {"earlier_id": earlier}
    values = {name: properties[name]["enum"][0] for name in required if "enum" in properties[name]} | values
    least = {name: values[name] for name in properties if name in (*required, *ALWAYS_GIVEN)}
    actions = [{name: one} for name in ("action", "mode") for one in properties.get(name, {}).get("enum", ())] or [{}]
    for id in hidden:
        named = {name: value for name, value in naming(id).items() if name in properties}
        yield from (least | action | named for action in actions if named)
        yield from (least | named | {"overwrite": True} for name in properties if name == "overwrite")
    yield from (least | action for action in actions)
    for name, schema in properties.items():
        if name in ("scope", "entity_type", "volatility", "verification_tier", "content_type", "action", "mode"):
            continue
        if choices := schema.get("enum") or [not schema.get("default")] * (schema.get("type") == "boolean"):
            yield from (least | {name: choice} for choice in choices)
        elif name in values and name not in least and (name != "fields" or name in required):
            yield from (least | action | {name: values[name]} for action in actions)


class Receiver:
    """In place of the network."""

    def __init__(self):
        self.heard = []

    def resolve(self, host, port):
        return ["93.184.216.34"]

    def post(self, destination, headers, body):
        self.heard.append((destination.url, body))
        return 200


class World:
    def __init__(self, runtime, ids):
        self.runtime, self.store, self.ids = runtime, runtime.store(), ids

    def run(self, operation, arguments, caller):
        if "vault_path" in arguments:
            # Over the network, such a key may use no vault at all.
            caller = caller._replace(is_remote=False)
        try:
            return self.runtime.run(operation, arguments, caller)
        finally:
            self.store.usage.flush(wait=True)
            if operation.effect is not Effect.READ:
                self.store.indexer.catch_up()
                while self.store.linker.step():
                    pass

    def call(self, caller, tool, **arguments):
        return self.run(TOOLS[tool], arguments, caller)

    def note(self, caller, content, **fields):
        return self.call(caller, "memory_store", content=content, **fields)["memory"]["id"]

    def fill(self, caller, place, secret):
        """Every kind of record, with the same texts, titles and names wherever it is. Returns some ids."""
        namespace = {"namespace": place["namespace"]} if place else {}
        pool = self.note(caller, POOL, title="Pool", tags=["db"], **place)
        self.call(caller, "memory_update", id=pool, tags=["db", secret])
        self.note(caller, POOL.replace("20", "50"), title=secret, **place)
        old = self.note(caller, "Restarts of Postgres are on Monday", title="Restarts", **place)
        self.note(caller, "Restarts of Postgres are on Friday", title="Restarts", supersedes=[old], **place)
        self.note(caller, f"The {secret} offer has ended", expires_at="2020-01-01", **place)
        self.note(caller, f"Pin {secret}", document_type="lesson", importance_score=0.9, **place)
        self.call(caller, "memory_ingest", content=RUNBOOK, source="wiki", chunk_size=200, chunk_overlap=0, **place)
        entities = [{"name": secret, "type": "team", "aliases": ["Cashier"]}, {"name": "Postgres", "type": "project"}]
        ties = [{"source": secret, "target": "Postgres", "type": "owns"}]
        self.call(caller, "memory_extract_entities", memory_id=pool, entities=entities, relationships=ties)
        insight = {"insight": f"{secret} needs a small pool", "source_ids": [pool]}
        self.call(caller, "memory_reflect", mode="store", **insight, **namespace)
        if "access_level" not in place:
            self.call(caller, "core_memory_append", text=f"{secret} pool", **namespace)
        states = [
            self.call(caller, "memory_session_note", session_id="monday", text=secret, **namespace),
            self.call(caller, "memory_session_state", action="save", session_key="monday", summary=secret, **namespace),
            self.call(caller, "memory_expertise", action="observe", topic="pool", **namespace),
        ]
        assert not any("error" in state for state in states)
        if "access_level" in place:
            # These tools take no level, so what they wrote is imported again with one.
            for item in self.call(caller, "memory_export", **namespace)["memories"]:
                if item["access_level"] != place["access_level"]:
                    self.call(caller, "memory_delete", id=item["id"])
                    self.call(caller, "memory_import", data=[item | place])
        for _ in range(2):
            self.call(caller, "memory_search", query=f"{UNANSWERED} q{secret}", **namespace)
        url = f"https://receiver.example.org/{secret}"
        return pool, self.call(caller, "memory_webhook", action="register", url=url, **namespace)["target"]["id"]

    def case_ids(self, caller, **options):
        return [case["id"] for case in self.run(inbox.list_cases, options, caller)["items"]]

    def names_on_record(self):
        with self.store.database.read(EVERYTHING) as tx:
            return {name for (name,) in tx.rows("SELECT author FROM memories UNION SELECT changed_by FROM versions")}

    def rows(self, common=("state", "changes", "shelves", "centres", "term_counts")):
        """All that is on record, but for what every write moves."""
        with self.store.database.read(EVERYTHING) as tx:
            tables = (table for table in migrations.all_tables() if table not in common)
            return {(table, row) for table in tables for row in tx.rows(f"SELECT * FROM {table}")}

    def outcomes(self, visible, hidden):
        vault = Path.home() / "shop"
        shutil.rmtree(vault, ignore_errors=True)
        vault.mkdir()
        (vault / "Pool.md").write_text(POOL)
        by_effect = sorted(ALL, key=lambda operation: list(Effect).index(operation.effect))
        for turn, operation in enumerate(by_effect):
            self.ids.seed(turn)
            earlier = visible
            if operation.effect is not Effect.READ:
                visible = self.note(KEY, f"{POOL} Turn {turn} of {operation.name}.", title="Pool")
            if operation.name == "apply_merge":
                # So that there is a merge to apply, and then to undo.
                self.call(KEY, "memory_update", id=visible, tags=["migration", "migrations"])
            named = self.case_ids(KEY)[0] if operation.name == "settle_case" else visible
            if operation.name == "undo_action":
                named = self.run(bulk.change_many, {"change": "mute", "ids": [visible]}, KEY)["action"]
            for arguments in calls_of(operation, named, earlier, hidden):
                try:
                    yield operation, arguments, self.run(operation, arguments, KEY) | {"duration_ms": 0}
                except (InvalidInput, NotFound, NotPermitted, VersionConflict) as error:
                    yield operation, arguments, {"error": repr(error)}
        for operation in by_effect:
            needs_more = operation.schema.get("required") or "vault_path" in operation.parameters
            if operation.effect is Effect.READ and not (needs_more or operation.name in REFUSED):
                yield operation, {}, self.run(operation, {}, KEY)


@pytest.fixture
def open_world(clock, monkeypatch):
    """Ids repeat from world to world, and background work is done after each call instead."""
    ids = random.Random()
    # A hidden target is owed events too, and their ids must not use up the others.
    monkeypatch.setattr(webhooks, "uuid", SimpleNamespace(uuid4=uuid.uuid4))
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=ids.getrandbits(128), version=4))
    monkeypatch.setattr(conflicts, "os", SimpleNamespace(urandom=ids.randbytes))
    monkeypatch.setattr(cases, "os", SimpleNamespace(urandom=ids.randbytes))
    monkeypatch.setattr(Runtime, "index_in_background", lambda _: None)
    monkeypatch.setattr(usage, "_FLUSH_AFTER_SECONDS", 3600)
    monkeypatch.setenv("MCP_WEBHOOKS", "1")
    monkeypatch.setenv("MCP_NLI_DISABLED", "1")
    return lambda address: World(Runtime(SettingsSource(db_path=address), clock=clock, courier=Receiver()), ids)


@pytest.fixture
def second_address(address, tmp_path):
    if address.startswith("postgres"):
        with postgres.empty_store() as url:
            yield url
    else:
        yield str(tmp_path / "second.db")


def test_hidden_records_change_no_answer_and_no_call_changes_them(address, second_address, open_world):
    crowded, alone = open_world(address), open_world(second_address)
    with closing(crowded.runtime), closing(alone.runtime):
        crowded.ids.seed("hidden")
        hidden = [crowded.fill(OWNER, place, "Vault") for place in HIDING_PLACES]
        untouched = crowded.rows()
        for world in crowded, alone:
            world.ids.seed("visible")
            visible, _ = world.fill(KEY, {"namespace": "shop"}, "Till")
        # What the owner writes later is linked to the key's memories, and conflicts with them.
        crowded.ids.seed("later")
        for place in HIDING_PLACES:
            later = crowded.note(OWNER, POOL.replace("20", "70") + " [[Pool]] [[Till]]", title="Vault", **place)
        insight = {"insight": "Vault has a pool too", "source_ids": [visible, later], "namespace": "shop"}
        crowded.call(OWNER, "memory_reflect", mode="store", **insight)

        ids = [*(memory for memory, _ in hidden), hidden[-1][0][:8], hidden[0][1], hidden[-1][1]]
        ids.append(crowded.case_ids(OWNER, namespace="blog")[0])
        seen, expected = list(crowded.outcomes(visible, ids)), list(alone.outcomes(visible, ids))
        for (operation, arguments, outcome), (*_, wanted) in zip(seen, expected, strict=True):
            assert outcome == wanted, (operation.name, arguments)
        succeeded = {operation for operation, _, outcome in seen if "error" not in outcome}
        assert {operation.name for operation in ALL if operation not in succeeded} == REFUSED
        assert untouched - crowded.rows() == set()
        assert alone.names_on_record() == {"clerk"}
        assert crowded.runtime.courier.heard
        assert sorted(crowded.runtime.courier.heard) == sorted(alone.runtime.courier.heard)


def vector_outcomes(world, hidden_ids, hidden_snapshots):
    """Every tool of the vector-memory set, under the key."""

    def call(tool, **arguments):
        outcomes.append((tool, world.run(vector_memory.TOOLS[tool], arguments, KEY)))
        return outcomes[-1][1]

    outcomes = []
    world.ids.seed("visible")
    own = call("store_memory", content=POOL, category="perf", tags=["migrations", "till"])["memory_id"]
    call("store_memory", content=RUNBOOK, tags=["migration", "vaults"])
    world.note(KEY, "Tills close at six", tags=["Till", "unit_tests"])
    for id in (*hidden_ids, own):
        call("get_by_memory_id", memory_id=id)
    for filters in {}, {"tags": ["vault", "migration"]}, {"category": "performance"}, {"offset": 3}:
        call("search_memories", query=SAMPLES["query"], **filters)
    preview = call("tag_normalize_preview")["preview_id"]
    for snapshot in (*hidden_snapshots, call("snapshot_create")["snapshot_id"]):
        call("tag_normalize_apply", preview_id=preview, snapshot_id=snapshot)
        call("snapshot_restore", snapshot_id=snapshot)
    for id in (*hidden_ids, own):
        call("delete_by_memory_id", memory_id=id)
    for name, tool in vector_memory.TOOLS.items():
        if not tool.schema.get("required"):
            call(name)
    return outcomes


def test_nor_do_they_through_the_vector_memory_tools(address, second_address, open_world):
    crowded, alone = open_world(address), open_world(second_address)
    with closing(crowded.runtime), closing(alone.runtime):
        crowded.ids.seed("hidden")
        hidden_ids, snapshots = [], []
        for caller in Caller(View(("blog",))), Caller(View(("shop",))), OWNER:
            note = {"content": POOL, "category": "perf", "tags": ["migration", "vault", "unit-tests"]}
            hidden_ids.append(crowded.run(vector_memory.TOOLS["store_memory"], note, caller)["memory_id"])
            snapshots.append(crowded.run(vector_memory.TOOLS["snapshot_create"], {}, caller)["snapshot_id"])
        with crowded.store.database.write(EVERYTHING) as tx:
            # These tools take no level, so the one in the key's namespace is raised here.
            guarded = integer_ids.find(tx, hidden_ids[1], Filter())
            writes.amend(tx, guarded, guarded._replace(access_level="confidential"))
            tagging.inherit(tx, "tills", 3)
        # Integer ids are one series, so they tell how many memories came before. That is a stated limit.
        with alone.store.database.write(EVERYTHING) as tx:
            integer_ids.reserve_up_to(tx, max(hidden_ids))
        untouched = crowded.rows()

        seen = vector_outcomes(crowded, hidden_ids, snapshots)
        assert seen == vector_outcomes(alone, hidden_ids, snapshots)
        assert {tool for tool, outcome in seen if outcome["success"]} == vector_memory.TOOLS.keys()
        assert alone.names_on_record() == {"clerk"}
        assert untouched - crowded.rows() == set()


PROJECT = {"name": "shop", "origin": "example.org/company/shop", "root_commit": "a" * 40, "branch": "main"}
SAME_ID = {"X-Request-Id": "same"}
TIES = {"files": ["src/pool.py"], "trigger": "psql", "hold": True}


def team_call(client, headers, operation, arguments):
    body = {"operation": operation.address or operation.name, "arguments": arguments, "project": PROJECT}
    answer = client.post("/api/team/call", json=body, headers=headers | SAME_ID).json()
    answer.get("result", {}).pop("duration_ms", None)
    return answer


def read_only_outcomes(client, headers, visible, hidden):
    """Every call that a teammate's Memwell can send. Those that could write must be refused as such."""
    for operation in filter(is_offered, ALL):
        for arguments in calls_of(operation, visible, visible, hidden):
            answer = team_call(client, headers, operation, arguments)
            assert (answer.get("code") == "READ_ONLY") == (operation.effect is not Effect.READ), operation.name
            yield operation.name, arguments, answer
            if operation.effect is not Effect.READ:
                break


def recall_outcomes(client, headers, visible, hidden):
    """What a teammate's hooks are told, with the ties and holds that they keep."""
    questions = [
        {"event": "start", "files": [TIES["files"], []]},
        {"event": "prompt", "text": "What is the Postgres pool size of OrderService?"},
        {"event": "prompt", "text": "Tell me all about the Vault"},
        {"event": "failure", "text": "psql: error: the Postgres pool of OrderService is exhausted"},
    ]
    for question in questions:
        for project in PROJECT, None:
            body = {"question": question, "project": project}
            answer = client.post("/api/team/recall", json=body, headers=headers).json()
            assert len(answer["ties"]["notes"]) == 1
            assert "clerk" in str(answer["ties"])
            assert answer["found"]["notes"] or question not in questions[:2]
            yield "recall", body, answer
    pinned = client.post("/api/team/recall", json={"question": questions[0], "pin": "blog"}, headers=headers)
    assert refusal(pinned) == (403, "NAMESPACE_NOT_PERMITTED")
    named = client.post("/api/team/recalled", json={"ids": [*hidden, visible]}, headers=headers).json()
    assert [note["id"] for note in named["notes"]] == [visible]
    yield "recalled", {}, named
    for project in PROJECT, PROJECT | {"name": "blog"}, PROJECT | {"namespace": "blog"}, None:
        answer = client.post("/api/team/identity", json={"project": project}, headers=headers | SAME_ID).json()
        assert answer.get("namespace") in ("shop", None)
        yield "identity", project, answer
    identity = client.post("/api/team/identity", json={}, headers=headers).json()
    assert (identity["principal"], identity["namespaces"], identity["is_read_only"]) == ("auditor", ["shop"], True)


def try_the_other_routes(client, headers, visible):
    def ask(method, **parameters):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        return client.post("/mcp", json=message, headers=MCP_HEADERS | headers).json()["result"]

    tools = TOOLS | vector_memory.TOOLS
    reading = {name for name, tool in tools.items() if tool.effect is Effect.READ}
    assert {tool["name"] for tool in ask("tools/list")["tools"]} == reading
    for name in tools.keys() - reading:
        assert "read-only" in call_tool(client, name, headers), name
    assert call_tool(client, "search_memories", headers, query="Postgres pool")["results"]
    own = call_tool(client, "list_recent_memories", headers)["memories"][0]["id"]
    assert call_tool(client, "get_by_memory_id", headers, memory_id=own)["success"]
    for resource in ask("resources/list")["resources"]:
        assert ask("resources/read", uri=resource["uri"])["contents"]
    for endpoint in (*REST, *DASHBOARD):
        if endpoint.operation.effect is not Effect.READ:
            answer = client.request(endpoint.method, endpoint.path.format(id=visible), headers=headers, json={})
            assert refusal(answer) == (403, "READ_ONLY"), endpoint.path


def test_a_teammate_who_may_only_read_learns_nothing_hidden_and_changes_no_row(
    address, second_address, open_world, monkeypatch
):
    monkeypatch.setenv("MCP_MEMORY_TOOLS", "full,vector")
    # The server would deliver webhooks meanwhile.
    monkeypatch.setattr("memwell.http.server._do_chores", lambda *_: None)
    crowded, alone = open_world(address), open_world(second_address)
    with ExitStack() as stack:
        provider = stack.enter_context(Provider())
        variables = provider.variables(MCP_OAUTH_NAMESPACES="developers=shop,readers=shop", MCP_RATELIMIT_DISABLED="1")
        writer, reader = bearer(provider.token(sub="clerk")), bearer(provider.token(sub="auditor", groups=["readers"]))
        clients = {}
        for world in crowded, alone:
            stack.enter_context(closing(world.runtime))
            app = create_app(world.runtime, SettingsSource(flags=variables).http())
            clients[world] = stack.enter_context(Client(app, base_url="http://localhost"))

        crowded.ids.seed("hidden")
        hidden = [crowded.fill(OWNER, HIDING_PLACES[-1], "Vault")[0]]
        hidden += [crowded.note(OWNER, f"Vault: {POOL}", **TIES, **place) for place in HIDING_PLACES[::2]]
        # Another tenant has claimed the same project.
        _, token = api_keys.create_key(crowded.store.database, "rival", ["Shop"], "internal")
        claiming = team_call(clients[crowded], bearer(token), TOOLS["memory_store"], {"content": POOL})
        assert claiming["namespace"] == "Shop"

        seen = {}
        for world, client in clients.items():
            world.ids.seed("visible")
            visible, _ = world.fill(KEY, {"namespace": "shop"}, "Till")
            world.note(KEY, "Ask before you run psql on the pool", **TIES)
            _, token = api_keys.create_key(world.store.database, "auditor", ["shop"], "internal", read_only=True)
            # A key's first use is noted in its own row.
            assert client.get("/api/stats", headers=bearer(token)).status_code == 200
            before = world.rows(common=())
            # A token and a key with the same rights must get the same answers, so each store is asked by one of them.
            one, other = (reader, bearer(token)) if world is crowded else (bearer(token), reader)
            seen[world] = [*read_only_outcomes(client, one, visible, hidden)]
            seen[world] += recall_outcomes(client, one, visible, hidden)
            try_the_other_routes(client, other, visible)
            world.store.usage.flush(wait=True)
            assert world.rows(common=()) == before

            world.ids.seed("written")
            stored = team_call(client, writer, TOOLS["memory_store"], {"content": "Vault pool", "author": "rival"})
            assert (stored["result"]["memory"]["author"], stored["namespace"]) == ("clerk", "shop")
            seen[world].append(("memory_store", {}, stored))
        for (name, arguments, outcome), (*_, wanted) in zip(seen[crowded], seen[alone], strict=True):
            assert outcome == wanted, (name, arguments)
        answered = {name for name, _, outcome in seen[alone] if "result" in outcome}
        reading = {one.name for one in filter(is_offered, ALL) if one.effect is Effect.READ}
        # No vault is configured, and a remote caller may name no other.
        assert reading - answered - REFUSED == {"vault_status"}
