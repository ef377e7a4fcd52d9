"""Where a model's files are: in a local folder, or in the Hugging Face cache after one download."""

from pathlib import Path

from memwell.errors import ModelError
from memwell.log import log

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"

# A repository can change under its name; vectors in a store must not.
_REVISIONS = {DEFAULT_EMBEDDER: "751bff37182d3f1213fa05d7196b954e230abad9"}

_REQUIRED = ("config.json", "tokenizer.json")
_OPTIONAL = ("1_Pooling/config.json",)
# In order of preference.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def home_of(name: str) -> Path:
    """The local folder that `name` is, or its repository's place in the cache."""
    # Only the constants: the client that would look this up takes longer to import than the model to load.
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(name) if Path(name).is_absolute() else Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))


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


def weights_in(folder: Path) -> Path | None:
    return next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)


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
        weights = next((file for file in _WEIGHTS if file in offered), None)
        if weights is None or not offered.issuperset(_REQUIRED):
            raise ModelError(f"The repository {name} lacks {_needs()}. Choose another model.")
        paths = [
            hf_hub_download(name, file, revision=revision)
            for file in (*_REQUIRED, *(file for file in _OPTIONAL if file in offered), weights)
        ]
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"The model {name} could not be downloaded ({cause}). "
            "Check its name and the network, or name a local folder that holds it."
        ) from error
    return Path(paths[0]).parent


def require_complete(name: str, folder: Path) -> Path:
    """The path of the weights."""
    weights = weights_in(folder)
    if weights is None or not all((folder / file).is_file() for file in _REQUIRED):
        raise ModelError(f"The model folder {name} is missing or lacks {_needs()}. Put the files there again.")
    return weights


def _needs() -> str:
    return f"{', '.join(_REQUIRED)} or weights ({', '.join(_WEIGHTS)})"
