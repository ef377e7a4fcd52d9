"""Texts as unit vectors."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memwell.inference import files
from memwell.inference.network import Floats, Mask, Network

_MAX_TOKENS = 256
# English vocabularies have some 30,000 to 50,000 tokens, multilingual ones over 100,000.
_MULTILINGUAL_VOCABULARY = 100_000
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f]")


class Embedder:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        weights = files.require_complete(name, folder)
        self._network = Network(name, weights, folder / "tokenizer.json", _MAX_TOKENS)
        pooling = folder / "1_Pooling" / "config.json"
        self._first_token = pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        self._is_multilingual = self._network.tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY
        self.dimensions = len(self.embed_query("warm up"))

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        return self._network.run(texts, self._pool)

    def embed_query(self, text: str) -> Floats:
        vector: Floats = self._network.run([text], self._pool)[0]
        return vector

    def readability(self, text: str) -> float:
        """The share of `text`, from 0 to 1, that is in a script which the model was trained on."""
        if self._is_multilingual or text.isascii():
            return 1.0
        letters = "".join(filter(str.isalpha, text))
        return len(_LATIN.findall(letters)) / len(letters.encode()) if letters else 1.0

    def _pool(self, states: Floats, mask: Mask) -> Floats:
        if states.ndim == 3:
            states = states[:, 0] if self._first_token else np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        unit: Floats = states / np.maximum(np.linalg.norm(states, axis=1, keepdims=True), 1e-9)
        return unit
