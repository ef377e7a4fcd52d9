"""Cues: the situations in which a memory should come back, which callers know as `recall_when`."""

from collections.abc import Iterable

from memwell.records import MAX_CUE_LENGTH, MAX_CUES


def tidied(cues: Iterable[str]) -> tuple[str, ...]:
    """Each cue on one line, without blank ones and without those that repeat another in any letter case."""
    distinct: dict[str, str] = {}
    for cue in cues:
        if line := " ".join(cue.split()):
            distinct.setdefault(line.casefold(), line)
    return tuple(distinct.values())


def fitted(cues: Iterable[str]) -> tuple[str, ...]:
    """As much of the cues as the limits allow, for where there is no caller who could be asked for fewer."""
    return tidied(cue[:MAX_CUE_LENGTH] for cue in tidied(cues))[:MAX_CUES]
