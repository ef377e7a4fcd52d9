"""Loading a model's tokenizer, which can begin before numpy and ONNX Runtime are imported."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from tokenizers import CompiledTokenizer, Tokenizer

_early: dict[Path, Future[CompiledTokenizer]] = {}


def begin_loading(folder: Path) -> None:
    """It leaves the interpreter free, so a server does it beside its imports."""
    worker = ThreadPoolExecutor(1, thread_name_prefix="memwell-tokenizer")
    _early[folder] = worker.submit(_load, folder)
    worker.shutdown(wait=False)


def tokenizer_in(folder: Path) -> CompiledTokenizer:
    early = _early.pop(folder, None)
    return early.result() if early else _load(folder)


def _load(folder: Path) -> CompiledTokenizer:
    return Tokenizer.from_file(folder / "tokenizer.json").compile()
