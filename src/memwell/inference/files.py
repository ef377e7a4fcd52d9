"""Where a model's files are: in a local folder, or in the Hugging Face cache after one download."""

import errno
import json
from pathlib import Path
from typing import Any

from memwell.errors import ModelError
from memwell.log import log

MINILM = "Xenova/all-MiniLM-L6-v2"
GRANITE = "ibm-granite/granite-embedding-small-english-r2"
DEFAULT_EMBEDDER = MINILM
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_NLI = "cross-encoder/nli-MiniLM2-L6-H768"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OLLAMA = "ollama:"

# A repository can change under its name; vectors in a store must not.
_REVISIONS = {
    MINILM: "751bff37182d3f1213fa05d7196b954e230abad9",
    GRANITE: "2ab6fa8ea2d674564defd37171ae19079b864b33",
    DEFAULT_RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    DEFAULT_NLI: "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    MULTILINGUAL_EMBEDDER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.ENOTDIR)
_REQUIRED = ("config.json", "tokenizer.json")
_OPTIONAL = ("1_Pooling/config.json", "config_sentence_transformers.json")
_SAFETENSORS = "model.safetensors"
# In order of preference.
_WEIGHTS = ("onnx/model_quantized.onnx", _SAFETENSORS, "onnx/model.onnx", "model.onnx")
_COMPILED_ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "modernbert")


def home_of(name: str) -> Path:
    """The local folder that `name` is, or its repository's place in the cache. Ollama keeps its own."""
    # Only the constants: the client that would look this up takes longer to import than the model to load.
    from huggingface_hub.constants import HF_HUB_CACHE

    if Path(name).is_absolute() or name.startswith(OLLAMA):
        return Path(name)
    return Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))


def find(name: str) -> Path | None:
    """The model's folder, if it can be had without the network."""
    repository = home_of(name)
    if repository == Path(name):
        return repository
    main = repository / "refs" / "main"
    try:
        folder = repository / "snapshots" / (_REVISIONS.get(name) or main.read_text(encoding="utf-8").strip())
        return folder if all((folder / file).is_file() for file in _REQUIRED) and weights_in(folder) else None
    except (OSError, ValueError):
        # Missing or unreadable: the download mends it, or names the cause.
        return None


def config_of(folder: Path, file: str = "config.json") -> dict[str, Any]:
    """One of the model's JSON files; empty if it has no such file."""
    path = folder / file
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def weights_in(folder: Path) -> Path | None:
    return next((folder / file for file in _usable_weights(folder) if (folder / file).is_file()), None)


def _usable_weights(folder: Path) -> list[str]:
    can_compile = _can_compile(config_of(folder))
    return [file for file in _WEIGHTS if can_compile or file != _SAFETENSORS]


def _can_compile(config: dict[str, Any]) -> bool:
    if config.get("model_type") == "modernbert":
        return (
            config.get("architectures") == ["ModernBertModel"]
            and config.get("hidden_activation") == "gelu"
            and all(config.get(key) for key in ("global_rope_theta", "local_rope_theta"))
            and not any(config.get(key) for key in ("attention_bias", "mlp_bias", "norm_bias"))
        )
    return (
        config.get("model_type") in _COMPILED_ARCHITECTURES
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def download(name: str) -> Path:
    """Fetch the few files that we need. The weights come last, so a folder that has them is complete."""
    import httpx2
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.constants import HF_HUB_ETAG_TIMEOUT

    log("info", "model_downloading", model=name)
    revision = _REVISIONS.get(name)
    try:
        # `list_repo_files` takes no timeout, and would wait on a silent server for ever.
        listing = model_info(name, revision=revision, timeout=HF_HUB_ETAG_TIMEOUT)
        offered = {file.rfilename for file in listing.siblings or ()}
        if not offered.issuperset(_REQUIRED):
            raise _incomplete(name)
        folder = Path(hf_hub_download(name, "config.json", revision=revision)).parent
        weights = next((file for file in _usable_weights(folder) if file in offered), None)
        if weights is None:
            raise _unknown_architecture(name, folder) if _SAFETENSORS in offered else _incomplete(name)
        for file in ("tokenizer.json", *(file for file in _OPTIONAL if file in offered), weights):
            hf_hub_download(name, file, revision=revision)
    except (OSError, ValueError, ImportError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"The model {name} could not be downloaded ({cause}). {_way_out(name, error)}") from error
    return folder


def _way_out(name: str, error: BaseException) -> str:
    import ssl
    from urllib.request import getproxies

    import httpx2
    from huggingface_hub.constants import HF_HUB_OFFLINE

    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    if HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set. Unset it, and run `memwell download`."
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return "The server's certificate is not trusted. If your company uses its own, name that in SSL_CERT_FILE."
    if any(isinstance(cause, OSError) and cause.errno in _DISK_ERRORS for cause in causes):
        return f"The disk is full, or {home_of(name).parent} cannot be written. Make room, or set HF_HOME elsewhere."
    if any(isinstance(cause, httpx2.HTTPStatusError) or getattr(cause, "response", None) for cause in causes):
        return "Check its name, or name a local folder that holds it."
    # A proxy's address may hold a password, so only the variables are named.
    if proxies := [f"{scheme.upper()}_PROXY" for scheme in ("https", "all") if scheme in getproxies()]:
        return f"Check the proxy in {' and '.join(proxies)}, or name a local folder that holds the model."
    return "This machine may be offline. Check the network, or name a local folder that holds the model."


def require_complete(name: str, folder: Path) -> Path:
    """The path of the weights."""
    if not all((folder / file).is_file() for file in _REQUIRED):
        raise _incomplete(name)
    if weights := weights_in(folder):
        return weights
    raise _unknown_architecture(name, folder) if (folder / _SAFETENSORS).is_file() else _incomplete(name)


def _incomplete(name: str) -> ModelError:
    return ModelError(
        f"The model {name} is missing or lacks {', '.join(_REQUIRED)} or weights ({', '.join(_WEIGHTS)}). "
        "Put the files there again, or choose another model."
    )


def _unknown_architecture(name: str, folder: Path) -> ModelError:
    return ModelError(
        f"The model {name} has the architecture {config_of(folder).get('model_type')}, and only plain "
        f"{', '.join(_COMPILED_ARCHITECTURES)} can be compiled. Choose a copy that has onnx/model.onnx."
    )
