import threading

import pytest

from memwell import Memwell
from memwell.errors import ModelError
from tests.support.ollama import serving
from tests.support.server import ids

NOTE = "Invoices go out on Fridays"


@pytest.fixture(autouse=True)
def ollama(home, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_MODEL", "ollama:small")
    with serving(monkeypatch) as server:
        yield server


def warnings(result):
    return " ".join(result.get("warnings", ()))


@pytest.mark.parametrize("model", ["small", "odd"])
def test_a_store_uses_and_remembers_a_model_of_any_dimension(db_path, monkeypatch, model):
    monkeypatch.setenv("MCP_MEMORY_MODEL", f"ollama:{model}")
    with Memwell(db_path) as memory:
        id = memory.store(NOTE)["memory"]["id"]
        memory.store("The cache is emptied every night")
    monkeypatch.delenv("MCP_MEMORY_MODEL")
    with Memwell(db_path) as memory:
        found = memory.search(NOTE, search_mode="vector", explain=True)
    assert ids(found)[0] == id
    assert found["results"][0]["explanation"]["cosine"] > 0.99


def test_a_model_gets_the_prefixes_that_it_was_trained_with(ollama, db_path, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_MODEL", "ollama:nomic-embed-text:v1.5")
    with Memwell(db_path) as memory:
        memory.store(NOTE)
        memory.search("billing")
    assert {f"search_document: {NOTE}", "search_query: billing"} <= set(ollama.texts)


def test_texts_do_not_pass_through_a_proxy(ollama, db_path, monkeypatch):
    # Asked as a proxy, the stand-in would see a whole URL as the path, and answer 404.
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{ollama.server_port}")
    monkeypatch.setenv("no_proxy", "")
    with Memwell(db_path) as memory:
        assert not warnings(memory.store(NOTE))


@pytest.mark.parametrize(("model", "advice"), [("absent", "ollama pull absent"), ("", "needs the name of a model")])
def test_a_missing_model_is_named_with_the_way_out(db_path, monkeypatch, model, advice):
    monkeypatch.setenv("MCP_MEMORY_MODEL", f"ollama:{model}")
    with Memwell(db_path) as memory:
        assert advice in warnings(memory.store(NOTE))
        assert memory.search("invoices")["total"] == 1


def test_an_address_that_cannot_be_read_is_named(db_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "http://127.0.0.1:port")
    with Memwell(db_path) as memory:
        assert "OLLAMA_HOST must be" in warnings(memory.store(NOTE))


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (500, {"error": "out of memory"}, "out of memory"),
        (200, b"<html>", "holds no vectors"),
        (200, [], "holds no vectors"),
        (200, {"embeddings": []}, "unusable"),
        (200, {"embeddings": [[0.0] * 96]}, "unusable"),
        (200, {"embeddings": [[None] * 96]}, "unusable"),
        (200, {"embeddings": [[0.1] * 48] * 2}, "unusable"),
        (200, {"embeddings": [[0.1] * 48]}, "48 dimensions"),
    ],
)
def test_after_a_bad_answer_keywords_go_on_and_vectors_follow(ollama, memory, remember, status, body, cause):
    remember("The cache is emptied every night")
    ollama.intercept = lambda request: (status, body)
    stored = memory.store(NOTE)
    found = memory.search("invoices")
    assert ids(found) == [stored["memory"]["id"]]
    assert cause in warnings(stored)
    assert cause in warnings(found)

    ollama.intercept = lambda request: None
    memory.embed_waiting()
    assert ids(memory.search(NOTE, search_mode="vector"))[0] == stored["memory"]["id"]


def test_a_search_gives_up_on_a_silent_server_without_showing_its_password(ollama, db_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.url.replace("//", "//me:made-up-word@"))
    released = threading.Event()
    with Memwell(db_path) as memory:
        memory.store(NOTE)
        monkeypatch.setattr("memwell.inference.ollama._SECONDS_TO_LOAD", 0.05)
        monkeypatch.setattr("memwell.inference.ollama._SECONDS_PER_TEXT", 0)
        ollama.intercept = lambda request: released.wait() and None
        found = memory.search("invoices")
        released.set()
    assert found["total"] == 1
    assert "ollama serve" in warnings(found)
    assert "made-up-word" not in warnings(found)


def test_dimensions_that_the_settings_name_are_checked(db_path, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_DIMENSIONS", "384")
    with Memwell(db_path) as memory, pytest.raises(ModelError, match="is 384, but ollama:small gives 96"):
        memory.store(NOTE)
