"""Searching the archive by keyword alone. Hooks use this module, so it loads no numpy."""

from collections.abc import Sequence

from memwell.archive.hits import Hit
from memwell.storage.archive import items, keywords
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction
from memwell.text.terms import query_terms, terms_of


def search_by_words(tx: Transaction, text: str, wanted: Wanted, *, limit: int, files: Sequence[str] = ()) -> list[Hit]:
    if not (terms := query_terms(text)):
        return []
    keys = keywords.matching(tx, terms, wanted, limit)
    found = items.by_key(tx, keys)
    shares = {key: len(set(terms_of(found[key].item.text)).intersection(terms)) / len(terms) for key in keys}
    return [Hit(found[key], shares[key], shares[key], found[key].item.text[:300], "keyword") for key in keys]
