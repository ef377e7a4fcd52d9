"""Searching the archive by keyword alone. Hooks use this module, so it loads no numpy."""

from collections.abc import Sequence

from memwell.archive.excerpts import excerpt
from memwell.archive.hits import Hit
from memwell.archive.pool import Pool
from memwell.archive.sureness import Sureness
from memwell.storage.archive import items
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction
from memwell.text.terms import ends_of, identifiers_in, query_terms

# Files are weighed against a score that is mostly meaning. Keywords alone spread about twice as widely.
_SCALE = 0.5


def search_by_words(
    tx: Transaction, text: str, wanted: Wanted, *, limit: int, files: Sequence[str] = (), here: Sequence[int] = ()
) -> list[Hit]:
    text = ends_of(text.strip())
    terms = query_terms(text)
    pool = Pool(tx, text, terms, wanted, files)
    for narrowed in pool.draws(here, limit):
        pool.draw_by_words(narrowed, limit)
    ranked = pool.ranked({key: _SCALE * pool.words(key) for key in pool.candidates}, here)[:limit]
    found = items.by_key(tx, [key for key, _ in ranked])
    sureness = Sureness(pool, terms, identifiers_in(text))
    return [
        Hit(found[key], score, sureness.by_words(key), excerpt(found[key].item, pool.keywords.rarities), "keyword")
        for key, score in ranked
    ]
