"""Texts as unit vectors."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memwell.inference.files import GRANITE, MINILM, config_of
from memwell.inference.graphs import graph_of
from memwell.inference.network import Floats, Mask, Network

_E5 = re.compile(r"(?<![a-z0-9])e5(?![a-z0-9])", re.IGNORECASE)

# Granite's vectors all point much the same way: unrelated texts have a cosine of 0.7, and most signs are alike.
# Without this mean of varied texts, its cosines are on MiniLM's scale. Stored vectors depend on it: never change it.
_GRANITE_MEAN = Path(__file__).with_name("granite_mean.json")

# No question here has anything to do with any of the notes.
_QUESTIONS = ("which port does the cache listen on", "a recipe for lentil soup", "who won the final")
_NOTES = (
    "The glacier has retreated by two kilometres since it was first surveyed.",
    "Violins are tuned in fifths, and the lowest string is a G.",
    "Invoices are due thirty days after delivery.",
)


class Embedder(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self.dimensions = len(self.embed_query("warm up"))
        # The cosine of unrelated texts. It is near 0 for the two that we know, but 0.7 for some others.
        self.floor = 0.0 if name in (GRANITE, MINILM) else self._measure_floor()

    @abstractmethod
    def embed_passages(self, texts: Sequence[str]) -> Floats: ...

    @abstractmethod
    def embed_query(self, text: str) -> Floats: ...

    def readability(self, text: str) -> float:
        """How well the model knows the language of `text`, from 0 to 1."""
        return 1.0

    def knows_word(self, word: str) -> bool:
        """True only for a word that is surely spelt right."""
        return False

    def _measure_floor(self) -> float:
        questions = np.array([self.embed_query(text) for text in _QUESTIONS])
        return float(np.clip(np.einsum("qd,nd->qn", questions, self.embed_passages(_NOTES)).mean(), 0, 0.9))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled


class LocalEmbedder(Embedder):
    """A transformer run in this process, with the pooling and prompts that its files declare."""

    def __init__(self, name: str, folder: Path) -> None:
        self._network = Network(name, graph_of(name, folder, classifier=False), folder)
        pooling = config_of(folder, "1_Pooling/config.json")
        self._takes_first_token = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        prompts = config_of(folder, "config_sentence_transformers.json").get("prompts") or {}
        # The E5 family needs these prefixes, and says so only in prose.
        if not any(prompts.values()) and _E5.search(Path(name).name):
            prompts = {"query": "query: ", "passage": "passage: "}
        self._query_prompt: str = prompts.get("query") or ""
        self._passage_prompt: str = prompts.get("passage") or prompts.get("document") or ""
        self._mean = np.array(json.loads(_GRANITE_MEAN.read_bytes()), np.float32) if name == GRANITE else None
        super().__init__(name)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        return self._embed([self._passage_prompt + text for text in texts], are_passages=True)

    def embed_query(self, text: str) -> Floats:
        vector: Floats = self._embed([self._query_prompt + text])[0]
        return vector

    def readability(self, text: str) -> float:
        return self._network.readability(text)

    def knows_word(self, word: str) -> bool:
        return self._network.knows_word(word)

    def _embed(self, texts: Sequence[str], *, are_passages: bool = False) -> Floats:
        vectors = self._network.run(texts, self._pool, are_passages=are_passages)
        return vectors if self._mean is None else unit(vectors - self._mean)

    def _pool(self, states: Floats, mask: Mask) -> Floats:
        if states.ndim == 2:
            return unit(states)
        if self._takes_first_token:
            return unit(states[:, 0])
        return unit(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))
