"""Compiling BERT, RoBERTa and ModernBERT weights into an int8 ONNX graph, without torch.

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
# More than a network is ever given.
_POSITIONS = 512
_INPUTS = ("input_ids", "token_type_ids", "attention_mask")


def compile_model(folder: Path, target: Path, *, classifier: bool) -> None:
    """Write a graph that gives each token's state or, for a `classifier`, each text's logits."""
    config = json.loads((folder / "config.json").read_bytes())
    weights = load_file(folder / "model.safetensors")
    if config["model_type"] == "modernbert":
        modern = _ModernBert(config, weights)
        _save(modern.model(modern.output()), target)
    else:
        bert = _Bert(config, weights)
        _save(bert.model(bert.output(classifier=classifier)), target)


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

    def rows_of(self, table: Floats) -> str:
        """Each token's row of `table`."""
        words, scales = _int8(table, axis=1, limit=127)
        rows = self.node("Cast", [self.node("Gather", [words, "input_ids"])], to=TensorProto.FLOAT)
        return self.node("Mul", [rows, self.node("Gather", [scales, "input_ids"])])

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


class _Bert(_Graph):
    def output(self, *, classifier: bool) -> str:
        states = self.embeddings()
        mask = self.node("Cast", ["attention_mask"], to=TensorProto.INT32)
        layers = self._config["num_hidden_layers"]
        for number in range(layers):
            # A classifier reads only the first token, so its last layer need not work out the others.
            states = self.layer(f"encoder.layer.{number}", states, mask, first_only=classifier and number == layers - 1)
        return self.head(states) if classifier else states

    def embeddings(self) -> str:
        rows = self.rows_of(self.weight("embeddings.word_embeddings.weight"))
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


class _ModernBert(_Graph):
    """A few of its tokens and channels are hundreds of times the rest, which one int8 scale would round to zero.

    So the states between the layers are rotated, which spreads the large channels over the others and costs
    nothing, because the weights hold the rotation. Inside the feed-forward, each token has its own scale.
    """

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        super().__init__(config, weights)
        width = config["hidden_size"]
        # It takes out the mean too, which leaves only the division for the layers' normalizations to do.
        self._rotation: Floats = (np.eye(width, dtype=np.float32) - 1 / width) @ _rotation(width)

    def output(self) -> str:
        words = self.rows_of(self.weight("embeddings.tok_embeddings.weight"))
        embedded = self._normalized("embeddings.norm", words)
        states = self.node("MatMul", [embedded, self._rotation])
        mask = self.node("Cast", ["attention_mask"], to=TensorProto.INT32)
        window = self._window()
        for number in range(self._config["num_hidden_layers"]):
            name = f"layers.{number}"
            is_global = number % self._config["global_attn_every_n_layers"] == 0
            if number == 0:
                inputs, matrix = embedded, self.weight(f"{name}.attn.Wqkv.weight").T
            else:
                inputs, matrix = self._scaled(states), self._reading(f"{name}.attn_norm", f"{name}.attn.Wqkv")
            attended = self._attention(inputs, matrix, mask, "" if is_global else window)
            states = self.node("Add", [states, self._product(attended, self._writing(f"{name}.attn.Wo"))])
            states = self.node("Add", [states, self._feed_forward(name, self._scaled(states))])
        return self._normalized("final_norm", self.node("MatMul", [states, self._rotation.T]))

    def _attention(self, inputs: str, matrix: Floats, mask: str, window: str) -> str:
        heads = self._config["num_attention_heads"]
        size = self._config["hidden_size"] // heads
        theta = self._config["local_rope_theta" if window else "global_rope_theta"]
        angles = np.outer(np.arange(_POSITIONS), float(theta) ** -(np.arange(0, size, 2) / size))
        turns = [np.array([0]), np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)]
        query, key, value = (self._product(inputs, part) for part in np.split(matrix, 3, axis=1))
        query, key = (self.node("RotaryEmbedding", [part, *turns], _FUSED) for part in (query, key))
        return self.node("MultiHeadAttention", [query, key, value, "", mask, window], _FUSED, num_heads=heads)

    def _feed_forward(self, name: str, inputs: str) -> str:
        signal, gate = np.split(self._reading(f"{name}.mlp_norm", f"{name}.mlp.Wi"), 2, axis=1)
        inner = self.node("Gelu", [self._product(inputs, signal)], _FUSED)
        inner = self.node("Mul", [inner, self._product(inputs, gate)])
        sizes = self.node("ReduceMax", [self.node("Abs", [inner])], axes=[-1])
        sizes = self.node("Max", [sizes, np.array([1e-12], np.float32)])
        outputs = self._product(self.node("Div", [inner, sizes]), self._writing(f"{name}.mlp.Wo"))
        return self.node("Mul", [outputs, sizes])

    def _window(self) -> str:
        """What a local layer adds to its attention scores, so that a token sees only those near it."""
        length = self.node("Shape", ["input_ids"], start=1, end=2)
        places = self.node("Slice", [np.arange(_POSITIONS), np.array([0]), length])
        column = self.node("Reshape", [places, np.array([1, 1, -1, 1])])
        distances = self.node("Abs", [self.node("Sub", [column, places])])
        is_far = self.node("Greater", [distances, np.array([self._config["local_attention"] // 2])])
        return self.node("Where", [is_far, np.array([-10_000], np.float32), np.array([0], np.float32)])

    def _reading(self, norm: str, name: str) -> Floats:
        """A matrix that takes the rotated states, with the weights of the normalization before it."""
        return self._rotation.T @ (self.weight(f"{name}.weight") * self.weight(f"{norm}.weight")).T

    def _writing(self, name: str) -> Floats:
        """A matrix whose output is added to the rotated states."""
        return self.weight(f"{name}.weight").T @ self._rotation

    def _product(self, inputs: str, matrix: Floats) -> str:
        whole, scales = _int8(matrix, axis=0, limit=_WEIGHT_LIMIT)
        return self.node("DynamicQuantizeMatMul", [inputs, whole, scales[0]], _FUSED)

    def _scaled(self, states: str) -> str:
        ones = np.ones(self._config["hidden_size"], np.float32)
        return self.node("SimplifiedLayerNormalization", [states, ones], epsilon=self._config["norm_eps"])

    def _normalized(self, name: str, inputs: str) -> str:
        scale = self.weight(f"{name}.weight")
        return self.node("LayerNormalization", [inputs, scale], epsilon=self._config["norm_eps"])


def _rotation(size: int) -> Floats:
    """Any rotation that mixes all channels will do. The seed makes every machine compile the same graph."""
    return np.linalg.qr(np.random.default_rng(0).normal(size=(size, size))).Q.astype(np.float32)


def _usual_name(name: str) -> str:
    name = name.removeprefix("bert.").removeprefix("roberta.").removeprefix("model.")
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
