"""An embedder served by Ollama, through its `/api/embed` route."""

import re
from collections.abc import Sequence

import httpx2
import numpy as np

from memwell.errors import ModelError
from memwell.inference.embedder import Embedder, unit
from memwell.inference.files import OLLAMA
from memwell.inference.network import Floats

_TEXTS_PER_REQUEST = 32
# Ollama may have to load the model first. Yet a search must fall back to keywords before its client gives up.
_SECONDS_TO_LOAD = 25
_SECONDS_PER_TEXT = 3
# Families that are trained with a prefix on queries and on passages, which Ollama does not add.
_PROMPTS = {
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    "nomic-embed-text": ("search_query: ", "search_document: "),
    "mxbai-embed-large": ("Represent this sentence for searching relevant passages: ", ""),
}


class OllamaEmbedder(Embedder):
    def __init__(self, name: str, host: str) -> None:
        self._model = name.removeprefix(OLLAMA)
        if not self._model:
            raise ModelError(f"`{OLLAMA}` needs the name of a model, as in {OLLAMA}nomic-embed-text.")
        # Messages reach agents and logs, so they leave out a password in the address.
        self._host = re.sub(r"(?<=//).*@", "", host)
        try:
            # Memories must not travel through a proxy that the environment happens to name.
            self._client = httpx2.Client(base_url=host, trust_env=False)
        except httpx2.InvalidURL as error:
            raise ModelError(f"OLLAMA_HOST must be a host or a URL, which {self._host} is not.") from error
        self._query_prompt, self._passage_prompt = _PROMPTS.get(self._model.partition(":")[0], ("", ""))
        self.dimensions = 0
        super().__init__(name)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        prompted = [self._passage_prompt + text for text in texts]
        starts = range(0, len(texts), _TEXTS_PER_REQUEST)
        return np.concatenate([self._embed(prompted[start : start + _TEXTS_PER_REQUEST]) for start in starts])

    def embed_query(self, text: str) -> Floats:
        vector: Floats = self._embed([self._query_prompt + text])[0]
        return vector

    def _embed(self, texts: list[str]) -> Floats:
        request = {"model": self._model, "input": texts, "truncate": True}
        timeout = httpx2.Timeout(_SECONDS_TO_LOAD + _SECONDS_PER_TEXT * len(texts), connect=3)
        try:
            reply = self._client.post("/api/embed", json=request, timeout=timeout)
        except httpx2.HTTPError as error:
            raise ModelError(
                f"Ollama does not answer at {self._host} for the model {self._model} ({error}). "
                "Start it with `ollama serve`, or set OLLAMA_HOST."
            ) from error
        if reply.is_error:
            raise ModelError(
                f"Ollama refused the model {self._model} ({reply.status_code}: {reply.text[:200].strip()}). "
                f"Check that it is an embedding model, and run `ollama pull {self._model}`."
            )
        try:
            vectors = np.array(reply.json()["embeddings"], np.float32)
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"Ollama's answer for {self._model} holds no vectors. Check OLLAMA_HOST.") from error
        is_one_each = vectors.ndim == 2 and len(vectors) == len(texts)
        if not (is_one_each and np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise ModelError(f"Ollama gave unusable vectors for {self._model}. Check that it is an embedding model.")
        if self.dimensions not in (0, vectors.shape[1]):
            raise ModelError(
                f"Ollama now gives {vectors.shape[1]} dimensions for {self._model}, not {self.dimensions}. "
                "If the model was replaced, restart Memwell and run `memwell reembed`."
            )
        return unit(vectors)
