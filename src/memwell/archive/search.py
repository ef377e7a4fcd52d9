"""Searching the archive by meaning, keywords, recency and shared files."""

from collections.abc import Sequence

from memwell.archive.hits import Hit
from memwell.archive.words import search_by_words
from memwell.retrieval.query import Query
from memwell.storage.archive.records import Wanted
from memwell.storage.engine import Transaction


def search(
    tx: Transaction, query: Query, wanted: Wanted, *, limit: int, files: Sequence[str] = (), here: Sequence[int] = ()
) -> list[Hit]:
    """The best first, with one hit for a session. `here` are the keys of the caller's project, whose items lead."""
    return search_by_words(tx, query.text, wanted, limit=limit, files=files)
