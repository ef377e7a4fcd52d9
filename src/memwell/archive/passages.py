"""The parts of an item that are embedded."""

from memwell.storage.archive.records import Item
from memwell.text.entries import MAX_TITLE_IN_PASSAGE
from memwell.text.passages import split_passages

# Embedding is what a user waits for. Keywords still find what is left out.
_MOST_OF_SESSION, _MOST_OF_COMMIT = 16, 3
# "Yes, do that" means little alone, so it is embedded with the next turn, unless that says enough by itself.
_SHORT_TURN, _FULL_TURN = 40, 120


def passages_of(item: Item) -> list[str]:
    """What people and agents said. Of a very long exchange, passages are taken evenly from its start to its end."""
    if item.kind == "commit":
        subject = subject_of(item)
        first, *rest = _split(item.said)[:_MOST_OF_COMMIT] or [""]
        return [first, *(f"{subject}\n{passage}" for passage in rest)] if first else []
    passages: list[str] = []
    for step in item.steps:
        if step.kind in ("user", "agent"):
            follows_short_turn = passages and len(passages[-1].encode()) < _SHORT_TURN
            lead = passages.pop() + "\n" if follows_short_turn and len(step.text.encode()) < _FULL_TURN else ""
            passages += _split(lead + step.text)
    passages = list(dict.fromkeys(passages))
    if len(passages) <= _MOST_OF_SESSION:
        return passages
    return [passages[number * (len(passages) - 1) // (_MOST_OF_SESSION - 1)] for number in range(_MOST_OF_SESSION)]


def subject_of(commit: Item) -> str:
    return commit.said.partition("\n")[0][:MAX_TITLE_IN_PASSAGE]


def _split(text: str) -> list[str]:
    return [passage for start, end in split_passages(text) if (passage := text[start:end].strip())]
