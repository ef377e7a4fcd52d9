"""Finding out how a new text bears on its neighbours: by rules first, and by the NLI model where they ask for it."""

from collections.abc import Sequence

from memwell.operations.context import Context
from memwell.records import Memory
from memwell.retrieval.neighbours import PLAUSIBLE, Neighbour
from memwell.trust.conflicts import Comparison, compare, statement
from memwell.trust.decision import Finding

_WITHOUT_VECTORS = 0.6


def judge(context: Context, new: Memory, neighbours: Sequence[Neighbour]) -> list[Finding]:
    compared = []
    for near in neighbours:
        closeness = min(_WITHOUT_VECTORS, near.relevance) if near.cosine is None else near.cosine
        texts = statement(near.memory, near.snippet), statement(new, near.snippet)
        is_exempt = new.is_agent_state or near.memory.is_agent_state
        compared.append((near, closeness, texts, Comparison() if is_exempt else compare(*texts, closeness)))
    doubtful = [texts for _, _, texts, comparison in compared if comparison.suspected]
    inferred = dict(zip(doubtful, (context.infer(doubtful) if doubtful else None) or (), strict=False))
    findings = []
    for near, closeness, texts, comparison in compared:
        found = Finding(near.memory, near.snippet, closeness, *comparison.verdict(inferred.get(texts)))
        if found.conflict or near.relevance >= PLAUSIBLE:
            findings.append(found)
    return findings
