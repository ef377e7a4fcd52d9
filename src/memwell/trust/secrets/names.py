"""What the name of a variable, a field or a flag says about its value."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from memwell.trust.secrets import regex

# People make up a password and a program generates a key. A "maybe" name as often holds something harmless.
Role = Literal["password", "key", "maybe"]

# The word "password" in other languages. Patterns ignore the case of ASCII letters only.
PASSWORD_ABROAD = (
    "passwort|kennwort|mot.?de.?passe|mdp|contrase[nñ]a|clave|senha|palavra-passe|wachtwoord|l[oö]senord(?:et)?"
    "|passord(?:et)?|adgangskoden?|salasana|has[lł]o|heslo|jelsz[oó]|parol[ae]|[şŞs]ifre(?:si)?|lozinka|kata.sandi"
    "|mật.khẩu|[пП]ароль|密码|密碼|口令|パスワード|비밀번호|암호|كلمة.المرور|סיסמה|पासवर्ड"
)
KEY_ABROAD = "[sS]chlüssel|clé|chave|chiave|jeton|sleutel|[кК]люч|[тТ]окен|密钥|秘钥|令牌|キー|トークン|토큰"

# Every match of the two patterns above holds one of these once it is in lower case. Looking for plain text is
# quicker than compiling and running the patterns, so a word that is added there needs a part here.
_PARTS_ABROAD = (
    "passwort|kennwort|passe|mdp|contrase|clave|senha|wachtwoord|senord|passord|adgangskode|salasana|haslo|hasło"
    "|heslo|jelsz|parol|ifre|lozinka|sandi|khẩu|ароль|密码|密碼|口令|パスワード|비밀번호|암호|المرور|סיסמה|पासवर्ड"
    "|chlüssel|clé|chave|chiave|jeton|sleutel|люч|окен|密钥|秘钥|令牌|キー|トークン|토큰"
)
# Every English name with a role holds one of these.
_ENGLISH_CUES = "pass|pw|psk|pin|secret|token|key|auth|cred|pat|sess|sid|sig|salt|pepper|bearer|login"
_CUES_ABROAD = _PARTS_ABROAD.split("|")
_ASCII_CUES_ABROAD = [cue for cue in _CUES_ABROAD if cue.isascii()]
_ASCII_CUES = _ENGLISH_CUES.split("|") + _ASCII_CUES_ABROAD

# What may follow the word that matters, as in API_KEY_2 and DB_PASSWORD_PROD.
_QUALIFIERS = r"""(?x) (?: _ (?:
    \d++ | v | prod(?:uction)? | dev | stag(?:e|ing) | test | qa | uat | live | local | old | new | current | previous
  | primary | secondary | backup | admin | root | r[ow] | eu | us | value | val | str(?:ing)? | b | base | hex | data
  | raw | plain(?:text)? | text | confirm(?:ation)? | [a-z]
) ){1,4} $"""
_PASSWORD = rf"""(?x)
    (?: pass_?(?:word|wd|phrase|code) | pwd | (?:store|key|require|ssh|db|root|admin|user)pass | masterauth
      | (?:root|bind|admin|db)pw | (?:^|_) (?: pass | pw | psk | passin | passout | {PASSWORD_ABROAD} )
      | (?:card|sim|door|admin|user)_pin )$"""
_KEY = r"""(?x) (?:
    secret | token | (?:^|_) (?: credentials? | creds | auth | authorization | bearer | pat )
  | (?: api | access | account | app(?:lication)? | auth | client | consumer | (?:en|de)cryption | master | private
      | secret | signing | licen[cs]e | subscription | shared | admin | service | role | hmac | jwt | aes ) _?keys?
)$"""
_MAYBE = rf"(?:key|sess(?:ion)?(?:_?id)?|(?:^|_)(?:sid|sig|signature|salt|pepper|tokens|secrets)|{KEY_ABROAD})$"
# The word may also come first, as in TOKEN_GITHUB, unless the name goes on to something that describes the secret.
_MAYBE_WITHIN = r"""(?x)
    ^(?!.*_(?:ids?|hash(?:ed)?|digest|sha|checksum|fingerprint|name|ref|version|address|arn)(?:_|$))
    .*(?:token|secret|password|api_key)_ | [a-z]_login$"""
# The tokens of parsers, models and pagination, the keys of data structures and public keys open nothing.
_HARMLESS = r"""(?x) (?:^|_) (?:
    (?: page | next | continuation | cancel(?:lation)? | design | sync | idempotency | pad | eos | bos | unk | sep | cls
      | mask | stop | max | color ) _?tokens?
  | (?: cache | primary | foreign | partition | sort | hash | range | row | object | s_3 | idempotency | dedup\w* | map
      | pub(?:lic)? | publishable | site | host | gpg | pgp | ssh | kms | routing | lock | project | issue | index
      | unique | translation | recv ) _?keys?
  | (?: render | compiler? | first | second | single | multi | shadow | low | high | proxy | fastcgi | uwsgi ) _pass
  | public_key_token | (?: existing | pull | tls ) _secrets? | old_?pwd | (?:commit|method|function|type)_sig(?:nature)?
)$"""


def words_of(name: str) -> list[str]:
    """Split a name at its punctuation, digits and capitals."""
    return [word.lower() for word in regex(r"[A-Z]?[a-z\x80-\uffff]++|[A-Z]+(?![a-z])|\d++").findall(name)]


def may_hold_foreign_name(lowered: str) -> bool:
    """Tell cheaply whether a text in lower case may hold a word for a password or a key in another language."""
    return any(map(lowered.__contains__, _ASCII_CUES_ABROAD if lowered.isascii() else _CUES_ABROAD))


def cue_places(text: str) -> Iterator[int]:
    """Where each cue begins. A name in ASCII that covers none of these places has no role."""
    # This is the one letter that grows in lower case, which would shift the places after it.
    lowered = text.replace("\u0130", " ").lower()
    for cue in filter(lowered.__contains__, _ASCII_CUES):
        place = -1
        while (place := lowered.find(cue, place + 1)) >= 0:
            yield place


def has_cue(lowered: str) -> bool:
    """Tell whether a text in lower case holds a word that the name of a secret needs."""
    if regex(_ENGLISH_CUES).search(lowered):
        return True
    return may_hold_foreign_name(lowered) and bool(regex(f"{PASSWORD_ABROAD}|{KEY_ABROAD}").search(lowered))


def role_of(name: str) -> Role | None:
    return _role_of(name[-80:])


@lru_cache(maxsize=4_096)
def _role_of(name: str) -> Role | None:
    if not has_cue(name.lower()):
        return None
    stem = regex(_QUALIFIERS).sub("", "_".join(words_of(name)))
    if regex(_HARMLESS).search(stem):
        return None
    if regex(_PASSWORD).search(stem):
        return "password"
    if regex(_KEY).search(stem):
        return "key"
    return "maybe" if regex(_MAYBE).search(stem) or regex(_MAYBE_WITHIN).search(stem) else None
