"""Searching the archive by meaning, keywords, recency and shared files."""

from collections.abc import Sequence

from memwell.archive import nearest
from memwell.archive.excerpts import excerpt
from memwell.archive.hits import Hit
from memwell.archive.passages import passages_of
from memwell.archive.pool import Pool
from memwell.archive.sureness import Sureness
from memwell.archive.words import search_by_words
from memwell.retrieval.confidence import Confidence
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import Ranked, Ranking, in_order
from memwell.retrieval.vectors import Closeness, Floats, closeness
from memwell.storage.archive import items, vectors
from memwell.storage.archive.records import Item, Wanted
from memwell.storage.candidates import Candidate
from memwell.storage.engine import Transaction

_NEAREST = 40
# How much meaning counts against keywords, in a language that the model knows.
_MEANING_WEIGHT = {"session": 4.0, "commit": 2.0}
_LEAST_READABILITY = 0.2


def search(
    tx: Transaction, query: Query, wanted: Wanted, *, limit: int, files: Sequence[str] = (), here: Sequence[int] = ()
) -> list[Hit]:
    """The best first, with one hit for a session. `here` are the keys of the caller's project, whose items lead."""
    if query.vector is None or vectors.space(tx) != (query.model, len(query.vector)):
        return search_by_words(tx, query.text, wanted, limit=limit, files=files, here=here)
    pool = Pool(tx, query.text, query.terms, wanted, files)
    for narrowed in pool.draws(here, limit):
        pool.draw_by_words(narrowed, limit)
        pool.add(nearest.nearest(tx, query.vector, narrowed, max(_NEAREST, limit)))
    sureness = Sureness(pool, query.terms, query.identifiers)
    results = _fused(tx, query, query.vector, pool)
    ranked = pool.ranked({key: result.relevance for key, result in results.items()}, here)[:limit]
    confidence = Confidence(query, Ranking(in_order(list(results.values())), pool.corpus.searched), pool.keywords)
    found = items.by_key(tx, [key for key, _ in ranked])
    hits = []
    for key, score in ranked:
        result, item = results[key], found[key].item
        result.candidate = result.candidate._replace(terms=sureness.passage(key))
        sure = min(sureness.ceiling(confidence.everyday_query), confidence.of(result, "normal"))
        # A file that was touched is often not spoken of, so meaning cannot vouch for it.
        if key in pool.files.named:
            sure = max(sure, sureness.by_words(key))
        shown = excerpt(item, pool.keywords.rarities, _meanings(item, result))
        hits.append(Hit(found[key], score, sure, shown, result.match_type))
    return hits


def _fused(tx: Transaction, query: Query, vector: Floats, pool: Pool) -> dict[int, Ranked]:
    """Each item scored as a note would be, before its age and its files count."""
    stored = vectors.of(tx, list(pool.candidates))
    centre = nearest.centre(tx, len(vector))
    near: dict[int, Closeness] = {}
    for kind in ("session", "commit"):
        own = {key: data for key, data in stored.items() if pool.candidates[key].kind == kind}
        # A commit has one subject. An exchange may have several, so only its best passage counts.
        found = closeness(vector, list(own.values()), centre, query.floor, as_whole=kind == "commit")
        near.update(zip(own, found, strict=True))
    results = {}
    for key, one in pool.candidates.items():
        as_note = Candidate(key, "", None, one.time, one.time, 0.0, "", one.terms, stored.get(key))
        results[key] = result = Ranked(as_note, near.get(key), pool.matches[key])
        weight = _MEANING_WEIGHT[one.kind] * max(_LEAST_READABILITY, query.readability) ** 2
        # An item that has neither a vector nor a word of the query was drawn only for its age or its files.
        if result.closeness or result.keywords.score:
            result.fuse(weight / (weight + 1))
    return results


def _meanings(item: Item, result: Ranked) -> dict[str, float]:
    if not result.closeness:
        return {}
    weight = result.meaning_share / (1 - result.meaning_share)
    pairs = zip(passages_of(item), result.closeness.passages, strict=False)
    return {passage: weight * max(0.0, meaning) for passage, meaning in pairs}
