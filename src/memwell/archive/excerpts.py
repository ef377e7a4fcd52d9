"""The part of an item that a search shows."""

from collections.abc import Mapping

from memwell.archive.passages import subject_of
from memwell.storage.archive.records import Item, Step
from memwell.text.passages import MAX_CHARACTERS, snippet, split_passages
from memwell.text.terms import terms_of

# A command or its output is shown only if it fits clearly better than what was said.
_NOT_SAID = 0.7
_ROOM_FOR_ANSWER = 100


def excerpt(item: Item, rarities: Mapping[str, float], meanings: Mapping[str, float] = {}) -> str:
    """`rarities` weigh the query's terms. `meanings` holds what each embedded passage adds to that share of them."""
    texts = [_shown(step) for step in item.steps]
    total = sum(rarities.values()) or 1.0
    best, place, span = -1.0, 0, (0, 0)
    for number, (step, text) in enumerate(zip(item.steps, texts, strict=True)):
        is_said = step.kind in ("user", "agent", "commit")
        for start, end in split_passages(text):
            if not (part := text[start:end].strip()):
                continue
            fit = sum(rarities[term] for term in rarities.keys() & terms_of(part)) / total
            meaning = max((value for passage, value in meanings.items() if part in passage), default=0.0)
            fit = fit + meaning if is_said else _NOT_SAID * fit * (1 + max(meanings.values(), default=0.0))
            if fit > best:
                best, place, span = fit, number, (start, end)
    if best < 0:
        return ", ".join(item.files)[:MAX_CHARACTERS]
    shown = snippet(texts[place], span)
    if item.kind == "commit":
        return f"{subject_of(item)}\n{shown}" if shown.startswith("…") else shown
    # A question alone helps nobody. The agent's last words in the exchange are usually its answer.
    answers = [step.text.strip() for step in item.steps[place:] if step.kind == "agent"]
    room = MAX_CHARACTERS - len(shown)
    if item.steps[place].kind != "agent" and answers and room >= _ROOM_FOR_ANSWER:
        answer = answers[-1] if len(answers[-1]) <= room else answers[-1][: room - 1].rsplit(" ", 1)[0] + "…"
        return f"{'User: ' if item.steps[place].kind == 'user' else ''}{shown}\nAgent: {answer}"
    return shown


def _shown(step: Step) -> str:
    if step.kind == "edited":
        return f"Edited {', '.join(step.paths)}"
    return f"$ {step.text}\n{step.output}".strip() if step.kind in ("ran", "failed") else step.text.strip()
