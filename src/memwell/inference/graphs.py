"""The ONNX graph to run for a model: made once, from its safetensors or its published graph."""

import hashlib
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

from memwell.errors import ModelError
from memwell.inference import files
from memwell.log import log

# Raise it when the compiler's output changes.
_COMPILER_VERSION = 2
_ABANDONED_AFTER_SECONDS = 3600


def graph_of(name: str, folder: Path, *, classifier: bool) -> Path:
    weights = files.require_complete(name, folder)
    _check_role(name, folder, classifier)
    graph = _cached_path(weights, classifier)
    if not graph.is_file():
        try:
            _compile(name, weights, graph, classifier)
        except OSError as error:
            # A published graph runs as it is too, in more memory.
            if weights.suffix == ".onnx":
                return weights
            raise ModelError(
                f"The model {name} could not be compiled into {graph.parent.parent} ({error}). "
                "Set HF_ASSETS_CACHE to a folder that can be written."
            ) from error
    return graph


def _check_role(name: str, folder: Path, classifier: bool) -> None:
    """A cross-encoder would run as an embedder without an error, and give vectors that mean nothing."""
    architectures = files.config_of(folder).get("architectures")
    if architectures and classifier != any(kind.endswith("ForSequenceClassification") for kind in architectures):
        raise ModelError(
            f"The model {name} is no cross-encoder. Choose one that scores pairs of texts."
            if classifier
            else f"The model {name} is a cross-encoder or classifier. Choose an embedding model."
        )


def _cached_path(weights: Path, classifier: bool) -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    status = weights.stat()
    config = files.config_of(weights.parent)
    identity = repr((str(weights.resolve()), status.st_size, status.st_mtime_ns, config, classifier, _COMPILER_VERSION))
    return Path(HF_ASSETS_CACHE, "memwell", hashlib.sha256(identity.encode()).hexdigest()[:24], "model.onnx")


def _compile(name: str, weights: Path, graph: Path, classifier: bool) -> None:
    log("info", "model_compiling", model=name)
    cache = graph.parent.parent
    cache.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(cache)
    # Under its final name a graph's folder is always whole, however many processes compile it at once.
    partial = cache / f"{uuid.uuid4()}.partial"
    partial.mkdir()
    role = "classifier" if classifier else "encoder"
    command = [sys.executable, "-P", "-m", "memwell.inference.compiler", str(weights), str(partial / graph.name), role]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            cause = (done.stderr.decode(errors="replace").strip().splitlines() or [f"exit status {done.returncode}"])[
                -1
            ]
            raise ModelError(
                f"The model {name} could not be compiled ({cause}). If its files are damaged or "
                f"half downloaded, delete them ({files.home_of(name)}) and try again; else choose another model."
            )
        try:
            partial.rename(graph.parent)
        except OSError:
            if not graph.is_file():
                raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _remove_abandoned(cache: Path) -> None:
    """What processes left that were killed while they compiled."""
    for partial in cache.glob("*.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(partial)
