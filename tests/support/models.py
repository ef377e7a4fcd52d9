"""The default embedder's files."""

from memwell.inference import files


def model_folder():
    """Downloads them if need be. A server does not wait for that, so call this before relying on one's vectors."""
    return files.find(files.DEFAULT_EMBEDDER) or files.download(files.DEFAULT_EMBEDDER)
