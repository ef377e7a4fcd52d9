"""Tells a secret from the placeholders, references, code and words that stand in the same places."""

from memwell.trust.secrets import regex
from memwell.trust.secrets.names import PASSWORD_ABROAD, Role, words_of

# A value in quotes, or a bare one, which ends at a space or where the next field begins.
VALUE = r"""(?x:
    (?:[bNruE@](?=["']))? (?P<quote>\\?(?:"{3}|["'`]))
    (?P<quoted> (?: (?!(?P=quote)) (?:\\.|[^\n\\]) )++ ) (?P=quote)
  | [“„«「‘][ ]? (?P<cited>[!-~]{1,200}+) [ ]?[”“»」’]
  | (?P<bare> (?: (?!["'`,;&\\]|</|\)?\]\() [!-~\xc0-\u024f…] | \\(?![nrt"'\s])
              | (?!;[A-Za-z ]{1,40}=) [,;&] (?![A-Za-z_][\w.-]{0,40}[=:]|&) (?=[!-~]) )++ )
)"""

_PLACEHOLDER = r"""(?ix)
    \[REDACTED | \$\{[\w{ ] | \$\([a-z_]{2} | \{\{ | [\#$]?\{[\w.]*+(?:![rs])?\} | <[\w -]++>
  | \.\.\. | … | \*\*\* | ••• | xxxx
  | ^(?: [<{\[(] [\w .:/|,=-]*+ (?:[>}\])]++|$) $ | <[%<?] | %[(s{] | %\w++%$ | (?:__|@|%%)[a-z_.]++(?:@|%%)?$
       | (?P<same>.)(?P=same)*+$ | [:!*&][a-z_]++$ | \$\d++$ | -++[a-z-]*+$ | \(\?
       | (?:abc|xyz|foo)(?:123|bar)?$ )
  | \[\^?(?:a-z|0-9|\\[wds]) | 0-9\] | a-z\] | \{\d++,\d*+\} | \\[wd][+*]
  | (?<![a-z\d]) (?: your | sample | placeholder | dummy | fake | mock | redacted | todo | here | insert | paste
                   | example(?!\.) | (?:change|replace)[_-]?(?:me|it|this|with) ) (?![a-z\d])
  | ^your[a-z]*+$
"""
# The place where a secret is kept: an environment variable, a URL, a path or a file.
_REFERENCE = r"""(?x)
    [A-Z][A-Z\d]*+ (?:_(?:[A-Z]++\d{0,3}|\d\d?))++ $
  | [a-z+]++:// | (?:arn|env|file|vault|ssm|secrets?|keyring|db|classpath|kms|ref)[:+] | [A-Z]:\\ | @Microsoft\.
  | (?:[~.]{0,2}|\$[A-Z_]++) /[a-z_.-]++\d? (?:/[\w.-]++)*+ /?$ | /(?:Users|Library)/ | \.\.?/
  | @?[a-z_.-]++ (?:/[a-z\d_.-]++)++ (?:\#\w++)? $
  | [\w./-]+ \.(?:pem|key|p8|p12|pfx|jks|crt|pub|gpg|json|ya?ml|toml|txt|env|md|py|[jt]sx?|[ch]|go|rs|sh|html|conf) $
  | id_(?:rsa|ecdsa|ed25519)$ | [\w.+-]++@[a-z][a-z\d-]*+(?:\.[a-z]{2,}+)++$
  | [a-z][a-z\d-]*+(?:\.[a-z\d-]++)*\.(?:com|org|net|io|internal|local)(?::\d++)?$
"""
# Hashes, ciphertexts, public keys, versions, dates, tickets, ports, colours, addresses and validation rules.
_PUBLIC = r"""(?x)
    \$(?:[156y]|2[abxy]?|apr1|argon2\w++|scrypt|pbkdf2[\w-]*+)\$ | (?i:pbkdf2|scrypt|sha-?\d++|md5|scram-sha)[\w-]*+[:$]
  | \{[A-Za-z\d-]{3,8}\} | ENC[\[(] | \$ANSIBLE_VAULT | sha\d{3}- | ssh-(?:rsa|ed25519) | pk_(?:live|test)_
  | [\^~<>=v]{0,2} \d++ (?:\.[\dx*]++)++ (?:[-+][\w.]++|[a-z]{1,4}\d*+)? $ | (?:workspace|npm):
  | \d{4}-\d\d-\d\d | (?:[A-Z]{2,10}-|\#)\d[\d-]{0,10}$ | \d++:\d++$ | \#[a-fA-F\d]{6}$
  | 0x[a-f\d]{1,16}$ | [a-z_]{3,}+ (?::\d++)? (?:\|[a-z_]{3,}+(?::[\w,]++)?)++ $
"""
_UUID = r"(?i)[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}"
# A call, a subscript or a generic type. Nothing but more of the same follows its closing bracket.
_CALL = r"[!*&@$(\[]*+(?P<callee>[A-Za-z_][\w.:?>!-]*+)[(\[<{](?![^)\]>}]*+[)\]>}][!@#$%^&*_]*+[A-Za-z\d])"
_ATTRIBUTE = r"[!*&@$]*+[A-Za-z_]\w*+(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*+)++!?"
_VARIABLE = r"""(?x) [!*&@]*+ (?:
    _*+[a-z]++\d{0,2} (?:_[a-z]++\d{0,2})++ (?:_\d)?
  | _*+[a-z]++\d? (?:[A-Z][a-z]++\d?|[A-Z]{2,4}(?![a-z]))++
  | (?:[A-Z][a-z]++\d*+)+ (?:Key|Token|Secret|Str|String|Field|Type|Hash|V\d)
  | (?i: password | passwd | pass | pwd | secret | token | value | input | arg | param ) \d
)"""
# Words that talk about a secret. A value made of nothing else is not one.
_VOCABULARY = rf"""(?ix)
    1?passwords? | {PASSWORD_ABROAD} | passwd | passphrase | pass | pwd | pw | secrets? | tokens? | keys? | api
  | access | auth | bearer | username | user | test | my | the | new | old | db | str(?:ing)? | text | value | none
  | null | nil | undefined | true | false | empty | unset | required | optional | missing | invalid | expired | hidden
  | masked | hashed | hash | encrypted | enabled | disabled | unknown | default | not | set | needed | bool(?:ean)?
  | varchar | bytes | number | object | input | prompt | stdin | wrong | incorrect | include | same-origin | [\W_]
"""
_LABEL_WORD = r"pass(?:word|wd|phrase)?s?|pwd|secrets?|tokens?|keys?|credentials?|auth|name|id|header|field|label|error"
# Digits that belong to a quantity, a date or the name of a technology are no sign of randomness.
_ORDINARY_DIGITS = r"""(?x) (?<![A-Za-z\d]) (?i:
    \d{1,4} [+-]? (?: [smhd] | ms | min(?:ute)?s? | h(?:ou)?rs? | days? | bits? | bytes? | char(?:acter)?s? | digits? )
  | (?:sha|aes|rsa|[hrep]s|base|utf|u?int|uuidv?|oauth|pbkdf|md|ec|bytes|x|v|pkcs|rfc|tlsv?|ipv|wpa|socks|ntlmv?|http|p)
    [-\#.]? \d{1,5} (?:array|url|sum)?
  | \d\dT\d\d | \d\dZ | argon2(?:id?|d)? | ed25519 | 1password | k8s | s3 | 2fa | auth0 | i18n | e2e | secp\d{3}[kr]1
  | b(?:64|32)[a-z]*+ | cl\d++k | fido2 | krb5 | log4j | neo4j | win32 | python3 | sqlite3 | chacha20 | poly1305
) (?![a-z\d])"""
_FUNCTION_WORDS = r"\b(?:a|an|the|is|are|be|in|on|of|to|for|from|by|at|and|or|not|no|must|see|ask|every|too|de|la)\b"

_SHORTEST = {"password": 6, "key": 8, "maybe": 16}
_SHORTEST_PLAIN_KEY = 12


def trim(bare: str) -> str:
    """Drop the punctuation that belongs to the sentence or the code around a bare value."""
    value = bare.rstrip(".:,;")
    for opening, closing in "()", "{}", "[]", "<>", "()":
        if value.count(closing) > value.count(opening):
            value = value.rstrip(closing).rstrip(".:,;")
    return value.removesuffix("**")


def is_secret(role: Role, value: str, *, name: str = "", literal: bool) -> bool:
    """Judge a value by the role of its place. Unless `literal`, it may be prose or a variable."""
    value = value.strip()
    if len(value) < _SHORTEST[role] or is_stand_in(value):
        return False
    if len(value.split()) > 1:
        return literal and role == "password" and _is_passphrase(value)
    if role == "maybe":
        return _is_unnamed_key(name, value)
    if _is_label(name, value) or (not literal and is_code(value)):
        return False
    if role == "key" and _is_object_name(name, value):
        return False
    if _looks_random(value):
        return True
    if role == "key":
        return _is_plain_key(name, value) if literal else bool(regex(r"\w[!@#$%^&*]++\w").search(value))
    # One word with a capital is how a form's label or its translation looks.
    is_title = regex(r"[A-Z][a-z]++[:.?]?").fullmatch(value)
    return _looks_like_password(value) or (literal and value.isascii() and not is_title)


def is_stand_in(value: str) -> bool:
    """Tell whether a value only marks, points to or describes a secret, or is no secret by its form."""
    if regex(_PLACEHOLDER).search(value) or regex(_REFERENCE).match(value) or regex(_PUBLIC).match(value):
        return True
    if regex(r"\$[A-Za-z_][\w:.]*+").fullmatch(value):
        return not _is_jumbled(value)
    return not regex(_VOCABULARY).sub("", value) and len(set(regex(r"[!-/:-@]").findall(value))) < 3


def is_code(value: str) -> bool:
    if call := regex(_CALL).match(value):
        return not _is_jumbled(call["callee"])
    if regex(_ATTRIBUTE).fullmatch(value):
        return not _is_jumbled(value) and not regex(r"[a-z]\d{4}$").search(value)
    return bool(regex(_VARIABLE).fullmatch(value)) and not _is_jumbled(value)


def is_generated(value: str) -> bool:
    """Tell whether a value is long and random enough to be a key when little else says so."""
    return len(value) >= _SHORTEST["maybe"] and _is_jumbled(value) and bool(regex(r"[A-Za-z\d]{9}").search(value))


def _is_unnamed_key(name: str, value: str) -> bool:
    """Judge the value of a name such as `key` or `session_id`, which often only identifies something."""
    if not is_generated(value) or not regex(r"(?:base64:|s%3A|s:)?[\w+/=.%~-]++").fullmatch(value):
        return False
    if regex(_UUID).search(value):
        return name.isupper() and name.endswith("_KEY")
    # A bare "key" with a digest is a cache entry or the fingerprint of a public key.
    is_digest = regex(r"(?i)(?:[a-z]++-)*+[a-f\d]{40}(?:[a-f\d]{24})?").fullmatch(value)
    return not (is_digest and name.lower().split()[-1:] == ["key"])


def _is_object_name(name: str, value: str) -> bool:
    """Recognise what only names a key: the id of a GPG key, or an entry in a store of secrets."""
    if "signing" in name.lower():
        return bool(regex(r"[A-F\d]{16}|[A-F\d]{40}").fullmatch(value))
    return name.lstrip("-") == "secret" and bool(regex(r"[a-z]++(?:-[a-z]++)++-v?\d{1,4}").fullmatch(value))


def _is_label(name: str, value: str) -> bool:
    """Recognise an identifier that repeats the name or speaks of credentials, as an enum's constant does."""
    rest = regex(_ORDINARY_DIGITS).sub("", value)
    if not regex(r"[A-Za-z_.:/-]++(?:[_-]\d)?").fullmatch(rest) or _is_jumbled(value):
        return False
    words = words_of(rest)
    if "".join(words) in "".join(words_of(name)):
        return True
    return any(regex(_LABEL_WORD).fullmatch(word) for word in words) and "super" not in words


def _is_plain_key(name: str, value: str) -> bool:
    """Judge a literal made of words, which may just as well be the name of a header or a setting."""
    if not value.isascii():
        return False
    if regex(r"\w[!@#$%^&*]").search(value):
        return True
    # These names are as often about parsers, modes and Kubernetes objects as about credentials.
    is_vague = regex(r"(?i)^(?:token|secret)$|(?:auth|authorization|credentials?|pin|pat)$").search(name)
    return not is_vague and len(value) >= _SHORTEST_PLAIN_KEY


def _is_jumbled(value: str) -> bool:
    """Tell whether letters and digits, or the two cases, alternate more often than they do in names."""
    rest = regex(_ORDINARY_DIGITS).sub("", value)
    if len(regex(r"[A-Za-z]\d++(?=[A-Za-z])").findall(rest)) >= 2:
        return True
    short_pieces = len(regex(r"(?<![a-z])[a-z]{1,2}(?=[A-Z\d])").findall(rest))
    if short_pieces >= max(3, len(rest) / 12):
        return True
    # Names are made of whole words, which have vowels.
    pieces = len(words_of(rest)) if rest.isalnum() else 0
    return pieces >= max(5, len(rest) / 3.5) and len(regex(r"(?i)[aeiouy]").findall(rest)) < len(rest) * 0.3


def _looks_random(value: str) -> bool:
    rest = regex(_ORDINARY_DIGITS).sub("", value)
    return bool(regex(r"[A-Za-z]\d|\d[A-Za-z]|\d{10}").search(rest)) or _is_jumbled(value)


def _looks_like_password(value: str) -> bool:
    """Recognise what people make up: a PIN, a chain of words, or words with a symbol or a number among them."""
    rest = regex(_ORDINARY_DIGITS).sub("", value)
    if regex(r"[A-Za-z]{3,}+(?:-[A-Za-z]{3,}+){2,}+").fullmatch(rest):
        return not regex(rf"{_FUNCTION_WORDS}|(?:ed|ive|ble|only|ic)$|\b(?:non|per|one)-").search(rest)
    return bool(regex(r"^\d++$|\w[!@#$%^&*]++\w|[A-Za-z][_.(+~=-]\d{2}|[a-z][A-Z][a-z]++[!#$]|[a-z]-\d-").search(rest))


def _is_passphrase(value: str) -> bool:
    """Tell four or more unrelated words from a label or a sentence about passwords."""
    is_words = regex(r"[a-z]++(?: [a-z\d]++!?){3,}+|[A-Za-z]++(?: [A-Za-z]++)++ ?\d++[!#$]?").fullmatch(value)
    return bool(is_words) and not regex(rf"(?i)pass|char|{PASSWORD_ABROAD}|{_FUNCTION_WORDS}").search(value)
