"""Finding the memories that a search will score.

Keyword and vector search both rank without the filter first, which is cheap, and then check the best in order.
When too few pass, they rank again among the memories that pass, so a filter never loses a match.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memwell.records import Filter
from memwell.storage import memories
from memwell.storage.engine import Transaction
from memwell.storage.filters import one_of, visible, where
from memwell.text.entries import Entry, without_cues

# How many times the wanted number is ranked before the filter is checked.
_OVERFETCH = 8
_DRAWN_AMONG_CUES = 100
_TEXT_VECTORS = "coalesce((SELECT t.vectors FROM text_vectors t WHERE t.memory = m.key), e.vectors)"


class Candidate(NamedTuple):
    key: int
    namespace: str
    # The document that it is a chunk of.
    parent_id: str | None
    created_at: int
    asserted_at: int
    importance_score: float
    spans: str
    terms: str
    # None while the memory waits for its vectors.
    vectors: bytes | None

    @property
    def entry(self) -> Entry:
        return Entry(self.spans, self.terms)


class Corpus(NamedTuple):
    """Sizes over all that the caller may see, and the shelves on which a filter can be met."""

    memories: int
    passages: int
    terms: int
    visible_shelves: list[int]
    shelves: list[int]
    # How many memories are on `shelves`.
    searched: int


class TermCount(NamedTuple):
    visible: int
    on_shelves: int


class WeightedTerm(NamedTuple):
    term: str
    weight: float
    postings: int


def corpus(tx: Transaction, wanted: Filter) -> Corpus:
    condition, parameters = visible(tx.view, "s")
    sql = f"""
        SELECT memories, passages, terms, shelf, namespace, scope, access_level FROM shelves s
        WHERE memories > 0 AND {condition}
    """
    total_memories = total_passages = total_terms = searched = 0
    visible_shelves, shelves = [], []
    for size, passages, terms, shelf, namespace, scope, access_level in tx.rows(sql, **parameters):
        total_memories += size
        total_passages += passages
        total_terms += terms
        visible_shelves.append(shelf)
        if (
            (wanted.namespaces is None or namespace in wanted.namespaces)
            and wanted.scope in (None, scope)
            and wanted.access_level in (None, access_level)
            and not (wanted.without_user_scope and scope == "user")
        ):
            shelves.append(shelf)
            searched += size
    return Corpus(total_memories, total_passages, total_terms, visible_shelves, shelves, searched)


def namespaces(tx: Transaction, within: Corpus) -> list[str]:
    sql = "SELECT DISTINCT namespace FROM shelves WHERE shelf IN (SELECT value FROM each(:shelves))"
    return [namespace for (namespace,) in tx.rows(sql, shelves=within.shelves)]


def term_counts(tx: Transaction, within: Corpus, terms: Sequence[str]) -> dict[str, TermCount]:
    """In how many memories each term occurs. Terms that occur in none are left out."""
    sql = """
        SELECT c.term, sum(c.memories),
               sum(CASE WHEN c.shelf IN (SELECT value FROM each(:shelves)) THEN c.memories ELSE 0 END)
        FROM each(:terms) AS t CROSS JOIN term_counts c
        WHERE c.term = t.value AND +c.shelf IN (SELECT value FROM each(:visible))
        GROUP BY c.term
    """
    rows = tx.rows(sql, terms=terms, shelves=within.shelves, visible=within.visible_shelves)
    return {term: TermCount(total, on_shelves) for term, total, on_shelves in rows}


def terms_from(tx: Transaction, within: Corpus, start: str, limit: int) -> list[str]:
    """The commonest terms that begin with `start`."""
    sql = """
        SELECT term FROM term_counts
        WHERE term >= :start AND term < :end AND +shelf IN (SELECT value FROM each(:shelves))
        GROUP BY term ORDER BY sum(memories) DESC, term LIMIT :limit
    """
    rows = tx.rows(sql, start=start, end=start + "\U0010ffff", shelves=within.shelves, limit=limit)
    return [term for (term,) in rows]


def load(tx: Transaction, keys: Sequence[int], wanted: Filter, limit: int) -> list[Candidate]:
    """The first `limit` of `keys` that pass the filter."""
    condition, parameters = where(tx.view, wanted)
    vectors = _TEXT_VECTORS if wanted.without_cues else "e.vectors"
    sql = f"""
        SELECT m.key, m.namespace, m.parent_id, m.created_at, m.asserted_at, m.importance_score, e.spans, e.terms,
               CASE WHEN e.space = (SELECT space FROM state) THEN {vectors} END
        FROM each(:keys) AS k CROSS JOIN memories m CROSS JOIN entries e
        WHERE m.key = k.value AND e.memory = m.key AND {condition}
    """
    found: list[Candidate] = []
    start = 0
    while len(found) < limit and start < len(keys):
        # Batches grow, so that a narrow filter does not take many small queries.
        end = start + max(limit - len(found), start // 2)
        found += map(Candidate._make, tx.rows(sql, keys=keys[start:end], **parameters))
        start = end
    if len(found) > limit:
        places = {key: place for place, key in enumerate(keys)}
        found.sort(key=lambda candidate: places[candidate.key])
    if wanted.without_cues:
        return [candidate._replace(terms=without_cues(candidate.terms)) for candidate in found[:limit]]
    return found[:limit]


def nearest(tx: Transaction, vector: bytes, within: Corpus, wanted: Filter, limit: int) -> list[Candidate]:
    count = limit * tx.vector_index.overfetch
    keys = tx.vector_index.nearest(tx, vector, within.shelves, count)
    found = load(tx, keys, wanted, limit)
    if len(found) < limit and len(keys) == count:
        keys = tx.vector_index.nearest(tx, vector, within.shelves, limit, among=memories.keys(tx, wanted))
        found = load(tx, keys, wanted, limit)
    # The index holds vectors that lean towards cues, so the nearest by text alone may lie further down its list.
    if wanted.without_cues and len(found) == limit < _DRAWN_AMONG_CUES and _any_has_cues(tx, found):
        return nearest(tx, vector, within, wanted, _DRAWN_AMONG_CUES)
    return found


def _any_has_cues(tx: Transaction, found: Sequence[Candidate]) -> bool:
    sql = "SELECT 1 FROM each(:keys) AS k CROSS JOIN text_vectors t WHERE t.memory = k.value LIMIT 1"
    return bool(tx.rows(sql, keys=[candidate.key for candidate in found]))


def matching(
    tx: Transaction, terms: Sequence[WeightedTerm], within: Corpus, wanted: Filter, limit: int, budget: int
) -> list[Candidate]:
    """The best keyword matches, from about `budget` postings of the rarest terms."""
    allowances: dict[WeightedTerm, int | None] = {}
    remaining = budget
    for term in sorted(terms, key=lambda term: (term.postings, term.term)):
        if remaining > 0:
            allowances[term] = None if term.postings <= remaining else remaining
            remaining -= term.postings
    keys = _best_by_postings(tx, allowances, within, None, limit * _OVERFETCH)
    found = load(tx, keys, wanted, limit)
    if len(found) < limit and (remaining <= 0 or len(keys) == limit * _OVERFETCH):
        share = max(limit, budget // len(terms))
        keys = _best_by_postings(tx, dict.fromkeys(terms, share), within, wanted, limit)
        found = load(tx, keys, wanted, limit)
    return found


def _best_by_postings(
    tx: Transaction, allowances: Mapping[WeightedTerm, int | None], within: Corpus, wanted: Filter | None, limit: int
) -> list[int]:
    """Rank by a rough BM25 over each term's postings: all of them, or as many of the newest as it is allowed."""
    source, condition = "postings p", "TRUE"
    parameters: dict[str, object] = {}
    if wanted:
        filters, parameters = where(tx.view, wanted)
        source, condition = "postings p CROSS JOIN memories m", f"m.key = p.memory AND {filters}"
    on_shelves = one_of("p.shelf", "shelves", within.shelves, parameters)
    selects = []
    for n, (term, allowance) in enumerate(allowances.items()):
        parameters |= {f"term{n}": term.term, f"weight{n}": term.weight, f"newest{n}": allowance}
        select = f"""
            SELECT p.memory, :weight{n} * p.frequency / (p.frequency + 0.3 + :slope * p.length) AS score
            FROM {source} WHERE p.term = :term{n} AND {on_shelves} AND {condition}
        """
        newest = f"SELECT * FROM ({select} ORDER BY p.memory DESC LIMIT :newest{n}) AS term{n}"
        selects.append(newest if allowance else select)
    sql = f"""
        SELECT memory FROM ({" UNION ALL ".join(selects)}) AS scores
        GROUP BY memory ORDER BY sum(score) DESC, memory DESC LIMIT :limit
    """
    slope = 0.9 * within.memories / max(1, within.terms)
    return [key for (key,) in tx.rows(sql, slope=slope, limit=limit, **parameters)]
