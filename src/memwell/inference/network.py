"""Running an ONNX transformer over texts, in batches of bounded size."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Truncation

from memwell.errors import ModelError
from memwell.inference import priority
from memwell.inference.files import config_of
from memwell.inference.tokenizer import tokenizer_in

Floats = NDArray[np.float32]
Mask = NDArray[np.int64]

_MAX_TOKENS = 256
# Small batches of like length waste no time on padding, and keep memory level.
_TOKENS_PER_BATCH = 512
# One thread to a batch, and batches side by side, is faster than threads within a batch.
_WORKERS = ThreadPoolExecutor(min(4, os.cpu_count() or 1), thread_name_prefix="memwell-model")
# Bulk work has threads of its own, so that a search never queues behind it.
_BULK_WORKERS = ThreadPoolExecutor(min(4, os.cpu_count() or 1), thread_name_prefix="memwell-bulk")

# English vocabularies have some 30,000 to 50,000 tokens, multilingual ones over 100,000.
_MULTILINGUAL_VOCABULARY = 100_000
# Of English text, an English vocabulary holds at least this share of the words whole.
_WHOLE_WORDS = 0.7
_WORD = re.compile(r"[^\W\d_]{2,40}")


class Network:
    def __init__(self, name: str, graph: Path, folder: Path, *, is_seldom_used: bool = False) -> None:
        """A network that `is_seldom_used` holds its weights only while it runs."""
        self._name = name
        self._tokenizer = tokenizer_in(folder)
        self._is_multilingual = self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY
        # RoBERTa spends two of its positions on padding.
        self._truncation = Truncation(min(_MAX_TOKENS, config_of(folder).get("max_position_embeddings", 512) - 2))
        self._graph = graph
        self._session = None if is_seldom_used else _session_of(graph, is_brief=False)

    def run(
        self,
        texts: Sequence[str | tuple[str, str]],
        reduce: Callable[[Floats, Mask], Floats],
        *,
        are_passages: bool = False,
    ) -> Floats:
        """A row for each text or pair: what `reduce` makes of the network's output and attention mask."""
        encodings = [self._tokenizer.encode(text, padding=None, truncation=self._truncation) for text in texts]
        batches = list(_batches(encodings))
        session = self._session or self._brief_session()

        def run_batch(batch: list[int]) -> Floats:
            return reduce(*self._forward(session, [encodings[place] for place in batch]))

        def run_when_free(batch: list[int]) -> Floats:
            with priority.bulk_step():
                return run_batch(batch)

        is_bulk = priority.is_bulk(outside_calls=are_passages and len(texts) > 1)
        run, workers = (run_when_free, _BULK_WORKERS) if is_bulk else (run_batch, _WORKERS)
        if len(encodings) == 1:
            return run(batches[0])
        outputs = np.concatenate(list((map if len(batches) == 1 else workers.map)(run, batches)))
        return outputs[np.argsort(np.concatenate(batches))]

    def readability(self, text: str) -> float:
        """How well the model knows the language of `text`, from 0 to 1: it splits words that it never saw."""
        words = _WORD.findall(text[:400])
        if self._is_multilingual or not words:
            return 1.0
        pieces = (self._tokenizer.encode(f" {word}", add_special_tokens=False, padding=None) for word in words)
        # A script that the vocabulary lacks comes out as one unknown token, which is no known word.
        whole = sum(len(piece) == 1 and word.isascii() for word, piece in zip(words, pieces, strict=True))
        return min(1.0, whole / len(words) / _WHOLE_WORDS)

    def knows_word(self, word: str) -> bool:
        """Whether the vocabulary has the word whole, which it has for common words and not for their misspellings."""
        return word.isascii() and len(self._tokenizer.encode(f" {word}", add_special_tokens=False, padding=None)) == 1

    def _brief_session(self) -> onnxruntime.InferenceSession:
        try:
            return _session_of(self._graph, is_brief=True)
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ModelError(
                f"The model {self._name} could not be loaded ({error}). Delete {self._graph.parent}, and try again."
            ) from error

    def _forward(self, session: onnxruntime.InferenceSession, encodings: list[Encoding]) -> tuple[Floats, Mask]:
        ids, types, mask = np.zeros((3, len(encodings), max(map(len, encodings))), np.int64)
        for row, encoding in enumerate(encodings):
            length = len(encoding)
            ids[row, :length], types[row, :length], mask[row, :length] = encoding.ids, encoding.type_ids, 1
        given = {"input_ids": ids, "token_type_ids": types, "attention_mask": mask}
        try:
            inputs = {node.name: given[node.name] for node in session.get_inputs()}
            (output,) = session.run([session.get_outputs()[0].name], inputs)
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ModelError(f"The model {self._name} failed to run ({error}). Choose another model.") from error
        return output, mask


def _session_of(graph: Path, *, is_brief: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # The arena would keep the memory of the largest batch for good.
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    if is_brief:
        # The weights are then read from the mapped file, which all processes share. It opens in a seventh of the time.
        options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])


def _batches(encodings: list[Encoding]) -> Iterator[list[int]]:
    batch: list[int] = []
    for place in sorted(range(len(encodings)), key=lambda place: len(encodings[place])):
        if batch and (len(batch) + 1) * len(encodings[place]) > _TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(place)
    yield batch
