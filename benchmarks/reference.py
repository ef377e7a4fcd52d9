"""The design that Memwell is compared with, rebuilt after the description of mcp-memory-graph.

The fp32 embedder reads each memory's opening, sqlite-vec scans every vector, FTS5 requires every word
of the query, and reciprocal rank fusion joins the two lists. In its default mode, a cross-encoder then
reorders the best 50.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import apsw
import numpy as np
import onnxruntime
import sqlite_vec  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from benchmarks.datasets import Document
from benchmarks.reference_reranker import Reranker

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
OPENING_TOKENS = 512  # All that the model can read.
BATCH = 16
CANDIDATES = 50
FUSION_K = 60

# Memwell syncs a write to disk before it replies, so the reference does too. Mapping the file into memory
# takes a third off the vector scan.
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA mmap_size = {2**30};
    CREATE TABLE IF NOT EXISTS memories (n INTEGER PRIMARY KEY, id TEXT UNIQUE, title TEXT, content TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, content, content=memories, content_rowid=n);
    CREATE VIRTUAL TABLE IF NOT EXISTS vectors USING vec0(embedding float[{DIMENSIONS}]);
"""


def model_file(name: str) -> str:
    """The path of one of the embedder's files, downloaded on first use."""
    return hf_hub_download(MODEL, name, revision=REVISION)


def _session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # Threads that spin after a call would take the processor from whichever system is timed next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


class Embedder:
    def __init__(self) -> None:
        tokenizer = Tokenizer.from_file(model_file("tokenizer.json"))
        # The published file pads every text to 128 tokens, which would slow short ones several times over.
        tokenizer.padding = Padding()
        tokenizer.truncation = Truncation(max_length=OPENING_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(
            model_file("onnx/model.onnx"), _session_options(), providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, a row per text. Texts of like length share a batch, to waste little on padding."""
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for start in range(0, len(texts), BATCH):
            batch = by_length[start : start + BATCH]
            vectors[batch] = self._pool([texts[index] for index in batch])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _pool(self, texts: Sequence[str]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(["last_hidden_state"], inputs)[0]
        # The sum has the direction of the mean, and only the direction is kept.
        pooled: NDArray[np.float32] = np.einsum("btd,bt->bd", tokens, mask.astype(np.float32))
        return pooled


_shared_embedder = cache(Embedder)


@cache
def shared_reranker() -> Reranker:
    return Reranker(_session_options())


def _whole_text(document: Document) -> str:
    return "\n".join(filter(None, (document.title, document.text)))


class Reference:
    def __init__(self, path: Path) -> None:
        self._embedder = _shared_embedder()
        self._db = apsw.Connection(str(path))
        self._db.enable_load_extension(True)
        self._db.load_extension(sqlite_vec.loadable_path())
        self._db.execute(_SCHEMA).fetchall()

    def close(self) -> None:
        self._db.close()

    def add(self, documents: Sequence[Document]) -> None:
        """Embed and index the documents in one transaction."""
        vectors = self._embedder.embed([_whole_text(document) for document in documents])
        with self._db:
            for document, vector in zip(documents, vectors, strict=True):
                fields = (document.title, document.text)
                self._db.execute("INSERT INTO memories VALUES (NULL, ?, ?, ?)", (document.id, *fields))
                row = self._db.last_insert_rowid()
                self._db.execute("INSERT INTO words(rowid, title, content) VALUES (?, ?, ?)", (row, *fields))
                self._db.execute("INSERT INTO vectors(rowid, embedding) VALUES (?, ?)", (row, vector.tobytes()))

    def search(self, query: str, limit: int, *, rerank: bool) -> list[Document]:
        best = fuse([self._nearest(query), self._matching(query)])[: CANDIDATES if rerank else limit]
        fetch = "SELECT id, content, title FROM memories WHERE n = ?"
        found = [Document(*self._db.execute(fetch, (row,)).get) for row in best]
        if rerank:
            scores = shared_reranker().scores(query, [_whole_text(document) for document in found])
            found = [document for _, document in sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0])]
        return found[:limit]

    def _nearest(self, query: str) -> list[int]:
        # Between unit vectors, the default Euclidean distance ranks as cosine does.
        sql = "SELECT rowid FROM vectors WHERE embedding MATCH ? AND k = ? ORDER BY distance"
        return [row for (row,) in self._db.execute(sql, (self._embedder.embed([query]).tobytes(), CANDIDATES))]

    def _matching(self, query: str) -> list[int]:
        all_words = " ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        if not all_words:
            return []
        sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?"
        return [row for (row,) in self._db.execute(sql, (all_words, CANDIDATES))]


def fuse(rankings: Iterable[Sequence[int]]) -> list[int]:
    """Reciprocal rank fusion."""
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, row in enumerate(ranking, 1):
            scores[row] += 1 / (FUSION_K + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)
