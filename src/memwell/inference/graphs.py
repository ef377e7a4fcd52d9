"""The ONNX graph to run for a model: a published one, or one compiled once from its safetensors."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from memwell.errors import ModelError
from memwell.inference import files
from memwell.log import log

# Raise it when the compiler's output changes.
_COMPILER_VERSION = 1


def graph_of(name: str, folder: Path, *, classifier: bool) -> Path:
    weights = files.require_complete(name, folder)
    if weights.suffix == ".onnx":
        return weights
    graph = _cached_path(weights, classifier)
    if not graph.is_file():
        _compile(name, folder, graph, classifier)
    return graph


def _cached_path(weights: Path, classifier: bool) -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    status = weights.stat()
    identity = repr((str(weights.resolve()), status.st_size, status.st_mtime_ns, classifier, _COMPILER_VERSION))
    return Path(HF_ASSETS_CACHE, "memwell", f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.onnx")


def _compile(name: str, folder: Path, graph: Path, classifier: bool) -> None:
    log("info", "model_compiling", model=name)
    graph.parent.mkdir(parents=True, exist_ok=True)
    # Under its final name a graph is always whole, however many processes compile it at once.
    partial = graph.with_suffix(f".{os.getpid()}.partial")
    role = "classifier" if classifier else "encoder"
    command = [sys.executable, "-P", "-m", "memwell.inference.compiler", str(folder), str(partial), role]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
            raise ModelError(
                f"The model {name} could not be compiled as a {role} ({cause}). If its files are damaged or "
                f"half downloaded, delete them ({files.home_of(name)}) and try again; else choose another model."
            )
        partial.replace(graph)
    finally:
        partial.unlink(missing_ok=True)
