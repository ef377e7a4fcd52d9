"""Picking decisions, fixes and lessons out of prose by their cue phrases."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from memwell.records import LearningCategory
from memwell.text.sameness import folded
from memwell.text.sanitize import sanitize

MOST_LEARNINGS = 20

_SHORTEST, _LONGEST = 30, 500
# Each try reads the rest of the sentence, so a text made of cues would take quadratic time.
_CUES_PER_SENTENCE = 4
# The rest of the sentence after a cue is the learning. Cues in a lookahead stay in it: without "never",
# a rule would say its opposite, and without "fixed by" or "root cause", a clause would not say what it is.
_CUES: dict[LearningCategory, tuple[float, str]] = {
    "error_fix": (
        0.6,
        r"(?:fixed|solved|resolved)(?: it| this| that)? by|the (?:fix|solution|problem|issue|bug) (?:was|is)(?: that)?",
    ),
    "decision": (0.5, r"(?:decided|agreed)(?: to| that| on)?|chose(?: to)?|going with|settled on|we will"),
    "incident": (
        0.5,
        r"root cause(?: was| is)?(?: that)?|post-?mortem|went down(?: because)?"
        r"|(?:outage|regression(?![ -](?:test|suite|model|analysis)))(?: was)?(?: caused by)?",
    ),
    "pattern": (0.4, r"(?:noticed|learned|learnt|discovered) that|turns out(?: that)?|(?=always use\b)"),
    "convention": (
        0.4,
        r"(?:our convention|standard practice)(?: is)?(?: to| that)?|(?:rule|policy)(?=:| is\b)(?: is)?(?: to| that)?"
        # "I have never seen it" reports the past, and is no rule.
        r"|(?<!have )(?<!'ve )(?<!has )(?<!had )(?<!was )(?<!were )(?=never\b(?! mind))",
    ),
    "lesson": (0.4, r"lessons? learned|in hindsight|next time|going forward|takeaway(?: is)?(?: that)?"),
}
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
    """The learnings in order and without repeats. Each sentence gives at most one."""
    found: dict[str, Learning] = {}
    for sentence in (sentence for turn in turns for sentence in _sentences(turn)):
        if learning := _learning(sentence, categories):
            found.setdefault(folded(learning.content), learning)
            if len(found) == MOST_LEARNINGS:
                break
    return list(found.values())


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


def _learning(sentence: str, categories: Collection[LearningCategory]) -> Learning | None:
    for match in islice(_cue_pattern().finditer(sentence), _CUES_PER_SENTENCE):
        category = next(category for category in _CUES if category == match.lastgroup)
        content = sentence[match.end() :].lstrip(" :,-–—").rstrip(" .!")
        if (
            category in categories
            and _is_prose(content)
            and not re.search(_NEGATED_OR_CONDITIONAL, sentence[: match.start()])
        ):
            return Learning(category, content, _CUES[category][0])
    return None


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
