import json
import signal
from contextlib import ExitStack, closing

import apsw
import pytest

from memwell import Memwell
from tests.support.models import model_folder
from tests.support.server import Server, posix_only

NOISY_MODEL = """
import os
from memwell.inference import models
load = models._load_embedder
def noisy(*arguments):
    print("noise from Python", flush=True)
    os.write(1, b"noise from native code\\n")
    print("noise left in the buffer")
    return load(*arguments)
models._load_embedder = noisy
"""

MODEL_THAT_NEVER_LOADS = """
import threading
from memwell.inference import models
models._load_embedder = lambda *_: threading.Event().wait()
"""

# Gives the streams the encoding of a Western Windows.
LEGACY_LOCALE = {
    "PYTHONIOENCODING": "cp1252",
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
}


def test_what_a_library_prints_never_reaches_the_client(db_path):
    model_folder()
    with Server(db_path, prelude=NOISY_MODEL, PYTHONUNBUFFERED="") as server:
        server.store("The linter runs before every commit")

        assert server.hang_up() == 0
        assert [json.loads(line)["jsonrpc"] for line in server.lines] == ["2.0", "2.0"]
        assert "noise from Python" in server.log()
        assert "noise from native code" in server.log()


def test_starting_listing_tools_and_leaving_do_not_wait_for_the_model(db_path):
    with Server(db_path, prelude=MODEL_THAT_NEVER_LOADS) as server:
        assert "memory_search" in [tool["name"] for tool in server.request("tools/list")["result"]["tools"]]
        assert server.call("memory_stats")["total_memories"] == 0
        assert server.hang_up() == 0


def test_text_is_utf8_whatever_the_locale_and_bad_requests_get_replies(db_path):
    text = "Łódź 名前 🙂"
    with Server(db_path, **LEGACY_LOCALE) as server:
        note = server.store(text)
        assert server.call("memory_get", id=note)["memory"]["content"] == text
        assert text.encode() in server.lines[-1]

        for params in (b'"a string"', b'{"name":7}'):
            server.send(b'{"jsonrpc":"2.0","id":"bad","method":"tools/call","params":%b}' % params)
            reply = server.receive()
            assert (reply["id"], "error" in reply) == ("bad", True)
        cut = b'{"name":"memory_store","arguments":{"content":"The build is green \\ud83d again"}}'
        server.send(b'{"jsonrpc":"2.0","id":"cut","method":"tools/call","params":%b}' % cut)
        assert "The build is green \ufffd again" in server.receive()["result"]["content"][0]["text"]
        assert "error" in server.request("no/such/method")
        assert "Unknown parameter" in server.refusal("memory_delete", filter='{"\\ud800": 1}')

        server.send(b"\xff\xfe not JSON")
        assert server.find("名前", search_mode="keyword") == [note]


def test_servers_end_when_their_clients_vanish_at_any_point(db_path):
    with ExitStack() as stack:
        silent, greeted, busy = (stack.enter_context(Server(db_path)) for _ in range(3))
        assert silent.hang_up() == 0
        greeted.greet()
        assert greeted.hang_up() == 0
        busy.greet()
        busy.ask("tools/call", name="memory_store", arguments={"content": "Nobody waits for this reply"})
        assert busy.hang_up() == 0

        assert not any("Traceback" in server.log() for server in (silent, greeted, busy))


@posix_only
def test_sigterm_saves_access_counts_and_leaves_one_whole_file(db_path):
    with Server(db_path) as server:
        note = server.store("Releases are cut on Tuesdays")
        server.call("memory_get", id=note)

        server.process.send_signal(signal.SIGTERM)

        assert server.wait() == 0
    assert [file.name for file in db_path.parent.iterdir()] == [db_path.name]
    with Memwell(db_path) as memory:
        assert memory.get(note)["memory"]["access_count"] == 1


@posix_only
def test_sigterm_ends_the_server_while_another_process_holds_the_lock(db_path):
    prelude = (
        "from memwell.mcp import stdio; stdio._CLOSING_SECONDS = 0.1\n"
        "from memwell.storage.sqlite import connection; connection.BUSY_SECONDS = 3600"
    )
    with Server(db_path, prelude=prelude) as server:
        note = server.store("Releases are cut on Tuesdays")
        with closing(apsw.Connection(str(db_path))) as other:
            other.execute("BEGIN IMMEDIATE")
            server.call("memory_get", id=note)

            server.process.send_signal(signal.SIGTERM)

            assert server.wait() == 0


def test_a_server_on_an_unusable_database_says_why_and_recovers_once_it_is_mended(db_path):
    db_path.write_text("These are somebody's notes, not a database.\n" * 50, encoding="utf-8")
    with Server(db_path) as server:
        assert "not an SQLite database" in server.refusal("memory_search", query="anything")
        assert "database_unavailable" in server.log()

        db_path.unlink()

        assert server.call("memory_stats")["total_memories"] == 0


@pytest.mark.parametrize("is_id_first", [True, False])
def test_a_message_past_the_limit_is_refused_and_the_next_is_answered(db_path, is_id_first):
    call = {"method": "tools/call", "params": {"name": "memory_store", "arguments": {"content": "x" * 40_000_000}}}
    head = {"jsonrpc": "2.0", "id": "long"}
    with Server(db_path) as server:
        server.greet()
        server.send(json.dumps(head | call if is_id_first else call | head).encode())
        reply = server.receive()
        assert (reply["id"], reply["result"]["isError"]) == ("long", True)
        assert "40,000,000 characters" in reply["result"]["content"][0]["text"]
        assert server.call("memory_stats")["total_memories"] == 0
