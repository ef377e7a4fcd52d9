"""How the confidence of a note carries over to the archive. Hooks use this module, so it loads no numpy."""

from collections.abc import Sequence

from memwell.archive.pool import Pool
from memwell.retrieval import evidence
from memwell.retrieval.evidence import BY_WORDS, WordEvidence
from memwell.text.entries import needle

# What a query says of its own is counted in words that are not typed in every project. Notes never repeat a prompt
# such as "run the tests again", but past sessions do, word for word. So a query that says little has no good match.
_SAYS_NOTHING, _SAYS_ENOUGH = 0.5, 1.0
# Our list of everyday words is English. In other languages, an archive of some size shows which words are common.
_TELLING_SIZE, _RARE_ENOUGH = 200, 0.4
# A query that is closer than this to everyday prompts needs more words of its own.
_NEAR_EVERYDAY, _WORDS_FOR_NEARNESS = 0.35, 5


class Sureness:
    def __init__(self, pool: Pool, terms: Sequence[str], names: Sequence[str]) -> None:
        self._pool = pool
        self._names = [needle(name) for name in names]
        self._words = WordEvidence(terms, names, pool.keywords, pool.corpus.searched)
        self._says = sum(map(self._weight, terms))

    def _weight(self, term: str) -> float:
        # A small number usually points into the conversation, as in "do 1 and 3".
        if term.isdecimal() and len(term) < 3:
            return 0.0
        rarity = self._pool.keywords.rarities.get(term, 1.0) if self._pool.corpus.memories >= _TELLING_SIZE else 1.0
        return min(1.0, rarity / _RARE_ENOUGH) / (1 + evidence.everyday_words().get(term, 0)) ** 2

    def ceiling(self, everyday: float = 0.0) -> float:
        """The highest confidence that this query allows, given its cosine with everyday prompts."""
        says = self._says - _WORDS_FOR_NEARNESS * max(0.0, everyday - _NEAR_EVERYDAY)
        return min(1.0, max(0.0, (says - _SAYS_NOTHING) / (_SAYS_ENOUGH - _SAYS_NOTHING)))

    def passage(self, key: int) -> str:
        """The terms of an item's best passage, and the query's names that it has anywhere.

        A long exchange shares many words with any query by chance, so the rest of it is no evidence.
        """
        terms = self._pool.candidates[key].terms
        best = terms.split("\n")[2 + self._pool.matches[key].best_passage]
        return "\n\n" + best + "".join(name for name in self._names if name in terms)

    def by_words(self, key: int) -> float:
        found = self._words.of(self.passage(key), self._pool.matches[key])
        odds = evidence.log_odds(evidence.weights_of(BY_WORDS), found)
        return min(self.ceiling(), evidence.confidence(odds, "normal"))
