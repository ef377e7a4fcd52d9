"""A whole search: rank, adjust, filter by trust, and cut one page."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, NotRequired

from typing_extensions import TypedDict

from memwell.records import Filter, Memory, SearchMode
from memwell.retrieval import boosts, paths, reranking
from memwell.retrieval.boosts import Decay
from memwell.retrieval.confidence import Confidence
from memwell.retrieval.earlier_texts import with_earlier_texts
from memwell.retrieval.evidence import LIKELY
from memwell.retrieval.newer_notes import newer_notes
from memwell.retrieval.query import Query
from memwell.retrieval.ranking import ByKeywords, Depth, Ranked, in_order, rank
from memwell.settings.options import Eagerness
from memwell.storage import candidates, conflicts, memories
from memwell.storage.engine import Transaction
from memwell.text.entries import needle
from memwell.text.passages import snippet, split_passages
from memwell.text.terms import terms_of
from memwell.trust.scores import groundedness
from memwell.workspace.code import Checkout

if TYPE_CHECKING:
    from memwell.graph.entity_graph import EntityGraph
    from memwell.retrieval.chains import Chain

_MOST_EXPLAINED_TERMS = 20
# So many of the first hits bring a newer note about the same fact along.
_LEADING = 3
# Of the memories that are tied to a search's paths, so many are ranked even if their text would not be drawn.
_MOST_TIED = 300
# The least confidence in a memory that is tied to a path in the query: to that very file, or more loosely.
_TIED_EXACTLY, _TIED_LOOSELY = 0.8, 0.5
# The later side of a conflict answers a query if it has this share of the earlier side's relevance.
# It needs less if it is a good match.
_AS_RELEVANT, _AS_RELEVANT_IF_GOOD = 0.8, 0.5


class Options(NamedTuple):
    mode: SearchMode = "hybrid"
    limit: int = 10
    offset: int = 0
    project: str | None = None
    decay: Decay | None = None
    auto_decay: bool = False
    use_graph: bool = False
    rerank: bool | None = None
    rerank_passages: int = reranking.PASSAGES
    min_confidence: float = 0.0
    min_groundedness: float = 0.0
    # In place of the mode's own.
    depth: Depth | None = None
    # The namespaces whose memories lead. With none, all are equal.
    own: tuple[str, ...] = ()
    # The paths at hand, and the project in which they and those in the query are looked for.
    files: Sequence[str] = ()
    checkout: Checkout | None = None
    follows_paths: bool = False
    eagerness: Eagerness = "normal"


class Step(NamedTuple):
    """A note on the way to a hit, and the name in it that leads on."""

    memory: Memory
    name: str


class Hit(NamedTuple):
    memory: Memory
    query: Query
    ranked: Ranked
    confidence: float
    path: tuple[Step, ...] = ()

    @property
    def snippet(self) -> str:
        content, entry = self.memory.content, self.ranked.candidate.entry
        # With `as_of`, the text shown may be an earlier one than the text that was indexed.
        if entry.span(-1)[1] != len(content):
            wanted = set(self.query.terms)
            spans = split_passages(content)
            return snippet(content, max(spans, key=lambda span: len(wanted & set(terms_of(content[slice(*span)])))))
        return snippet(content, entry.span(self.ranked.best_passage()))


class Found(NamedTuple):
    hits: list[Hit]
    total: int
    has_good_match: bool


def search(
    tx: Transaction,
    query: Query,
    begun: ByKeywords,
    options: Options,
    rerank: Callable[[Sequence[Ranked]], None],
    graph: "EntityGraph | None" = None,
) -> Found:
    """`rerank` is shown the results in their first order, and may change their scores."""
    wanted, begun = begun.wanted, with_earlier_texts(tx, query, begun)
    ties = _ties(tx, query, begun, options)
    ranking = rank(tx, query, begun, ties.closest(), options.own)
    results, best = ranking.results, max((one.relevance for one in ranking.results), default=0.0)
    connected: dict[int, Chain] = {}
    if graph:
        # Few searches ask for the graph, and hooks never do.
        from memwell.retrieval.chains import chains

        def rank_with(keys: list[int]) -> list[Ranked]:
            return rank(tx, query, begun, [*keys, *ties.closest()], options.own).results

        connected, results = chains(graph, query, wanted, results, rank_with)
    if query.vector is None and ties.at_hand:
        # By keyword, a file at hand only favours what has a word of the query.
        results = [one for one in results if one.relevance or one.key in connected or one.key in ties.named]
    confidence = Confidence(query, ranking, begun.keywords)
    judged: dict[int, float] = {}

    def judge(result: Ranked) -> float:
        if result.key not in judged:
            judged[result.key] = max(confidence.of(result, options.eagerness), ties.confidence(result.key))
        return judged[result.key]

    for result in results:
        result.judge = judge
        result.is_foreign = bool(options.own) and result.candidate.namespace not in options.own
        if chain := connected.get(result.key):
            boosts.add_graph_boost(result, chain.strength, best)
        boosts.add_file_boost(result, ties.at_hand.get(result.key, 0), ties.named.get(result.key, 0), ties.share)
    results = in_order(results)
    if query.period:
        for result in results:
            result.scale("date", boosts.period_factor(result, query.period))
        results = in_order(results)
    rerank(results)
    for result in results:
        boosts.break_ties(result, options.project)
    if options.min_confidence:
        results = [result for result in results if result.confidence >= options.min_confidence]

    if options.decay or options.auto_decay or options.min_groundedness:
        loaded = memories.by_key(tx, [result.key for result in results], wanted)
        results = [result for result in results if groundedness(loaded[result.key]) >= options.min_groundedness]
        for result in results if options.decay or options.auto_decay else ():
            result.scale("decay", boosts.decay(loaded[result.key], options.decay, wanted.as_of or tx.now))

    boosts.spread_documents(results)
    boosts.put_own_first(results, query.text)
    ordered = _with_newer_on_first_page(tx, latest_first(tx, in_order(results), wanted), wanted, options.limit)
    page = ordered[options.offset : options.offset + options.limit]
    loaded = memories.by_key(tx, [result.key for result in page], wanted)
    paths = _paths(graph, [connected[one.key] for one in page if one.key in connected]) if graph else {}
    hits = [Hit(loaded[result.key], query, result, result.confidence, paths.get(result.key, ())) for result in page]
    return Found(hits, len(results), any(result.confidence >= LIKELY for result in results))


def _paths(graph: "EntityGraph", chains: Sequence["Chain"]) -> dict[int, tuple[Step, ...]]:
    notes = memories.by_key(graph.tx, [key for chain in chains for key in chain.notes])
    named = graph.describe([entity for chain in chains for entity in chain.through])
    return {
        chain.notes[-1]: tuple(
            Step(notes[key], named[entity].name) for key, entity in zip(chain.notes, chain.through, strict=False)
        )
        for chain in chains
    }


class _Ties(NamedTuple):
    """How closely memories are tied, by their keys: to the files at hand, and to the paths in the query."""

    at_hand: dict[int, float]
    named: dict[int, float]
    # How much of the query those paths make up.
    share: float

    def closest(self) -> list[int]:
        """Of equally close ones, the newer."""
        order = {key: (self.named.get(key, 0), self.at_hand.get(key, 0), key) for key in (*self.named, *self.at_hand)}
        return sorted(order, key=order.__getitem__, reverse=True)[:_MOST_TIED]

    def confidence(self, key: int) -> float:
        if key not in self.named:
            return 0.0
        return _TIED_EXACTLY if self.named[key] == paths.EXACT else _TIED_LOOSELY


def _ties(tx: Transaction, query: Query, begun: ByKeywords, options: Options) -> _Ties:
    root = options.checkout.project.root if options.checkout else None
    named = paths.named_in(query.text, root) if options.follows_paths else []
    if not (named or options.files):
        return _Ties({}, {}, 0.0)
    searched = candidates.namespaces(tx, begun.corpus)
    # The files at hand are this project's, whatever another project calls its own.
    at_hand = paths.tied_to_files(tx, options.files, options.checkout, options.own or searched)
    words = [word for word in query.text.split() if terms_of(word)] if named else []
    share = sum(bool(paths.named_in(word, root)) for word in words) / max(1, len(words))
    return _Ties(at_hand, paths.tied_to_named(tx, named, options.checkout, searched), share)


def latest_first(tx: Transaction, results: list[Ranked], wanted: Filter) -> list[Ranked]:
    """Label the earlier side of each open conflict, and move the later up to just before it if it answers too."""
    by_key = {result.key: result for result in results}
    later: defaultdict[int, list[Ranked]] = defaultdict(list)
    for conflict in conflicts.unresolved(tx, wanted, list(by_key)):
        if conflict.type == "contradicted" and (earlier := by_key.get(conflict.earlier)):
            earlier.outdated_by = earlier.outdated_by or conflict.later_id
            if conflict.later in by_key and _may_go_before(by_key[conflict.later], earlier):
                later[earlier.key].append(by_key[conflict.later])
    if not later:
        return results

    ordered: list[Ranked] = []
    seen: set[int] = set()

    def place(result: Ranked, score: float) -> None:
        if result.key not in seen:
            seen.add(result.key)
            for other in later[result.key]:
                place(other, score)
            if 0 < result.score < score:
                result.factors["newer in a conflict"] = score / result.score
            result.score = score
            ordered.append(result)

    for result in results:
        place(result, result.score)
    return ordered


def _with_newer_on_first_page(tx: Transaction, results: list[Ranked], wanted: Filter, limit: int) -> list[Ranked]:
    """A newer note about the same fact as a leading hit follows that hit, if it would otherwise miss the page."""
    leading, beyond = results[: min(_LEADING, limit - 1)], {result.key: result for result in results[limit:]}
    if not (leading and beyond):
        return results
    keys = [result.key for result in leading]
    newer = {key: memory.key for key, memory in newer_notes(tx, keys, wanted, among=beyond).items()}
    if any(result.outdated_by for result in leading):
        found = reversed(conflicts.unresolved(tx, wanted, keys))
        newer |= {one.earlier: one.later for one in found if one.type == "contradicted" and one.later in beyond}
    ordered: list[Ranked] = []
    for result in leading:
        ordered.append(result)
        # There must be room for it, and another project's note changes nothing in this one.
        other = beyond.get(newer[result.key]) if result.key in newer and len(ordered) < limit else None
        if other and (result.is_foreign or not other.is_foreign):
            if 0 < other.score < result.score:
                other.factors["newer than a close hit"] = result.score / other.score
            other.score = result.score
            ordered.append(beyond.pop(other.key))
    return ordered + results[len(leading) : limit] + list(beyond.values())


def _may_go_before(later: Ranked, earlier: Ranked) -> bool:
    """A flag may be false, so it lifts only what answers the query about as well."""
    if later.is_foreign and not earlier.is_foreign:
        return False
    share = _AS_RELEVANT_IF_GOOD if later.confidence >= LIKELY else _AS_RELEVANT
    return later.relevance + later.from_files >= share * (earlier.relevance + earlier.from_files)


class Explanation(TypedDict):
    from_meaning: float
    from_keywords: float
    keyword_score: float
    phrase_score: float
    confidence: float
    factors: dict[str, float]
    matched_terms: list[str]
    missing_terms: list[str]
    passage: int
    passages: int
    cosine: NotRequired[float]
    rerank_logit: NotRequired[float]
    from_rerank: NotRequired[float]
    from_graph: NotRequired[float]
    from_files: NotRequired[float]
    from_project: NotRequired[float]


def explanation(hit: Hit) -> Explanation:
    """The parts of the score. `from_meaning` and `from_keywords` add up to the first score."""
    ranked, query = hit.ranked, hit.query
    is_matched = {term: needle(term) in ranked.candidate.terms for term in query.terms[:_MOST_EXPLAINED_TERMS]}
    explained: Explanation = {
        "from_meaning": round(ranked.relevance - ranked.from_keywords, 4),
        "from_keywords": round(ranked.from_keywords, 4),
        "keyword_score": round(ranked.keywords.score, 4),
        "phrase_score": round(ranked.keywords.phrases, 4),
        "confidence": round(hit.confidence, 4),
        "factors": {reason: round(factor, 4) for reason, factor in ranked.factors.items() if round(factor, 4) != 1},
        "matched_terms": [term for term, matched in is_matched.items() if matched],
        "missing_terms": [term for term, matched in is_matched.items() if not matched],
        "passage": ranked.best_passage() + 1,
        "passages": ranked.candidate.entry.passage_count,
    }
    if ranked.closeness:
        explained["cosine"] = round(ranked.closeness.cosine, 4)
    if ranked.reranked:
        explained["rerank_logit"] = round(max(ranked.reranked.values()), 4)
        explained["from_rerank"] = round(ranked.from_rerank, 4)
    if ranked.from_graph:
        explained["from_graph"] = round(ranked.from_graph, 4)
    if ranked.from_files:
        explained["from_files"] = round(ranked.from_files, 4)
    if ranked.from_project:
        explained["from_project"] = round(ranked.from_project, 4)
    return explained
