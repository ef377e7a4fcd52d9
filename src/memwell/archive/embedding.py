"""Giving the archive's items their vectors."""

from typing import TYPE_CHECKING

from memwell.archive import nearest
from memwell.archive.passages import passages_of
from memwell.archive.report import Progress, Report
from memwell.retrieval.vectors import quantize
from memwell.storage.archive import items, vectors
from memwell.storage.archive.database import Archive

if TYPE_CHECKING:
    from memwell.inference.embedder import Embedder

_ITEMS_PER_STEP = 64
_DISCARDED_PER_STEP = 1_000


def embed_waiting(archive: Archive, embedder: "Embedder", report: Report, progress: Progress) -> None:
    """Newest first. Each step is saved, so a run that is killed loses only a few seconds of work."""
    space = embedder.name, embedder.dimensions
    _change_space(archive, space)
    with archive.read() as tx:
        total = vectors.count_waiting(tx)
    done, last = 0, None
    while True:
        with archive.read() as tx:
            places = vectors.waiting(tx, last, _ITEMS_PER_STEP)
            batch = items.by_key(tx, [key for _, key in places])
        if not places:
            return
        passages = {key: passages_of(stored.item) for key, stored in batch.items()}
        texts = list(dict.fromkeys(text for own in passages.values() for text in own))
        rows = quantize(embedder.name, embedder.embed_passages(texts)).rows() if texts else []
        row_of = dict(zip(texts, rows, strict=True))
        embedded = {key: b"".join(row_of[text] for text in own) for key, own in passages.items()}
        with archive.write() as tx:
            if vectors.space(tx) != space:
                report.warnings.append("Another process has changed the archive's model, and embeds the rest.")
                return
            report.embedded += nearest.add(tx, embedded, embedder.dimensions)
        done, last = done + len(places), places[-1]
        progress(done, max(done, total))


def _change_space(archive: Archive, space: tuple[str, int]) -> None:
    """The new model is named only when the last vector of the old one is gone."""
    while True:
        with archive.write() as tx:
            if vectors.space(tx) == space:
                return
            if not vectors.discard_some(tx, _DISCARDED_PER_STEP):
                vectors.set_space(tx, *space)
