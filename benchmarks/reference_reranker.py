"""The reference design's reranker: an fp32 cross-encoder that reads one candidate at a time.

Its graph is built from the published weights with Memwell's compiler, but without any of that compiler's
shortcuts: nothing is quantized, and the last layer works out every token, as an exported graph does.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from memwell.inference.compiler import _Bert

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
MAX_TOKENS = 512


class _ExactGraph(_Bert):
    def embeddings(self) -> str:
        words, types = (
            self.node("Gather", [self.weight(f"embeddings.{table}_embeddings.weight"), ids])
            for table, ids in (("word", "input_ids"), ("token_type", "token_type_ids"))
        )
        table = self.weight("embeddings.position_embeddings.weight")[None]
        length = self.node("Shape", ["input_ids"], start=1, end=2)
        positions = self.node("Slice", [table, np.array([0]), length, np.array([1])])
        return self._normalized("embeddings.LayerNorm", self.node("Add", [words, types]), positions)

    def _dense(self, name: str, inputs: str) -> str:
        product = self.node("MatMul", [inputs, self.weight(f"{name}.weight").T])
        return self.node("Add", [product, self.weight(f"{name}.bias")])


class Reranker:
    def __init__(self, options: onnxruntime.SessionOptions) -> None:
        config = json.loads(Path(_model_file("config.json")).read_bytes())
        graph = _ExactGraph(config, load_file(_model_file("model.safetensors")))
        states = graph.embeddings()
        for number in range(config["num_hidden_layers"]):
            # A pair that is read alone has no padding to mask.
            states = graph.layer(f"encoder.layer.{number}", states, "", first_only=False)
        first_token = graph.node("Slice", [states, np.array([0]), np.array([1]), np.array([1])])
        model = graph.model(graph.head(first_token)).SerializeToString()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(_model_file("tokenizer.json")).compile()

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        return [self._score(query, text) for text in texts]

    def _score(self, query: str, text: str) -> float:
        pair = self._tokenizer.encode((query, text), padding=None, truncation=Truncation(MAX_TOKENS))
        inputs = {"input_ids": np.array([pair.ids], np.int64), "token_type_ids": np.array([pair.type_ids], np.int64)}
        return float(self._session.run(None, inputs)[0][0, 0])


def _model_file(name: str) -> str:
    return hf_hub_download(MODEL, name, revision=REVISION)
