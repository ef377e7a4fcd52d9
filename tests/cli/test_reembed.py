import subprocess
import sys
import threading

import pytest

from memwell import Memwell
from memwell.inference import files
from tests.support.ollama import serving
from tests.support.server import PATIENCE, ids

NOTE = "Invoices go out on Fridays"
# More than one step of the indexer takes.
CROWD = [f"crowd item{number} shelf{number * 7}" for number in range(300)]


@pytest.fixture(autouse=True)
def ollama(home, monkeypatch):
    with serving(monkeypatch) as server:
        yield server


@pytest.fixture
def crowd(cli, db_path):
    cli("reembed", "--model", "ollama:small")
    with Memwell(db_path) as memory:
        memory.call("memory_import", data=[{"content": text} for text in CROWD])
        memory.embed_waiting()


@pytest.fixture
def waiting(cli):
    return lambda: cli("stats", "--json").json["waiting_for_embedding"]


def is_in_the_querys_space(memory, text):
    """Only there is a text's own vector the same as its query's."""
    hit = memory.search(text, search_mode="vector", explain=True, limit=1)["results"][0]
    return hit["snippet"] == text and hit["explanation"]["cosine"] > 0.99


def crowd_texts(ollama):
    return [text for text in ollama.texts if text.startswith("crowd")]


@pytest.mark.parametrize("model", ["ollama:wide", "ollama:odd"])
def test_a_running_instance_follows_the_switch_and_the_way_back(cli, memory, remember, model):
    id = remember(NOTE)
    assert cli("reembed", "--model", model) == (0, f"Embedded 1 memory with {model}.\n", "")
    assert is_in_the_querys_space(memory, NOTE)
    assert cli("reembed", "--json").json == {"model": model, "embedded": 0}
    assert cli("reembed", "--model", files.DEFAULT_EMBEDDER, "--json").json["embedded"] == 1
    assert ids(memory.search("when do we bill?", search_mode="vector")) == [id]
    assert memory.get(id)["memory"]["version"] == 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [("ollama:absent", "ollama pull"), ("./absent", "is missing"), (files.DEFAULT_RERANKER, "is a cross-encoder")],
)
def test_a_model_that_does_not_work_changes_nothing(cli, add, model, cause):
    add(NOTE)
    refused = cli("reembed", "--model", model)
    assert refused.code == 1
    assert cause in refused.err
    assert cli("reembed", "--json").json == {"model": files.DEFAULT_EMBEDDER, "embedded": 0}


def test_the_variable_chooses_the_model_and_is_pointed_out_when_it_disagrees(cli, add, monkeypatch):
    add(NOTE)
    monkeypatch.setenv("MCP_MEMORY_MODEL", "ollama:small")
    assert cli("search", "invoices").failed_with("memwell reembed")
    assert cli("reembed", "--json").json == {"model": "ollama:small", "embedded": 1}
    assert "MCP_MEMORY_MODEL still names ollama:small" in cli("reembed", "--model", "ollama:twin").err


def test_force_starts_over_with_a_model_that_was_replaced_under_its_name(cli, ollama, memory, remember):
    cli("reembed", "--model", "ollama:small")
    remember(NOTE)
    ollama.release += 1
    assert not is_in_the_querys_space(memory, NOTE)
    assert cli("reembed", "--force", "--json").json["embedded"] == 1
    assert is_in_the_querys_space(memory, NOTE)


def test_a_terminal_shows_progress(cli, add, monkeypatch):
    add(NOTE)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "1/1" in cli("reembed", "--model", "ollama:small").err


def test_a_failure_on_the_way_says_how_to_go_on(cli, add, ollama):
    add(NOTE)
    ollama.intercept = lambda request: NOTE in request["input"] and (500, {"error": "out of memory"})
    assert cli("reembed", "--model", "ollama:small").failed_with("`memwell reembed --model ollama:small` goes on")
    ollama.intercept = lambda request: None
    assert cli("reembed", "--json").json == {"model": "ollama:small", "embedded": 1}


@pytest.mark.parametrize(("killed_after", "left"), [(32, 300), (256, 44)])
def test_a_kill_loses_nothing_mixes_nothing_and_is_resumed(cli, crowd, ollama, waiting, db_path, killed_after, left):
    reached, killed = threading.Event(), threading.Event()

    def hold_up(request):
        if len(crowd_texts(ollama)) >= killed_after:
            reached.set()
            killed.wait(PATIENCE)
            return 500, {"error": "too late"}
        return None

    ollama.texts.clear()
    ollama.intercept = hold_up
    # Both models have the same dimension, so only the bookkeeping keeps their vectors apart.
    with subprocess.Popen([sys.executable, "-m", "memwell", "reembed", "--model", "ollama:twin"]) as process:
        was_reached = reached.wait(PATIENCE)
        process.kill()
    killed.set()
    assert was_reached
    assert waiting() == left

    # With the passages refused, a search cannot finish the work in the background.
    ollama.intercept = lambda request: len(request["input"]) > 3 and (500, {"error": "busy"})
    done = set(crowd_texts(ollama)) if left < len(CROWD) else set()
    with Memwell(db_path) as memory:
        assert memory.search("crowd", search_mode="keyword")["total"] == len(CROWD)
        by_meaning = memory.search("crowd", search_mode="vector", limit=100)
    assert by_meaning["total"] == len(done)
    assert {hit["snippet"] for hit in by_meaning["results"]} <= done
    assert "waiting to be embedded" in by_meaning["warnings"][0]

    ollama.texts.clear()
    ollama.intercept = lambda request: None
    assert cli("reembed", "--json").json == {"model": "ollama:twin", "embedded": left}
    assert sorted(crowd_texts(ollama)) == sorted(set(CROWD) - done)
    with Memwell(db_path) as memory:
        assert all(is_in_the_querys_space(memory, text) for text in CROWD[::30])


def test_a_write_that_a_switch_overtakes_does_not_bring_its_old_vector(cli, ollama, memory):
    cli("reembed", "--model", "ollama:small")

    def switch_meanwhile(request):
        if request["model"] == "small" and NOTE in request["input"]:
            cli("reembed", "--model", "ollama:twin")

    ollama.intercept = switch_meanwhile
    memory.store(NOTE)
    memory.embed_waiting()
    assert cli("reembed", "--json").json["model"] == "ollama:twin"
    assert is_in_the_querys_space(memory, NOTE)
