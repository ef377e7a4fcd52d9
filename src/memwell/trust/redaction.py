"""Finds credentials in text and replaces them.

A token with a vendor's prefix is known by its shape. Any other secret is known by its place (after
`password=`, in a URL, after `Bearer`), and there the value must also look like one: a false alarm destroys
part of a user's note for good.

To keep the scan linear, no pattern may start inside a run of characters that it can consume and then fail on.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TypeVar, cast

T = TypeVar("T")


class Finding(NamedTuple):
    """A secret at `text[start:end]`."""

    kind: str
    start: int
    end: int


# Kind, cue and pattern. A pattern is only compiled and run on text that holds its cue.
_TOKENS = (
    ("jwt", "eyJ", r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
    ("anthropic_key", "sk-ant-", r"sk-ant-[\w-]{20,}+"),
    ("openrouter_key", "sk-or-", r"sk-or-v1-[a-f\d]{32,}+"),
    ("openai_key", "sk-", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}+|[A-Za-z\d]{20}[\w-]*+)"),
    ("github_token", "gh", r"gh[pousr]_[A-Za-z\d]{30,}+"),
    ("github_token", "github_pat_", r"github_pat_\w{40,}+"),
    ("gitlab_token", "glpat-", r"glpat-[\w-]{20,}+(?:\.\w{2}\.\w{9})?"),
    ("aws_access_key", "IA", r"A[KS]IA[A-Z\d]{16}"),
    ("slack_token", "xox", r"xox[abeoprs]-\d[A-Za-z\d-]{9,}+"),
    ("slack_token", "xapp-", r"xapp-\d-[A-Za-z\d-]{20,}+"),
    ("slack_webhook", "hooks.slack.com", r"(?<=hooks\.slack\.com/services/)T\w++/B\w++/\w{20,}+"),
    ("google_api_key", "AIza", r"AIza[\w-]{35}"),
    ("google_oauth_secret", "GOCSPX-", r"GOCSPX-[\w-]{24,}+"),
    ("google_oauth_token", "ya29.", r"ya29\.[\w-]{30,}+"),
    ("stripe_key", "k_", r"[sr]k_(?:live|test)_[A-Za-z\d]{20,}+"),
    ("stripe_key", "whsec_", r"whsec_[A-Za-z\d]{24,}+"),
    ("sendgrid_key", "SG.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("npm_token", "npm_", r"npm_[A-Za-z\d]{36,}+"),
    ("pypi_token", "pypi-AgE", r"pypi-AgE[\w-]{50,}+"),
    ("huggingface_token", "hf_", r"hf_[A-Za-z\d]{34,}+"),
    ("groq_key", "gsk_", r"gsk_[A-Za-z\d]{48,}+"),
    ("docker_token", "dckr_pat_", r"dckr_pat_[\w-]{27,}+"),
    ("digitalocean_token", "_v1_", r"do[opr]_v1_[a-f\d]{64}"),
    ("shopify_token", "shp", r"shp(?:at|ca|pa|ss)_[a-fA-F\d]{32}"),
    ("linear_key", "lin_api_", r"lin_api_[A-Za-z\d]{40,}+"),
    ("vault_token", "hvs.", r"hvs\.[A-Za-z\d]{12}[\w-]{12,}+"),
    ("age_key", "AGE-SECRET-KEY-", r"AGE-SECRET-KEY-1[A-Z\d]{58}"),
)
# In JSON and in logs, the letter before a token may be that of an escaped line break.
_TOKEN_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_SAMPLE_TOKEN = r"(?i)x{8}|[-_]your[-_]"

_KEY_LABEL = r"[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_GAP = r"(?:\s|\\[rn])*+"
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_LABEL}(?:"
    # Key material must follow, or a sentence that names both markers would count.
    rf"(?=(?:\r?\n|\\[rn]){_KEY_GAP}[\w+/]|{_KEY_GAP}[\w+/]{{16}})(?:[^-]|-(?!----))*+-----END {_KEY_LABEL}"
    # A key that was cut short ends where its base64 does.
    rf"|(?:{_KEY_GAP}(?:[A-Za-z\d+/=]{{16,}}+|(?:Proc-Type|DEK-Info): [\w,-]++))++)"
)

# The password runs to the last "@". A port before a query and an image's tag before its digest are none.
_URL_PASSWORD = r"""://(?P<user>[^\s:/\["'`]*+):(?!\d++[?#,;)])(?P<value>[^\s/"`]+)@(?!sha256:)(?=[\w\[$<{])"""
_BEARER = r"(?i)\b(?:bearer|authorization: token)[ \t]++(?P<value>[\w~+/-][\w.~+/-]{11,}+=*+)"
_BASIC_AUTH = r"""(?i)authorization["']?[:=] ?["']?basic (?P<value>[a-z\d+/]{12,}+=*+)(?![\w-])"""

_NAME_CUES = ("pass", "pwd", "secret", "token", "key")
_SECRET_NAME = (
    r"(?i:pass(?:word|wd|phrase)|(?<=[_-])pass|pwd|secret(?:_key_base)?|token"
    r"|(?:api|access|account|auth|encryption|master|private|secret|signing)[_ -]?key)"
)
_ASSIGNMENT = rf"""(?x)
    (?=[aempstAEMPST])                                          # only a shortcut: the names' first letters
    (?P<keyword>{_SECRET_NAME})
    (?: \\?["']\]? | ` | \*\* )?                                 # the end of a quoted or bold name
    (?P<operator>
        :[ ]?\w++[ ]=[ ]                                        # with a type annotation
      | [ \t]*+ (?: := | => | =(?!=) | :(?!:)(?:\*\*(?=[ ]))? ) [ \t]*+
      | (?: (?<=--password) | (?<=--token) | (?<=--api-key) ) [ ]
    )
    (?: (?P<quote>\\?["'`]) (?= (?P<quoted> (?: (?!(?P=quote)) (?:\\.|[^\n\\]) )++ ) (?P=quote) )
      | (?P<bare> (?: (?!["'`,;&\\]) [!-~\xc0-\u024f] | &(?!&|[\w-]{{1,40}}=) )++ )
    )
"""
_NAME_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
# Tokens of parsers, language models, pagination and design systems open nothing.
_HARMLESS_NAME = (
    r"(?i)(?:page|next|continuation|cancel|cancellation|design|(?<![a-z])(?:pad|eos|bos|unk|sep|cls|mask|stop))"
    r"[_-]?token$"
)

_PLACEHOLDER = r"""(?ix)
    \[REDACTED | \$[{(] | \{\{ | \{[\w.]*+\} | <[\w -]++> | \.\.\. | … | \*\*\* | ••• | xxxx
  | ^(?: [<{\[(] | %[(s] | %\w++%$ | \$[a-z_][\w:.]*+$ | x++$ )
  | (?<![a-z]) (?: your | example | sample | placeholder | dummy | fake | redacted | todo | here
                 | (?:change|replace)[_-]?(?:me|it|this) ) (?![a-z])
"""
# The place where a secret is kept: an environment variable, a URL, a path or a file.
_REFERENCE = r"""(?x)
    [A-Z][A-Z\d]*+ (?:_[A-Z]++\d?)++ $
  | [a-z]++:// | (?:arn|env|file|vault|ssm): | [A-Z]:\\
  | [~.]{0,2} /[A-Za-z_.-]++ (?:/[\w.-]++)*+ /?$ | [a-z_.-]++ (?:/[a-z\d_.-]++)++ $
  | [\w./-]+ \.(?:pem|key|p8|p12|json|ya?ml|txt|env) $ | id_(?:rsa|ecdsa|ed25519)$
"""
# A call, a subscript, a generic type, an attribute or a variable.
_CODE = r"""(?x)
    [!*&@]* [A-Za-z_] [\w.:?>-]*+ [(\[<]
  | [A-Za-z_]\w{0,30}+ (?: (?:[?!]?\.|->|::) [A-Za-z_]\w{0,30}+ )++ !?$
  | _*+[a-z]++\d{0,2} (?:_[a-z]++\d{0,2})++ $
  | [a-z]++\d? (?:[A-Z][a-z]{2,}+\d?)++ $
  | (?:[A-Z][a-z]++\d*+)+ (?:Key|Token|Secret) $
  | (?i: password | passwd | secret | token | value ) \d$
"""
# Words that talk about a secret. A value made of nothing else is not one.
_VOCABULARY = r"""(?ix)
    1?password | passwd | passphrase | pass | pwd | pw | secret | token | key | api | access | auth | bearer
  | user | test | my | the | new | old | db | str(?:ing)? | text | value | none | null | nil | undefined
  | true | false | empty | unset | required | optional | missing | invalid | expired | hidden | masked
  | hashed | encrypted | enabled | disabled | unknown | default | not | set | needed | [\W_]
"""
# Digits that belong to a quantity, a date or the name of a technology are no sign of randomness.
_ORDINARY_DIGITS = r"""(?ix) (?<![a-z\d]) (?:
    \d{1,4} (?: [smhd] | ms | min(?:ute)?s? | h(?:ou)?rs? | days? | bits? | bytes? | char(?:acter)?s? )
  | (?:sha|aes|rsa|[hre]s|base|utf|u?int|uuidv?|oauth|pbkdf|md|ec|bytes|x|v) \d{1,4} (?:array|url)?
  | \d\dT\d\d | \d\dZ | argon2(?:id?|d)? | ed25519 | 1password | k8s | s3 | 2fa | auth0
) (?![a-z\d])"""
_FUNCTION_WORDS = r"\b(?:a|an|the|is|are|be|in|on|of|to|for|from|by|at|and|or|not|no|must|see|ask|every)\b"

_SHORTEST_PASSWORD = 6
_SHORTEST_KEY = 8
_SHORTEST_PLAIN_KEY = 12
_BY_PLACE = {"url_password", "bearer_token", "basic_auth", "secret_assignment"}


def find_secrets(text: str) -> list[Finding]:
    """Locate the secrets in `text`, in order and without overlaps."""
    return _merge([*_tokens(text), *_url_passwords(text), *_authorizations(text), *_assignments(text)])


def scrub(text: str) -> tuple[str, list[str]]:
    """Replace each secret with `[REDACTED:<kind>]`. Also returns the kind of each replacement."""
    findings = find_secrets(text)
    return _replace(text, findings), [finding.kind for finding in findings]


def scrub_all(value: T) -> tuple[T, list[str]]:
    """Scrub every string in a JSON-like value, reading a dictionary's entries as assignments."""
    kinds: list[str] = []
    return cast(T, _scrubbed(value, "", kinds)), kinds


def _scrubbed(value: object, name: str, kinds: list[str]) -> object:
    if isinstance(value, dict):
        return {_scrubbed(key, "", kinds): _scrubbed(item, str(key), kinds) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_scrubbed(item, name, kinds) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if not isinstance(value, str):
        return value
    findings = find_secrets(value)
    if name and _regex(_SECRET_NAME + "$").search(name) and _is_secret(name, value, literal=True):
        findings = _merge([*findings, Finding("secret_assignment", 0, len(value))])
    kinds.extend(finding.kind for finding in findings)
    return _replace(value, findings)


def _replace(text: str, findings: list[Finding]) -> str:
    parts: list[str] = []
    done = 0
    for kind, start, end in findings:
        parts += text[done:start], f"[REDACTED:{kind}]"
        done = end
    return "".join(parts) + text[done:]


def _merge(findings: list[Finding]) -> list[Finding]:
    """Unite overlapping findings, so that no part of either shows. A vendor's name is the better label."""
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda found: found.start):
        if merged and finding.start < merged[-1].end:
            last = merged.pop()
            kind = finding.kind if last.kind in _BY_PLACE and finding.kind not in _BY_PLACE else last.kind
            finding = Finding(kind, last.start, max(last.end, finding.end))
        merged.append(finding)
    return merged


def _tokens(text: str) -> Iterator[Finding]:
    if "PRIVATE KEY" in text:
        for match in _regex(_PRIVATE_KEY).finditer(text):
            yield Finding("private_key", *match.span())
    for kind, cue, pattern in _TOKENS:
        if cue in text:
            for match in _regex(rf"{_TOKEN_START}{pattern}(?![A-Za-z\d])").finditer(text):
                if not _regex(_SAMPLE_TOKEN).search(match[0]):
                    yield Finding(kind, *match.span())


def _url_passwords(text: str) -> Iterator[Finding]:
    if "://" in text and "@" in text:
        for match in _regex(_URL_PASSWORD).finditer(text):
            # In postgres:postgres@localhost, hiding the password would hide nothing.
            if match["value"] != match["user"] and not _is_stand_in(match["value"]):
                yield Finding("url_password", *match.span("value"))


def _authorizations(text: str) -> Iterator[Finding]:
    lowered = text.lower()
    if "bearer" not in lowered and "authorization" not in lowered:
        return
    for kind, pattern in ("bearer_token", _BEARER), ("basic_auth", _BASIC_AUTH):
        for match in _regex(pattern).finditer(text):
            value = match["value"].rstrip(".")
            if not _is_stand_in(value) and _looks_random(value):
                yield Finding(kind, match.start("value"), match.start("value") + len(value))


def _assignments(text: str) -> Iterator[Finding]:
    if not any(map(text.lower().__contains__, _NAME_CUES)):
        return
    for match in _regex(_ASSIGNMENT).finditer(text):
        before = text[max(0, match.start() - 40) : match.start()]
        name = before[len(before.rstrip(_NAME_CHARACTERS)) :] + match["keyword"]
        value = match["quoted"] or match["bare"].rstrip(".:)]}")
        in_string = match["quote"] not in (None, "`")
        if not in_string and _regex(_CODE).match(value):
            continue
        in_shell = match["operator"] == "=" and (name.isupper() or name.startswith("--"))
        if _is_secret(name, value, literal=in_string or in_shell):
            start = match.start("quoted" if match["quoted"] else "bare")
            yield Finding("secret_assignment", start, start + len(value))


def _is_secret(name: str, value: str, *, literal: bool) -> bool:
    """Judge the value given to a name like `password`. Unless `literal`, it may be prose or a variable."""
    name = name.lower()
    is_password = name.endswith(("password", "passwd", "passphrase", "pwd", "db_pass", "smtp_pass"))
    if len(value) < (_SHORTEST_PASSWORD if is_password else _SHORTEST_KEY):
        return False
    if _regex(_HARMLESS_NAME).search(name) or _is_stand_in(value):
        return False
    if len(value.split()) > 1:
        return literal and is_password and _is_passphrase(value)
    if _looks_random(value):
        return True
    if is_password:
        return (literal and value.isascii()) or _looks_like_password(value)
    return literal and _is_plain_key(name, value)


def _is_plain_key(name: str, value: str) -> bool:
    """Judge a literal made of words, which may just as well be the name of a header or a setting."""
    # These names are as often about parsers, compilers and Kubernetes objects as about credentials.
    if name in ("token", "secret") or name.endswith("pass"):
        return False
    is_label = _regex(r"(?i)[_-](?:key|token|secret|name|id)$").search(value)
    return not is_label and value.isascii() and len(value) >= _SHORTEST_PLAIN_KEY


def _is_stand_in(value: str) -> bool:
    """Tell whether a value only marks, points to or describes a secret."""
    return bool(
        _regex(_PLACEHOLDER).search(value)
        or _regex(_REFERENCE).match(value)
        or (value.isascii() and not _regex(_VOCABULARY).sub("", value))
    )


def _looks_random(value: str) -> bool:
    """Tell whether letters and digits, or the two cases, mix as they do not in words and names."""
    rest = _regex(_ORDINARY_DIGITS).sub("", value)
    if _regex(r"[A-Za-z]\d|\d[A-Za-z]|\d{10}").search(rest):
        return True
    case_changes = len(_regex(r"[a-z][A-Z]").findall(rest))
    return case_changes >= max(4, len(rest) / 6)


def _looks_like_password(value: str) -> bool:
    """Recognise what people make up: a PIN, or words with a symbol or a number among them."""
    rest = _regex(_ORDINARY_DIGITS).sub("", value)
    return bool(_regex(r"^\d++$|\w[!@#$%^&*]++\w|[a-z][_.-]\d{2}").search(rest))


def _is_passphrase(value: str) -> bool:
    """Tell four or more unrelated words from a label or a sentence about passwords."""
    is_words = _regex(r"[a-z]++(?: [a-z]++){3,}+").fullmatch(value)
    return bool(is_words) and "pass" not in value and not _regex(_FUNCTION_WORDS).search(value)


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    # ASCII, so that a token set right against Chinese or Japanese text still starts a word.
    return re.compile(pattern, re.ASCII)
