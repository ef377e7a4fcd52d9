"""Cues: the situations in which a memory should come back, which callers know as `recall_when`."""

from collections.abc import Iterable, Sequence

from memwell.records import MAX_CUE_LENGTH, MAX_CUES


def tidied(cues: Iterable[str]) -> tuple[str, ...]:
    """Each cue on one line, without blank ones and without those that repeat another in any letter case."""
    distinct: dict[str, str] = {}
    for cue in cues:
        if line := " ".join(cue.split()):
            distinct.setdefault(line.casefold(), line)
    return tuple(distinct.values())


def joined(older: Iterable[str], newer: Iterable[str]) -> tuple[str, ...]:
    """Both lists in one. If that is too many, the oldest give way."""
    return tidied([*older, *newer])[-MAX_CUES:]


def beyond_limits(cues: Sequence[str]) -> str | None:
    """What is wrong with the cues, as the rest of a sentence that begins with the field's name."""
    if len(cues) > MAX_CUES:
        return f"must have at most {MAX_CUES} cues, and has {len(cues)}. Keep the likeliest situations"
    if (longest := max(map(len, cues), default=0)) > MAX_CUE_LENGTH:
        return f"must have at most {MAX_CUE_LENGTH} characters in a cue, and one has {longest}. Use short phrases"
    return None


def fitted(cues: Iterable[str]) -> tuple[str, ...]:
    """As much of the cues as the limits allow, for where there is no caller who could be asked for fewer."""
    return tidied(cue[:MAX_CUE_LENGTH] for cue in tidied(cues))[:MAX_CUES]
