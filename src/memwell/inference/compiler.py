"""Compiling BERT and RoBERTa weights into an int8 ONNX graph, without torch.

The graph uses ONNX Runtime's fused transformer operators. Weights have a scale for each column, and
activations are quantized as they arrive. It runs as a process of its own, so that the memory
which the full weights take goes back to the system.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Floats = NDArray[np.float32]

_FUSED = "com.microsoft"
# Processors without VNNI add pairs of products in 16 bits, which full-range weights can overflow.
_WEIGHT_LIMIT = 63
_INPUTS = ("input_ids", "token_type_ids", "attention_mask")


def compile_model(folder: Path, target: Path, *, classifier: bool) -> None:
    """Write a graph that gives each token's state or, for a `classifier`, each text's logits."""
    config = json.loads((folder / "config.json").read_bytes())
    graph = _Graph(config, load_file(folder / "model.safetensors"))
    states = graph.embeddings()
    mask = graph.node("Cast", ["attention_mask"], to=TensorProto.INT32)
    layers = config["num_hidden_layers"]
    for number in range(layers):
        # A classifier reads only the first token, so its last layer need not work out the others.
        states = graph.layer(f"encoder.layer.{number}", states, mask, first_only=classifier and number == layers - 1)
    _save(graph.model(graph.head(states) if classifier else states), target)


def _save(model: onnx.ModelProto, target: Path) -> None:
    """Weights in a file of their own are mapped, not copied, which saves a third of a server's memory."""
    onnx.save(model, target, save_as_external_data=True, location="weights", size_threshold=100_000)


class _Graph:
    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = {_usual_name(name): value for name, value in weights.items()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def weight(self, name: str) -> Floats:
        return self._weights[name].astype(np.float32)

    def node(self, operator: str, inputs: list[str | NDArray[Any]], domain: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def embeddings(self) -> str:
        words, scales = _int8(self.weight("embeddings.word_embeddings.weight"), axis=1, limit=127)
        rows = self.node("Cast", [self.node("Gather", [words, "input_ids"])], to=TensorProto.FLOAT)
        rows = self.node("Mul", [rows, self.node("Gather", [scales, "input_ids"])])
        types = self.weight("embeddings.token_type_embeddings.weight")
        rows = self.node("Add", [rows, self.node("Gather", [types, "token_type_ids"]) if len(types) > 1 else types])
        # RoBERTa numbers its positions from just after the padding id.
        first = 0 if self._config["model_type"] == "bert" else self._config.get("pad_token_id", 1) + 1
        table = self.weight("embeddings.position_embeddings.weight")[None, first:]
        length = self.node("Shape", ["input_ids"], start=1, end=2)
        positions = self.node("Slice", [table, np.array([0]), length, np.array([1])])
        return self._normalized("embeddings.LayerNorm", rows, positions)

    def layer(self, name: str, states: str, mask: str, *, first_only: bool) -> str:
        asking = self.node("Slice", [states, np.array([0]), np.array([1]), np.array([1])]) if first_only else states
        query = self._dense(f"{name}.attention.self.query", asking)
        key, value = (self._dense(f"{name}.attention.self.{part}", states) for part in ("key", "value"))
        heads = self._config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", [query, key, value, "", mask], _FUSED, num_heads=heads)
        attended = self._dense(f"{name}.attention.output.dense", attended)
        states = self._normalized(f"{name}.attention.output.LayerNorm", attended, asking)
        inner = self.node("Gelu", [self._dense(f"{name}.intermediate.dense", states)], _FUSED)
        return self._normalized(f"{name}.output.LayerNorm", self._dense(f"{name}.output.dense", inner), states)

    def head(self, states: str) -> str:
        is_bert = self._config["model_type"] == "bert"
        hidden, out = ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        pooled = self.node("Tanh", [self._exact_dense(hidden, self.node("Flatten", [states]))])
        return self._exact_dense(out, pooled)

    def _dense(self, name: str, inputs: str) -> str:
        matrix, scales = _int8(self.weight(f"{name}.weight").T, axis=0, limit=_WEIGHT_LIMIT)
        return self.node("DynamicQuantizeMatMul", [inputs, matrix, scales[0], "", self.weight(f"{name}.bias")], _FUSED)

    def _exact_dense(self, name: str, inputs: str) -> str:
        return self.node("Gemm", [inputs, self.weight(f"{name}.weight"), self.weight(f"{name}.bias")], transB=1)

    def _normalized(self, name: str, inputs: str, skip: str) -> str:
        # Two plain operators measured three times as fast as the fused SkipLayerNormalization.
        total = self.node("Add", [inputs, skip])
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", [total, scale, bias], epsilon=self._config.get("layer_norm_eps", 1e-12))

    def model(self, output: str) -> onnx.ModelProto:
        used = {name for node in self._nodes for name in node.input}
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in _INPUTS
            if name in used
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)


def _usual_name(name: str) -> str:
    name = name.removeprefix("bert.").removeprefix("roberta.")
    # Checkpoints that came from TensorFlow keep its names.
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _int8(matrix: Floats, axis: int, limit: int) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(matrix).max(axis=axis, keepdims=True), 1e-12) / limit
    return np.rint(matrix / scales).astype(np.int8), scales


if __name__ == "__main__":
    source, target = Path(sys.argv[1]), Path(sys.argv[2])
    if source.suffix == ".onnx":
        _save(onnx.load(source), target)
    else:
        compile_model(source.parent, target, classifier=sys.argv[3] == "classifier")
