"""Wording a commit or a part of a session so that it can be understood without the archive."""

import re
from collections.abc import Sequence

from memwell.storage.archive.records import Step, Stored
from memwell.text.times import to_iso

_TITLE, _QUESTION, _COMMAND, _ANSWER = 80, 600, 200, 2_000
# "Go on" and "yes please" do not say what a session is about.
_WORDS_OF_A_QUESTION = 4
_TRAILER = re.compile(r"^(?:[\w-]+-by|Change-Id|Cc):.*\n?", re.IGNORECASE | re.MULTILINE)


def origin(stored: Stored) -> str:
    if stored.item.kind == "commit":
        return f"commit {stored.item.id.removeprefix('commit:')}"
    return f"{stored.agent} session {stored.session}"


def title_and_text(stored: Stored, around: Sequence[Stored]) -> tuple[str, str]:
    """`around` holds the item and its neighbours, in which its question or its answer may lie."""
    if stored.item.kind == "commit":
        title = text = _cut(_TRAILER.sub("", stored.item.said), _ANSWER)
    else:
        title, text = _exchange(stored, around)
    dated = f"From {origin(stored)}, {to_iso(stored.item.time)[:10]}."
    return _cut(title.strip().partition("\n")[0], _TITLE), f"{text}\n\n{dated}".strip()


def _exchange(stored: Stored, around: Sequence[Stored]) -> tuple[str, str]:
    place = [one.key for one in around].index(stored.key)
    steps = list(stored.item.steps)
    for later in around[place + 1 :]:
        if _of("user", later.item.steps):
            break
        steps += later.item.steps
    earlier = [step for one in around[:place] for step in one.item.steps]
    asked = [*_of("user", steps), *reversed(_of("user", earlier))]
    question = next((step.text for step in asked if _says_enough(step)), asked[0].text if asked else "")
    answers = _of("agent", steps)
    # The last answer is the outcome, and the longest of this item is most likely what the search found.
    longest = max(_of("agent", stored.item.steps), key=lambda step: len(step.text), default=None)
    answer = "\n\n".join(dict.fromkeys(_cut(step.text, _ANSWER) for step in (longest, *answers[-1:]) if step))
    parts = {"Asked": _cut(question, _QUESTION)}
    if failures := _of("failed", steps):
        failure = failures[-1]
        parts["Failed"] = f"{_cut(failure.text, _COMMAND)}\n{_cut(failure.output, _QUESTION)}".strip()
        steps = steps[steps.index(failure) :]
    if failures or not answer:
        parts["Ran"] = "; ".join(_cut(step.text, _COMMAND) for step in _of("ran", steps)[:3])
    parts["Edited"] = ", ".join(list(dict.fromkeys(path for step in steps for path in step.paths))[:10])
    parts["Answer"] = answer
    return question or answer, "\n\n".join(f"{label}: {text}" for label, text in parts.items() if text)


def _of(kind: str, steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.kind == kind]


def _says_enough(step: Step) -> bool:
    return len(step.text.split()) >= _WORDS_OF_A_QUESTION or not step.text.isascii()


def _cut(text: str, most: int) -> str:
    text = text.strip()
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + "…"
