"""Finding the sentences in which a user tells an agent to work differently."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memwell.text.terms import terms_of

# A longer turn is a specification, a script's prompt or something pasted.
LONGEST_TURN = 1_500
_LONGEST_SENTENCE = 200
_MOST_OF_A_TURN = 4

_LEAD_IN = re.compile(
    r"(?:(?:no+(?! need| more)"
    r"|nope|ugh+|uh+|hm+|oh|ok(?:ay)?|wait|hey|man|dude|wrong|actually|again|also|and|but|so|please|pls|just"
    r"|remember(?: to| that)?|once more|seriously|as i said|like i said|from now on|for the \w+ time"
    r"|i(?:'ve| have)?(?: already)? (?:told you|asked you|said)(?: before| already)?(?: to| that)?"
    r"|(?:can|could|would) you|you (?:should|must|need to|have to)|how many times[^,:]*)\b[\s,.:;!—–-]*)*",
    re.IGNORECASE,
)
_REBUKE = re.compile(r"\b(?:no+|nope|wrong|again|told you|asked you|i said|remember|from now on)\b", re.IGNORECASE)
_VERBS = (
    "use|run|write|put|keep|add|call|make|name|import|commit|ask|answer|reply|respond|follow|install|indent|format"
    "|switch|stick|prefer|return|log|test|store|place|leave"
)
_FORBIDS = (
    r"(?:do not|don'?t)(?! (?:know|think|see|understand|worry|care|mind|get|have|remember|forget)\b)"
    r"|never(?! mind| seen)|avoid|no more|no need (?:to|for)|not to|(?:stop|quit)(?= (?:\w+[ -])?\w+ing\b| with\b)"
    r"|we (?:do not|don'?t|never) (?:use|want|do|write|allow)|(?:i (?:do not|don'?t|never) want)(?! th(?:at|is)\b)"
    r"|you keep(?= \w+ing\b)"
)
_CONTRAST = r"(?:,|\band|\bbut| [—–-]) (?:not|never)|\binstead of|\brather than|\bnot"
_OPENINGS = re.compile(
    rf"(?P<forbids>{_FORBIDS})\b"
    r"|(?P<always>(?:we )?always|(?:do not|don'?t) forget(?: to)?|i prefer|we (?:only )?use"
    r"|(?:this|the|our) (?:project|repo|repository|codebase|team) uses)\b"
    rf"|(?P<orders>{_VERBS})\b",
    re.IGNORECASE,
)
_TURNS_AGAINST = re.compile(rf"(?:{_CONTRAST}|[,;] (?:do not|don'?t|no))\b", re.IGNORECASE)
_TURNS_TOWARDS = re.compile(rf"[,;—–] ?(?:just |always |please |we )?(?:{_VERBS})\b", re.IGNORECASE)
# "No comments, please", as against "no luck" and "no errors now".
_NONE_OF = re.compile(
    r"(?:please,? no (?P<after>\w.*)|no (?P<before>\w[^,]*?)(?:,? please\b.*| (?:in|on) (?:the |your |my )?"
    r"(?:code|commits?|commit messages?|tests|docs|answers|replies)\b.*))",
    re.IGNORECASE,
)
_BARE_CONTRAST = re.compile(r"(?:it'?s )?(?:\S+ ){0,2}\S+, not \S+(?: \S+)?$", re.IGNORECASE)
_PASTED_LINE = re.compile(
    r"\s{2}|\t|[>#$|<{}\[+\"]|//|/\*|\d+[:|-]\d|\S+:\d+"
    r"|(?i:\w*(?:error|warn(?:ing)?|hint|note|fatal|info)\b[:\] ])|npm [A-Z]"
)
_ANYWHERE = re.compile(r"\b(?:in|to|all over) (?:the |your |my )?(?:code|output|answers|replies)\b", re.IGNORECASE)
# These say that something is wanted or not, but not what.
_EMPTY_WORDS = (
    "a an the this that these those it its them they i me my we our us you your to of in on at for with from by as and "
    "or but so if is are be was do does doing did don't dont not no any anything all every everything everywhere ever "
    "more else other yet now here there again still just only please always instead use using add adding put putting "
    "make making want need try go like such thing way one up out too very what when project repo work right same keep "
    "run running"
)


class Correction(NamedTuple):
    # The user's sentence, without what led up to it.
    text: str
    # The search terms of what it asks for, and of what it rules out.
    wanted: frozenset[str]
    unwanted: frozenset[str]


def corrections_in(turn: str) -> list[Correction]:
    if len(turn) > LONGEST_TURN:
        return []
    found, follows_rebuke = [], False
    for sentence in _typed_sentences(turn):
        lead_in = _LEAD_IN.match(sentence)
        start = lead_in.end() if lead_in else 0
        is_rebuke = follows_rebuke or bool(_REBUKE.search(sentence[:start]))
        follows_rebuke = is_rebuke and start == len(sentence)
        is_question = sentence.endswith("?") and not re.search(r"(?i)\b(?:can|could|would) you\b", sentence[:start])
        if len(sentence) <= _LONGEST_SENTENCE and not is_question and (one := _correction(sentence, start, is_rebuke)):
            found.append(one)
    return found[:_MOST_OF_A_TURN]


def _typed_sentences(turn: str) -> Iterator[str]:
    outside_fences = "\n".join(turn.replace("’", "'").split("```")[::2])
    for line in outside_fences.splitlines():
        # What follows "it prints this:" is not the user's.
        if not _PASTED_LINE.match(line):
            yield from filter(None, re.split(r"(?<=[.!?])\s+", line.strip().removeprefix("- ")))
            if line.rstrip().endswith(":"):
                return


def _correction(sentence: str, start: int, is_rebuke: bool) -> Correction | None:
    text = sentence[start:].rstrip(" .!?")
    opening = _OPENINGS.match(text)
    if opening and opening.lastgroup == "forbids":
        unwanted, wanted = _halves(_TURNS_TOWARDS, text[opening.end() :])
    elif opening:
        wanted, unwanted = _halves(_TURNS_AGAINST, text[opening.end() :] if opening["always"] else text)
        if not (unwanted or is_rebuke or opening["always"] or re.search(r"(?i)\binstead\b", text)):
            return None
    elif none_of := _NONE_OF.match(sentence):
        text, wanted, unwanted = sentence.rstrip(" .!"), "", none_of["after"] or none_of["before"]
    elif re.match(r"(?i)no \w+, (?:we )?use ", sentence):
        text = sentence.rstrip(" .!")
        unwanted, wanted = _halves(_TURNS_TOWARDS, text)
    elif _BARE_CONTRAST.match(text) and (is_rebuke or len(text.split()) == 3):
        wanted, unwanted = _halves(_TURNS_AGAINST, text)
    else:
        return None
    asked, refused = _subject(wanted), _subject(unwanted)
    if asked == refused:
        return None
    # A name such as pnpm keeps its spelling.
    written = text[0].upper() + text[1:] if opening or text[:3].lower() in ("no ", "ple") else text
    return Correction(f"{written}.", asked - refused, refused - asked)


def _halves(turning: re.Pattern[str], text: str) -> tuple[str, str]:
    first, *rest = turning.split(text, maxsplit=1)
    return first, "".join(rest)


def _subject(text: str) -> frozenset[str]:
    return frozenset(terms_of(_ANYWHERE.sub("", text))) - _empty_terms()


@cache
def _empty_terms() -> frozenset[str]:
    return frozenset(terms_of(_EMPTY_WORDS))
