"""For a search as of an earlier time: what memories said then. The index holds only what they say now."""

from memwell.retrieval.keywords import Keywords
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import ByKeywords
from memwell.storage import candidates, memories, versions
from memwell.storage.candidates import TermCount
from memwell.storage.engine import Transaction
from memwell.text.entries import Entry, needle

# Of the memories that have been rewritten since, this many are read: those that were rewritten first.
_MOST_READ = 2_000


def with_earlier_texts(tx: Transaction, query: Query, begun: ByKeywords) -> ByKeywords:
    """Where a memory's text of that time has more of the query's words, it is ranked by that text's words."""
    wanted, corpus = begun.wanted, begun.corpus
    if wanted.as_of is None or begun.keywords is None:
        return begun
    then = memories.by_key(tx, versions.rewritten_since(tx, wanted, _MOST_READ), wanted)
    entries = {key: Entry.of(memory) for key, memory in then.items()}
    words = [needle(term) for term in query.terms]
    better = [
        now._replace(spans=entries[now.key].spans, terms=entries[now.key].terms, vectors=None)
        for now in candidates.load(tx, list(entries), wanted, len(entries))
        if sum(word in entries[now.key].terms for word in words) > sum(word in now.terms for word in words)
    ]
    if not better:
        return begun
    gone = {term: TermCount(1, 0) for term in query.terms if any(needle(term) in one.terms for one in better)}
    keywords = Keywords(tx, corpus, query.terms, gone | candidates.term_counts(tx, corpus, query.terms))
    pool = [*(candidate for candidate, _ in begun.drawn.values()), *better]
    return begun._replace(keywords=keywords, drawn={one.key: (one, keywords.match(one.terms)) for one in pool})
