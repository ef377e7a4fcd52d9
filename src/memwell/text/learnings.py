"""Picking decisions, fixes and rules out of prose by their cue phrases."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from memwell.records import LearningCategory
from memwell.text.corrections import corrections_in
from memwell.text.sameness import folded
from memwell.text.sanitize import sanitize
from memwell.text.terms import STOP_WORDS, terms_of

MOST_LEARNINGS = 20

_SHORTEST, _LONGEST = 15, 500
# A statement needs so many words beyond those of its cue.
_LEAST_WORDS = 2
_CUES_PER_SENTENCE = 4
_RULER = r"^(?:(?:we|you|[\w ]{1,40}?) (?:should|must) |we |please )?"
_CUES: dict[LearningCategory, tuple[float, str]] = {
    "error_fix": (
        0.6,
        r"(?:fixed|solved|resolved)(?: [\w`'-]+){0,5} by|the (?:fix|solution|problem|issue|bug) (?:was|is(?= that))",
    ),
    "decision": (0.5, r"decided|agreed|chose|(?:we're|we are|i'm|i am) going with|settled on|we will use"),
    "incident": (
        0.5,
        r"root cause(?: [\w-]+){0,5} (?:was|is)|post-?mortem|went down|(?:outage|regression)(?: was)? caused by",
    ),
    "pattern": (0.4, r"(?:learned|learnt|discovered) that|turns out"),
    "convention": (
        0.4,
        r"(?:our convention|standard practice|(?:our|the) (?:rule|policy))(?=:| is\b)|from now on"
        rf"|{_RULER}(?:always|never(?! (?:mind|seen|saw|got|had|heard|knew|thought|did|was|\w+[^e]ed)\b))"
        r"|(?:don't|do not|shouldn't|should not|must not) ever"
        r"|^(?:don't|do not) (?:use|store|commit|log|hardcode)(?= \S+(?: \S+)? (?:for|in|on|to) )"
        r"|^(?:i prefer|we (?:only )?use|we (?:don't|do not) use|(?:this|our) (?:project|repo|codebase|team) uses)",
    ),
    "lesson": (0.4, r"lessons? learned|in hindsight|next time|going forward|takeaway"),
}
# Thinking aloud, and what holds only for the moment.
_PASSING = (
    r"(?i)\b(?:let me|let's|lets|maybe|perhaps|might|probably|i (?:think|guess|wonder|suspect|feel|see|will|need)|i'll"
    r"|not sure|seems|looks like"
    r"|normally|(?<!never )try|whether|by mistake|i was|yet|(?:for|right) now|this time|at the moment"
    r"|can you|could you)\b"
)
# These point to something that was said elsewhere.
_POINTING = (
    r"\b(?:this|these|those)\b(?! (?:project|repo|repository|codebase|team)\b)|\b(?:above|below|here|again)\b"
    r"|(?:^|\b(?:use|do|run|fixed|solved|with|about|at|of|on|for|in|like|to) )that\b|\boption (?:\d|[a-d]\b)"
)
_TAKEN_BACK = r"(?i)\b(?:scratch that|never mind|forget that|on second thought|(?:actually|wait),? no)\b"
_PRONOUN = r"(?i)\b(?:it|it's|they|them)\b"
_TROUBLE = r"(?i)\b(?:fail|error|bug|crash|race|raci|broke|hang|hung|leak|time[sd]? ?out|flak|wrong|slow|twice|lost)"
_LEAD_IN = (
    r"(?i)^(?:[-*+]|\d{1,3}[.)]|(?:user|assistant|human):|(?:no|yes|well|great|remember)[,:!.]"
    r"|(?:ok(?:ay)?|so|and|but|also|actually|please),?)\s+"
)
# A cue is ignored after a negation or a condition, as in "we have not decided to…".
_NEGATED_OR_CONDITIONAL = r"(?i)(?:\b(?:not|never|if|whether|unless|until|nobody)|n['’]t)(?: \w+){0,2} $"
_NOT_PROSE = r"\||[-+]{3} |@@|diff --git |[{}\]]|\[\s*(?:[\"{]|$)|\"[^\"]{1,200}\":|\$ |[-+](?:\S|\s{2})|\S*[/\\]\S*$"
# A fence may open in a list item. Backticks that close on the same line are inline code.
_FENCE = r"(?:[-*] |\d{1,3}\. )?(?:(`{3,}+)[^`]*+$|(~{3,}+))"
_CODE = r"[{};]\s*$|=>|==|&&|\|\||^\s*(?:def|class|import|const|let|var|function|return)\s"


class Learning(NamedTuple):
    type: LearningCategory
    content: str
    confidence: float


def confidence_of(category: LearningCategory) -> float:
    return _CUES[category][0]


def learnings_in(turns: Iterable[str], categories: Collection[LearningCategory]) -> list[Learning]:
    """Whole statements that make sense alone, without repeats. Corrections come first, and the others in order."""
    corrections: dict[str, Learning] = {}
    others: dict[str, Learning] = {}
    for turn in turns:
        for learning in _corrections(turn) if "convention" in categories and len(corrections) < MOST_LEARNINGS else ():
            corrections.setdefault(folded(learning.content), learning)
        before, last = "", None
        for sentence in takewhile(lambda _: len(others) < MOST_LEARNINGS, _sentences(turn)):
            if re.search(_TAKEN_BACK, sentence) and last:
                others.pop(folded(last.content), None)
            if last := _learning(sentence, before, categories):
                others.setdefault(folded(last.content), last)
            before = sentence
    return list((corrections | others).values())[:MOST_LEARNINGS]


def _corrections(turn: str) -> Iterator[Learning]:
    """Only those that name both sides, such as "use pnpm, not npm". A bare "don't" is mostly about the task at hand."""
    for correction in corrections_in(sanitize(turn)):
        text = correction.text
        if correction.wanted and correction.unwanted and _stands_alone(text) and _is_prose(text):
            yield Learning("convention", text, confidence_of("convention"))


def _sentences(text: str) -> Iterator[str]:
    fence = ""
    for line in sanitize(text).replace("\xa0", " ").splitlines():
        line = line.strip()
        if fence:
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = ""
        elif opening := re.match(_FENCE, line):
            fence = opening[1] or opening[2]
        elif len(line) > _SHORTEST and not re.match(_NOT_PROSE, line[:1_000]):
            parts = re.split(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+", line.replace("**", "").replace("’", "'"))
            yield from (part for part in parts if _SHORTEST < len(part) <= 2 * _LONGEST and not part.endswith("?"))


def _learning(sentence: str, before: str, categories: Collection[LearningCategory]) -> Learning | None:
    statement = _tidied(sentence)
    for match in islice(_cue_pattern().finditer(statement), _CUES_PER_SENTENCE):
        category = next(category for category in _CUES if category == match.lastgroup)
        if category not in categories or re.search(_NEGATED_OR_CONDITIONAL, statement[: match.start()]):
            continue
        # A fix means little without the sentence that says what was wrong.
        is_repair = category in ("error_fix", "incident")
        has_problem = is_repair and re.search(_TROUBLE, before) and _stands_alone(_tidied(before))
        if has_problem and not re.search(_PASSING, statement):
            content = f"{_tidied(before)} {statement}"
        elif _stands_alone(statement):
            content = statement
        else:
            continue
        if len(terms_of(statement[match.end() :])) >= _LEAST_WORDS and _is_prose(content):
            return Learning(category, content, _CUES[category][0])
    return None


def _tidied(sentence: str) -> str:
    for _ in range(3):
        sentence = re.sub(_LEAD_IN, "", sentence)
    first = sentence.partition(" ")[0].replace("'", "")
    # A name such as pnpm keeps its spelling.
    if first.lower() in STOP_WORDS | {"always", "never", "dont", "next", "going", "turns"}:
        sentence = sentence[:1].upper() + sentence[1:]
    return sentence if sentence.endswith(":") else f"{sentence.rstrip(' .!')}."


def _stands_alone(statement: str) -> bool:
    pronoun = re.search(_PRONOUN, statement.lower().replace("it turns out", ""))
    lacks_subject = pronoun and len(terms_of(statement[: pronoun.start()])) < 3
    return not (lacks_subject or statement.endswith(":") or re.search(f"{_PASSING}|{_POINTING}", statement))


@cache
def _cue_pattern() -> re.Pattern[str]:
    cues = "|".join(f"(?P<{category}>{cue})" for category, (_, cue) in _CUES.items())
    return re.compile(rf"(?<![\w-])(?:{cues})\b", re.IGNORECASE)


def _is_prose(text: str) -> bool:
    return (
        _SHORTEST <= len(text) <= _LONGEST
        and len(re.findall(r"\b[^\W\d_]{2,}\b", text)) >= 3
        and sum(character.isalpha() or character == " " for character in text) >= 0.6 * len(text)
        and not re.search(_CODE, text)
    )
