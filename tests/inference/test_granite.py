"""The compiled ModernBERT embedder, and the mean that is taken out of its vectors."""

import json
from importlib.resources import files as package_files
from pathlib import Path

import numpy as np
import pytest

from memwell import Memwell
from memwell.inference import files, models

HERE = Path(__file__).parent
# From transformers in fp32: the first token's state as a unit vector. The last text is longer than the local window.
REFERENCE = [json.loads(line) for line in (HERE / "granite_reference.jsonl").read_text("utf-8").splitlines()]
VARIED = (HERE / "varied_texts.txt").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def granite():
    return models.embedder(files.GRANITE, "").get(wait_for_download=True)


@pytest.fixture(scope="module")
def uncentred(granite):
    """Under the name of its folder, it is a model like any other."""
    return models.embedder(str(files.find(granite.name)), "").get(wait_for_download=True)


def test_it_agrees_with_the_reference_implementation_alone_and_padded(uncentred):
    texts = [row["text"] for row in REFERENCE]
    expected = np.array([row["vector"] for row in REFERENCE])
    alone = np.array([uncentred.embed_query(text) for text in texts])
    assert (alone * expected).sum(axis=1).min() > 0.996
    assert (uncentred.embed_passages(texts) * expected).sum(axis=1).min() > 0.996
    # Here the padding is longer than the local window.
    assert (uncentred.embed_passages([texts[1], texts[-1]]) * expected[[1, -1]]).sum(axis=1).min() > 0.996


def test_the_shipped_mean_is_that_of_the_varied_texts(uncentred):
    shipped = json.loads((package_files("memwell.inference") / "granite_mean.json").read_bytes())
    assert np.linalg.norm(uncentred.embed_passages(VARIED).mean(axis=0) - shipped) < 0.03


def test_unrelated_texts_are_near_zero_and_differ_in_half_their_signs(granite):
    notes = granite.embed_passages(["Invoices go out on Fridays.", "Violins are tuned in fifths.", "Glaciers melt."])
    question = granite.embed_query("on which day do we send invoices?")
    answer, *strangers = notes @ question
    assert answer > 0.3
    assert np.abs(strangers).max() < 0.15
    assert 0.4 < ((notes[1:] > 0) == (question > 0)).mean() < 0.6
    assert granite.floor == 0


def test_a_store_of_granite_merges_tags_as_any_other(db_path, monkeypatch):
    monkeypatch.setenv("MCP_MEMORY_MODEL", files.GRANITE)
    with Memwell(db_path) as memory:
        memory.call("store_memory", content="First note", tags=["migration", "postgres"])
        stored = memory.call("store_memory", content="Second note", tags=["migrations", "postgresql"])
    assert stored["tags"] == ["migration", "postgresql"]


def test_it_knows_that_it_reads_only_english(granite):
    assert granite.readability("Why does the nightly build fail on Windows?") == 1
    assert granite.readability("Warum schlägt der nächtliche Durchlauf ständig fehl?") < 0.6
    assert granite.readability("为什么夜间构建会失败") == 0
