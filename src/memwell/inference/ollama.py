"""An embedder served by Ollama, through its `/api/embed` route."""

from collections.abc import Sequence

import httpx2
import numpy as np

from memwell.errors import ModelError
from memwell.inference.embedder import Embedder, unit
from memwell.inference.files import OLLAMA
from memwell.inference.network import Floats

_TEXTS_PER_REQUEST = 32
# Ollama may have to load the model before it answers.
_TIMEOUT = httpx2.Timeout(120, connect=3)
# Families that are trained with a prefix on queries and on passages, which Ollama does not add.
_PROMPTS = {
    "nomic-embed-text": ("search_query: ", "search_document: "),
    "mxbai-embed-large": ("Represent this sentence for searching relevant passages: ", ""),
}


class OllamaEmbedder(Embedder):
    def __init__(self, name: str, host: str) -> None:
        self._model = name.removeprefix(OLLAMA)
        self._host = host
        # Memories must not travel through a proxy that the environment happens to name.
        self._client = httpx2.Client(base_url=host, timeout=_TIMEOUT, trust_env=False)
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
        try:
            reply = self._client.post("/api/embed", json={"model": self._model, "input": texts, "truncate": True})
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
            vectors = np.array(reply.json()["embeddings"], np.float32).reshape(len(texts), -1)
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"Ollama's answer for {self._model} holds no vectors. Check OLLAMA_HOST.") from error
        if not vectors.size or self.dimensions not in (0, vectors.shape[1]) or not np.isfinite(vectors).all():
            raise ModelError(
                f"Ollama gave unusable vectors of {vectors.shape[1]} dimensions for {self._model}. "
                "If the model was replaced, restart Memwell and run `memwell reembed`."
            )
        return unit(vectors)
