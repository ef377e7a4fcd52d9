"""How the confidence of a note carries over to the archive. Hooks use this module, so it loads no numpy."""

from collections.abc import Sequence

from memwell.archive.pool import Pool
from memwell.retrieval import evidence
from memwell.retrieval.evidence import BY_WORDS, WordEvidence
from memwell.text.entries import needle

# What a query says of its own is counted in words that are not typed in every project. Notes never repeat a prompt
# such as "run the tests again", but past sessions do, word for word. So a query that says little has no good match.
_SAYS_NOTHING, _SAYS_ENOUGH = 0.3, 1.0


class Sureness:
    def __init__(self, pool: Pool, terms: Sequence[str], names: Sequence[str]) -> None:
        self._pool = pool
        self._names = [needle(name) for name in names]
        self._words = WordEvidence(terms, names, pool.keywords, pool.corpus.searched)
        self.ceiling = min(1.0, max(0.0, (self._words.own_words - _SAYS_NOTHING) / (_SAYS_ENOUGH - _SAYS_NOTHING)))

    def passage(self, key: int) -> str:
        """The terms of an item's best passage, and the query's names that it has anywhere.

        A long exchange shares many words with any query by chance, so the rest of it is no evidence.
        """
        terms = self._pool.candidates[key].terms
        best = terms.split("\n")[2 + self._pool.matches[key].best_passage]
        return "\n\n" + best + "".join(name for name in self._names if name in terms)

    def by_words(self, key: int) -> float:
        found = self._words.of(self.passage(key), self._pool.matches[key])
        return min(self.ceiling, evidence.confidence(evidence.log_odds(evidence.weights_of(BY_WORDS), found), "normal"))
