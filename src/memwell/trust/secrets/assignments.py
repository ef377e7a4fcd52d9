"""Secrets that follow their name, in code, settings, commands and sentences."""

import re
from collections.abc import Iterator

from memwell.trust.secrets import SecretSpan, regex
from memwell.trust.secrets.names import (
    KEY_ABROAD,
    PASSWORD_ABROAD,
    Role,
    cue_places,
    has_cue,
    may_hold_foreign_name,
    role_of,
)
from memwell.trust.secrets.values import VALUE, is_code, is_generated, is_secret, trim

_NAME = r"(?:[A-Za-z]++ (?=[Kk]eys?\b))?[\w.-]++"
_SPACE = r"[ \t]{0,40}+"
# What stands between a name and its value. The group that matches says how sure a value is to be a string.
_LINK = rf"""(?x)
    (?P<markup>                                                         # name: X, and then value: Y
        \\?["']? ,? \s{{1,40}}+ \\?["']? (?:\w{{1,20}}:)? (?i:value|default|content) \\?["']? {_SPACE} [:=] {_SPACE}
      | ["'], ["']value["']: | ["'] [ ] \{{ [^{{}}]{{0,120}}? default {_SPACE} = {_SPACE}
      | </(?:key|name)> \s{{0,40}}+ <(?:string|value)>
    )
  | (?P<element> ["']? (?:[ ][\w:]{{1,30}}="[^"]{{0,200}}"){{0,3}} > \s{{0,40}}+ (?:<!\[CDATA\[)?
        (?= (?P<inner>[^\s<]{{1,500}}?) (?:\]\]>)? \s{{0,40}}+ </ ) )
  | (?P<argument> (?: ["'] (?: , | \)[ ](?:or|\|\||\?\?|\?:) ) {_SPACE} | \( | [ ](?:\|\||\?\?)[ ] ) (?=["']) )
  | (?P<fallback> :[-=]? (?= (?P<default>[^\s{{}}$?][^\s{{}}]{{0,200}}+) \}} ) )    # ${{NAME:-value}}
  | (?P<operator>
        (?: \\?["'][\])]? | ` | \*\* | \[\d{{0,4}}\] )?
        (?: :[ ]?[&\w]['\w \[\]|?]{{0,30}}?[ ]=[ ] | [ ]string[ ]=[ ] | [ ]\{{[ ]get;[ \w;]{{0,20}}\}}[ ]=[ ]
          | :[ ][|>][+-]?\r?\n{_SPACE} | :\r?\n{_SPACE}-[ ]
          | {_SPACE} (?: [:?]= | => | <- | =(?!=) | :(?!:)(?:\*\*(?=[ ]))? | ： ) {_SPACE} )
        (?: (?: \[ | (?:\[\]byte|String::from|Some|Secret\w{{0,6}}|crypt|(?i:md5|password))\( ) (?=["']) )?
    )
  | (?P<space> [ \t]{{1,40}}+ (?:\|{_SPACE})? )
"""

_VERB = r"is|was|are|ist|lautet|war|est|es|era|é|è|är|er|on|jest|je|adalah|là|это|to|be|auf|en|zu|на|as|[=→—–-]|->|=>"
_PREPOSITION = (
    r"for|of|on|to|in|at|from|is|was|has|got|will|should|we|I|you|that|changed|set|reset|rotated|now|für|von|vom|des"
    r"|der|zum|de|del|du|pour|para|da|do|di|della|per|voor|van|för|till|til|dla|для|от|к|admin|root|Wi-?Fi|API|\("
)
# "The password for the staging database is X", and the same in other languages.
_SENTENCE = rf"""(?x)
    (?: [ ] (?i:{_PREPOSITION}|[\u0400-\u04ff]) [^\s.,;:]{{0,30}}+ (?:[ ](?:[^\s.,;:]|\.(?=\w)){{1,40}}+){{0,7}}?
      | ,[a-z ]{{1,30}}+, )??
    (?: [ ](?:{_VERB}):? | [ ]?: | ['’]s )
    (?:[ ](?:now|still|just|currently|jetzt|ahora|maintenant|теперь))? \s{{1,4}}+ (?:\*\*)?
    (?= \S{{0,40}}? [\d!@\#$%^&*"'`“„«] | \S{{10}} )
  | [ ]?(?:是|为|為|は|는|은|改为|改成|设置为|：)[:：]?[ ]?
"""
_NOUN = rf"(?i:{PASSWORD_ABROAD})|(?P<key>{KEY_ABROAD})"


def find(text: str) -> Iterator[SecretSpan]:
    # A value that is no secret may hold one, as in auth="user=a password=b". Going no deeper keeps the scan linear.
    outer_end = inner_end = 0
    for start, end, role in sorted({*_names(text), *_foreign_names(text)}):
        if end < inner_end:
            continue
        read_to = end
        for first, last, secret in _values(text, start, end, role):
            read_to = max(read_to, last)
            if secret:
                yield SecretSpan("secret_assignment", first, last)
                inner_end = last
                break
        if end < outer_end:
            inner_end = max(inner_end, read_to)
        else:
            outer_end = read_to


def _names(text: str) -> Iterator[tuple[int, int, Role]]:
    """Only the words around a cue are read. No name holds a space, unless it ends in the word "key"."""
    end = 0
    for place in sorted(cue_places(text)):
        if place < end:
            continue
        start = max(end, text.rfind(" ", end, place))
        while start > end and text[start + 1] in "Kk":
            start = max(end, text.rfind(" ", end, start))
        stop = regex(r" (?![Kk])").search(text, place)
        end = stop.start() if stop else len(text)
        for match in regex(rf"(?<![\w.-]){_NAME}").finditer(text, start, end):
            if role := role_of(match[0]):
                yield *match.span(), role


def _foreign_names(text: str) -> Iterator[tuple[int, int, Role]]:
    if not may_hold_foreign_name(text.lower()):
        return
    start = 0
    for line in text.split("\n"):
        end = start + len(line)
        lowered = line.lower()
        if may_hold_foreign_name(lowered) and has_cue(lowered):
            for match in regex(_NOUN).finditer(text, start, end):
                yield *match.span(), "maybe" if match["key"] else "password"
        start = end + 1


def _values(text: str, start: int, end: int, role: Role) -> Iterator[tuple[int, int, bool]]:
    """Give the span of each thing that may be the value of the name at `text[start:end]`, and if it is a secret."""
    name = text[start:end][-80:]
    before = text[max(0, start - 40) : start]
    if name.endswith("."):
        return
    link = regex(_LINK).match(text, end)
    if link and link["element"]:
        yield *link.span("inner"), is_secret(role, link["inner"], name=name, literal=True)
    elif link and link["fallback"] and before.endswith("${"):
        yield *link.span("default"), is_secret(role, link["default"], name=name, literal=True)
    elif link and (match := regex(VALUE).match(text, link.end())):
        first, value = _value_of(match)
        last = first + len(value)
        if link["space"] and not _is_command(before, name, text[last : last + 3]):
            is_sql = bool(match["quoted"]) and name == "PASSWORD"
            secret = is_secret(role, value, literal=True) if is_sql else _is_told(role, name, value, directly=True)
        elif link["argument"]:
            secret = _takes_value(before, name, link["argument"]) and is_secret(role, value, name=name, literal=False)
        else:
            in_string = match["quote"] not in (None, "`")
            literal = in_string or _is_setting(before, name, link, value, text[last : last + 2])
            secret = is_secret(role, value, name=name, literal=literal)
        yield first, last, secret
    if (sentence := regex(_SENTENCE).match(text, end)) and (match := regex(VALUE).match(text, sentence.end())):
        first, value = _value_of(match)
        is_phrase = role == "password" and match["quote"] in ('"', "'") and is_secret(role, value, literal=True)
        yield first, first + len(value), is_phrase or _is_told(role, name, value, directly=False)


def _value_of(match: re.Match[str]) -> tuple[int, str]:
    group = next(group for group in ("quoted", "cited", "bare") if match[group])
    value = trim(match[group]) if group == "bare" else match[group]
    # A scheme or a user's name in front is no part of the secret.
    bare = regex(r"^(?:pass|base64|admin|root|user):|^(?:Bearer|Token) ").sub("", value)
    return match.start(group) + len(value) - len(bare), bare


def _is_command(before: str, name: str, after: str) -> bool:
    """Tell whether a space gives a value to this name, as after a flag, and is not the space between two words."""
    is_flag = name.startswith("-") and after[:2] in ("", " -", " \\", "' ", '" ', "'", '"') and before[-1:] != '"'
    is_netrc = name == "password" and after[:1] in ("", "\n", "\r") and regex(r"\blogin \S++\s++$").search(before)
    return bool(is_flag or is_netrc or regex(r"(?:\b(?:ENV|setx|setenv|SetEnv)|#define|\bset -\w++) $").search(before))


def _takes_value(before: str, name: str, link: str) -> bool:
    """Tell a call that sets the name, or gives it a default, from a list of names and a call that reads one."""
    if link == "(":
        return not regex(r"(?i)(?:^|\.)(?:get|read|fetch|find|load|is|has|delete|access)").search(name)
    return "," not in link or bool(regex(r"""\(\s*+["']#?$""").search(before))


def _is_setting(before: str, name: str, link: re.Match[str], value: str, after: str) -> bool:
    """Tell whether a value without quotes is a string all the same, as it is in a shell or a file of settings."""
    if regex(r"[.(\[<]|->|::").search(value) and is_code(value):
        return False
    if link["markup"] or link["space"]:
        return True
    if link[0] == "=" and (name.isupper() or name.startswith("-") or before.endswith((";", "?", "&"))):
        return True
    ends_line = after[:1] in ("", "\n", "\r")
    is_yaml = link[0] == ": " and (name.isupper() or before.endswith("  "))
    is_property = link[0] == "=" and before[-1:] in ("", "\n", "=")
    return ends_line and (is_property or (is_yaml and value.islower())) and not is_code(value)


def _is_told(role: Role, name: str, value: str, *, directly: bool) -> bool:
    """Judge a word of a sentence, which must look far more like a secret than the value of a setting must."""
    if not is_secret(role, value, name=name.lower(), literal=False):
        return False
    if role != "password":
        is_made_up = not directly and name.lower().endswith("secret") and regex(r"[A-Za-z]\d").search(value)
        return bool(is_made_up) or is_generated(value)
    if regex(r"[a-z_]++=|[a-z\d_]++\(\d?\)|[a-z]++\d?[/,][a-z]{3}").match(value):
        return False
    if directly:
        # "Pass" is mostly a verb, and then any argument may follow it.
        is_verb = name.lower() == "pass" and (value.islower() or value.isupper() or "_" in value)
        return not is_verb and bool(regex(r"[\d!@#$%^&*]").search(value) or is_generated(value))
    return True
