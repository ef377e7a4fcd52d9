"""A model that is missing, late, damaged or not the store's own. The hub is a stand-in on the loopback address."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memwell import Memwell
from memwell.errors import ModelError
from memwell.inference import files, models
from tests.support.models import model_folder
from tests.support.server import Server, eventually, ids, run_python

NOTE = "We chose PostgreSQL over MongoDB for its joins"
OTHER_WORDS = "which database?"
FILES = ("config.json", "tokenizer.json", "onnx/model_quantized.onnx")


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(f"{self.path} {self.headers['User-Agent']}")
        hub.answering.wait()
        file = next((file for file in FILES if self.path.endswith(file)), None)
        listing = {"id": files.DEFAULT_EMBEDDER, "siblings": [{"rfilename": file} for file in FILES]}
        body = (hub.folder / file).read_bytes() if file else json.dumps(listing).encode()
        self.send_response(hub.status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", hub.folder.name)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.folder = model_folder()
        self.requests = []
        self.status = 200
        self.answering = threading.Event()
        self.answering.set()
        self.variables = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HUB_OFFLINE": "0",
            "no_proxy": "127.0.0.1",
        }

    def handle_error(self, *_):
        """Clients that gave up waiting are expected."""


@pytest.fixture
def hub():
    with Hub() as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,), daemon=True).start()
        yield serving
        serving.answering.set()
        serving.shutdown()


@pytest.fixture
def empty_cache(tmp_path):
    return {"HF_HOME": tmp_path / "hf", "HF_HUB_CACHE": tmp_path / "hf" / "hub"}


@pytest.fixture
def own_model(tmp_path, monkeypatch):
    """A copy of the default model, which the settings name."""
    folder = shutil.copytree(model_folder(), tmp_path / "model")
    monkeypatch.setenv("MCP_MEMORY_MODEL", str(folder))
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return folder


def warnings(result):
    return " ".join(result.get("warnings", ()))


def test_without_the_model_keywords_work_and_vectors_follow_as_soon_as_it_is_there(db_path, empty_cache):
    with Server(db_path, HF_HUB_OFFLINE=1, **empty_cache) as server:
        eventually(lambda: "model_unavailable" in server.log())
        stored = server.call("memory_store", content=NOTE)
        by_keyword = server.call("memory_search", query="PostgreSQL")
        by_meaning = server.call("memory_search", query=OTHER_WORDS, search_mode="vector")

        assert ids(by_keyword) == [stored["memory"]["id"]]
        for result in (stored, by_keyword, by_meaning):
            assert "could not be downloaded" in warnings(result)
            assert "offline" in warnings(result)
            assert "keyword only" in warnings(result)

        folder = model_folder()
        shutil.copytree(folder, empty_cache["HF_HUB_CACHE"].joinpath(*folder.parts[-3:]))

        eventually(lambda: server.find(OTHER_WORDS, search_mode="vector") == ids(by_keyword))
        assert server.call("memory_stats")["waiting_for_embedding"] == 0


def test_calls_do_not_wait_for_a_download_and_its_end_needs_no_call(db_path, hub, empty_cache):
    hub.answering.clear()
    with Server(db_path, HF_HUB_ETAG_TIMEOUT=600, **hub.variables, **empty_cache) as server:
        stored = server.call("memory_store", content=NOTE)
        found = server.call("memory_search", query="PostgreSQL")
        assert "still downloading" in warnings(stored)
        assert "still downloading" in warnings(found)
        assert ids(found) == [stored["memory"]["id"]]

        hub.answering.set()

        with Memwell(db_path) as onlooker:
            eventually(lambda: onlooker.stats()["waiting_for_embedding"] == 0)
        assert server.find(OTHER_WORDS, search_mode="vector") == ids(found)

    hub.requests.clear()
    with Server(db_path, **hub.variables, **empty_cache) as restarted:
        again = restarted.call("memory_search", query=OTHER_WORDS, search_mode="vector")
    assert (ids(again), warnings(again), hub.requests) == (ids(found), "", [])


def test_a_command_explains_its_wait_and_the_hub_hears_only_of_the_model(db_path, hub, empty_cache):
    script = "import sys, memwell.cli; sys.exit(memwell.cli.run(sys.argv[1:]))"
    variables = {"HF_HUB_DISABLE_TELEMETRY": "", "AI_AGENT": "some-agent", **hub.variables, **empty_cache}

    done = run_python(script, "add", NOTE, "--db", db_path, **variables)

    assert done.stderr.count(f"Downloading the model {files.DEFAULT_EMBEDDER}") == 1
    assert all(files.DEFAULT_EMBEDDER in request and "agent" not in request for request in hub.requests)


def test_a_failed_download_stays_named_while_the_next_attempt_hangs(db_path, hub, empty_cache):
    hub.status = 403
    prelude = "from memwell.inference import models; models._RETRY_AFTER_SECONDS = 0"
    with Server(db_path, prelude=prelude, HF_HUB_ETAG_TIMEOUT=600, **hub.variables, **empty_cache) as server:
        eventually(lambda: "model_unavailable" in server.log())
        hub.answering.clear()

        assert "403" in warnings(server.call("memory_store", content=NOTE))
        assert server.hang_up() == 0


def test_a_script_gives_up_on_a_silent_hub_and_stores_all_the_same(db_path, hub, empty_cache):
    hub.answering.clear()
    script = "import json, sys, memwell; print(json.dumps(memwell.Memwell(sys.argv[1]).store('A fact')))"

    done = run_python(script, db_path, HF_HUB_ETAG_TIMEOUT=1, **hub.variables, **empty_cache)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["stored"]
    assert "timed out" in warnings(json.loads(done.stdout))


@pytest.mark.parametrize("file", ["tokenizer.json", "onnx/model_quantized.onnx"])
def test_a_damaged_model_is_named_and_used_again_once_it_is_mended(own_model, db_path, monkeypatch, file):
    whole = (own_model / file).read_bytes()
    (own_model / file).write_bytes(whole[: len(whole) // 2])
    with Memwell(db_path) as memory:
        note = memory.store(NOTE)["memory"]["id"]
        found = memory.search("PostgreSQL")

        assert ids(found) == [note]
        assert "If its files are damaged" in warnings(found)
        assert str(own_model) in warnings(found)
        with pytest.raises(ModelError, match="If its files are damaged"):
            memory.embed_waiting()

        (own_model / file).write_bytes(whole)
        monkeypatch.setattr(models, "_RETRY_AFTER_SECONDS", 0)

        memory.embed_waiting()
        assert ids(memory.search(OTHER_WORDS, search_mode="vector")) == [note]


def test_a_store_whose_model_is_gone_does_not_turn_to_the_default(own_model, db_path, monkeypatch):
    with Memwell(db_path) as memory:
        note = memory.store(NOTE)["memory"]["id"]
    shutil.rmtree(own_model)
    monkeypatch.delenv("MCP_MEMORY_MODEL")

    with Server(db_path) as server:
        server.store("Lunch is pizza")
        found = server.call("memory_search", query="PostgreSQL")
        stats = server.call("memory_stats")

    assert ids(found) == [note]
    assert f"{own_model} is missing" in warnings(found)
    assert (stats["embedding_model"], stats["waiting_for_embedding"]) == (str(own_model), 1)


def test_asking_for_another_model_than_the_stores_fails_at_the_start(remember, db_path, tmp_path, monkeypatch):
    remember(NOTE)
    monkeypatch.setenv("MCP_MEMORY_MODEL", str(tmp_path))

    with pytest.raises(ModelError, match=f"{files.DEFAULT_EMBEDDER}.*memwell reembed"):
        Memwell(db_path)
    with Server(db_path) as server:
        assert server.wait() != 0
        assert "memwell reembed" in server.log()
        assert server.lines == []


_DOWNLOAD = """
from memwell.errors import ModelError
from memwell.inference import files
try:
    print(files.download(files.DEFAULT_EMBEDDER))
except ModelError as error:
    print(error)
"""


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"ALL_PROXY": "socks5://127.0.0.1:{port}"}, "Check the proxy in ALL_PROXY"),
        ({"HF_HUB_OFFLINE": "1"}, "HF_HUB_OFFLINE is set"),
        ({}, "may be offline"),
    ],
)
def test_a_failed_download_names_its_cause(tmp_path, monkeypatch, closed_port, variables, advice):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    usual = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": "http://127.0.0.1:{port}", "HF_HUB_OFFLINE": "0"}
    environment = os.environ | {name: value.format(port=closed_port) for name, value in (usual | variables).items()}
    done = subprocess.run(
        [sys.executable, "-c", _DOWNLOAD], env=environment, capture_output=True, text=True, check=True
    )
    assert advice in done.stdout
    assert "delete" not in done.stdout
