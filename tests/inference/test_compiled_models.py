"""Models that are compiled from safetensors: the published ones, and tiny ones in local folders."""

import json
import os
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from memwell import Memwell
from memwell.errors import ModelError
from memwell.inference import files, models
from tests.support.models import model_folder
from tests.support.server import ids

NOTE = "We chose PostgreSQL over MongoDB because orders need transactions."
TEXTS = [NOTE, "ok", "def load_user_prefs(path): return json.loads(path.read_text())", "Łódź 名前 🙂", NOTE * 40]
WIDTH = 32


def embedder(name):
    return models.embedder(str(name), "").get(wait_for_download=True)


def cross_encoder(name):
    return models.cross_encoder(str(name)).get(wait_for_download=True)


def test_a_compiled_embedder_agrees_with_the_published_graph():
    compiled = embedder("sentence-transformers/all-MiniLM-L6-v2")
    assert files.weights_in(files.find(compiled.name)).suffix == ".safetensors"
    together = compiled.embed_passages(TEXTS)
    published = embedder(files.DEFAULT_EMBEDDER).embed_passages(TEXTS)
    alone = np.array([compiled.embed_query(text) for text in TEXTS])
    # Both are int8, so their errors add up, most of all on a single word.
    cosines = (together * published).sum(axis=1)
    assert cosines.mean() > 0.975
    assert cosines.min() > 0.95
    # Padding is masked, but it moves the scale by which a batch is quantized.
    assert (together * alone).sum(axis=1).min() > 0.95


def test_the_reranker_tells_an_answer_from_its_topic():
    passages = ["Berlin has 3.5 million inhabitants.", "Berlin is known for its museums.", "Soup needs salt. " * 200]
    logits = cross_encoder(files.DEFAULT_RERANKER).logits([("How many people live in Berlin?", p) for p in passages])
    answer, topic, stranger = logits[:, 0]
    assert answer > 5 > 0 > topic > stranger


def test_a_roberta_model_tells_a_change_from_a_restatement():
    model = cross_encoder("cross-encoder/nli-MiniLM2-L6-H768")
    verdicts = {
        ("We deploy on Fridays.", "We never deploy on Fridays."): "contradiction",
        ("The server was restarted by Ana last night.", "Ana restarted the server."): "entailment",
        ("A man is reading a book.", "A man is reading a book about his grandfather."): "neutral",
    }
    assert [model.labels[best] for best in model.logits(list(verdicts)).argmax(axis=1)] == list(verdicts.values())


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets" / "memwell"


@pytest.fixture
def tiny(tmp_path, cache, monkeypatch):
    """A folder with a BERT of one layer and random weights, which the settings name."""
    folder = tmp_path / "tiny"
    folder.mkdir()
    shutil.copy(model_folder() / "tokenizer.json", folder)
    configure(folder)
    random = np.random.default_rng(0)
    layer = "encoder.layer.0"
    weights = {
        f"embeddings.{table}_embeddings.weight": random.normal(size=(rows, WIDTH)) * spread
        for table, rows, spread in [("word", 30_522, 1), ("position", 512, 0.1), ("token_type", 2, 0.1)]
    }
    attention = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for dense in (*attention, "attention.output.dense", "intermediate.dense", "output.dense"):
        weights[f"{layer}.{dense}.weight"] = random.normal(size=(WIDTH, WIDTH)) * 0.05
        weights[f"{layer}.{dense}.bias"] = np.zeros(WIDTH)
    for norm in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{norm}.LayerNorm.weight": np.ones(WIDTH), f"{norm}.LayerNorm.bias": np.zeros(WIDTH)}
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors")
    monkeypatch.setenv("MCP_MEMORY_MODEL", str(folder))
    return folder


def configure(folder, **changes):
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2} | changes
    (folder / "config.json").write_text(json.dumps(config))


def complaint(db_path):
    """What a user is told, who can store and find by keyword all the same."""
    with Memwell(db_path) as memory:
        stored = memory.store(NOTE)
        assert ids(memory.search("MongoDB")) == [stored["memory"]["id"]]
    return " ".join(stored["warnings"])


def test_a_local_folder_is_compiled_once_and_again_when_it_changes(tiny, cache, db_path):
    with Memwell(db_path) as memory:
        id = memory.store(NOTE)["memory"]["id"]
        memory.store("Invoices go out on Fridays.")
        assert ids(memory.search(NOTE, search_mode="vector"))[0] == id
    (graph,) = cache.iterdir()
    written = graph.stat().st_mtime_ns
    abandoned = cache / "killed.1.partial"
    abandoned.mkdir()
    os.utime(abandoned, (0, 0))

    models.embedder(str(tiny), "as another process would").get(wait_for_download=True)
    assert graph.stat().st_mtime_ns == written
    configure(tiny, num_attention_heads=4)
    assert embedder(tiny).dimensions == WIDTH
    assert [path.suffix for path in cache.iterdir()] == ["", ""]


def test_half_precision_and_tensorflows_names_are_read(tiny):
    def old_name(name):
        return "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    weights = load_file(tiny / "model.safetensors")
    save_file({old_name(name): value.astype(np.float16) for name, value in weights.items()}, tiny / "model.safetensors")
    assert embedder(tiny).dimensions == WIDTH


@pytest.mark.parametrize("changes", [{"model_type": "mpnet"}, {"hidden_act": "relu"}])
def test_an_unknown_architecture_is_named_with_the_way_out(tiny, db_path, changes):
    configure(tiny, **changes)
    said = complaint(db_path)
    assert f"{tiny} has the architecture" in said
    assert "onnx/model.onnx" in said


def test_an_unknown_architecture_runs_from_its_own_graph(tiny):
    configure(tiny, model_type="mpnet")
    shutil.copy(files.weights_in(model_folder()), tiny / "model.onnx")
    assert embedder(tiny).dimensions == 384


def test_half_downloaded_weights_are_named_and_leave_nothing_behind(tiny, cache, db_path):
    os.truncate(tiny / "model.safetensors", 1_000_000)
    assert f"half downloaded, delete them ({tiny})" in complaint(db_path)
    assert not list(cache.iterdir())


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_file_is_named(tiny, db_path, file):
    (tiny / file).unlink()
    said = complaint(db_path)
    assert f"{tiny} is missing or lacks" in said
    assert file in said


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_model(tiny, cache, db_path):
    cache.parent.write_text("a file in the folder's place")
    said = complaint(db_path)
    assert "HF_ASSETS_CACHE" in said
    assert "delete" not in said


def test_a_model_that_now_has_another_dimension_is_refused(tiny, db_path, monkeypatch):
    shutil.copy(files.weights_in(model_folder()), tiny / "model.onnx")
    configure(tiny, model_type="mpnet")
    with Memwell(db_path) as memory:
        memory.store(NOTE)
    configure(tiny)
    # As after a restart.
    monkeypatch.setattr(models, "embedder", models.embedder.__wrapped__)
    with Memwell(db_path) as memory, pytest.raises(ModelError, match=r"now gives 32 dimensions.*384.*memwell reembed"):
        memory.search("which database?")
