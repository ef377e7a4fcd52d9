from contextlib import closing

import pytest

from benchmarks.datasets import Document
from benchmarks.reference import CANDIDATES, Reference, fuse, shared_reranker
from benchmarks.reference_reranker import MODEL
from memwell.inference import models

NOTES = [
    Document("mail", "Outgoing mail is caught by Mailpit on port 8025."),
    Document("deploy", "Roll back a release with argo undo.", "Deploys"),
    Document("long", "The garden needs water in summer. " * 100 + "The gate code is zx81q."),
]


@pytest.fixture
def reference(tmp_path):
    with closing(Reference(tmp_path / "reference.db")) as reference:
        reference.add(NOTES)
        yield reference


def test_a_note_is_found_in_other_words(reference):
    assert reference.search("revert a broken deployment", limit=1, rerank=False) == [NOTES[1]]


def test_keywords_reach_beyond_the_embedded_opening(reference):
    assert reference.search("zx81q", limit=1, rerank=False) == [NOTES[2]]


@pytest.mark.parametrize("query", ['"unclosed AND (', "???"])
def test_punctuation_is_no_syntax_error(reference, query):
    assert len(reference.search(query, limit=10, rerank=False)) == len(NOTES)


def test_the_fp32_reranker_agrees_with_the_int8_one():
    query, texts = "which port catches mail", [note.text for note in NOTES[:2]]
    int8 = models.cross_encoder(MODEL).get(wait_for_download=True).logits([(query, text) for text in texts])
    scores = shared_reranker().scores(query, texts)
    assert scores[0] > scores[1] + 5
    assert scores == pytest.approx(int8[:, 0].tolist(), abs=0.5)


def test_the_reranker_orders_fifty_candidates(reference, monkeypatch):
    reference.add([Document(str(number), f"Mail rule {number}.") for number in range(60)])
    read = []

    def prefer_the_last(query, texts):
        read.extend(texts)
        return list(range(len(texts)))

    monkeypatch.setattr(shared_reranker(), "scores", prefer_the_last)
    found = reference.search("mail rule", limit=2, rerank=True)
    assert len(read) == CANDIDATES
    assert [document.text for document in found] == [read[-1], read[-2]]


def test_fusion_prefers_what_both_lists_hold():
    assert fuse([[1, 2, 3], [3]]) == [3, 1, 2]
