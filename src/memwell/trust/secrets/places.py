"""Secrets without a name, known by their place in a URL, a header, a command or a statement."""

import re
from collections.abc import Iterator

from memwell.trust.secrets import SecretSpan, regex
from memwell.trust.secrets.names import role_of
from memwell.trust.secrets.values import VALUE, is_generated, is_secret, is_stand_in, trim

# The password runs to the last "@" before the host. A port and an image's tag before its digest are none.
_URL_PASSWORD = r"""(?x) :// (?P<user>[^\s:/\["'`]*+) : (?!\d++[?\#,;)/]|\$\{?\w++\}?/)
    (?P<value> (?: (?!://) [^\s"`@] )++ (?: @ [^\s"`@/?]*+ (?=@) )*+ ) @ (?!sha256:) (?=[\w\[$<{/])"""
_URL_TOKEN = r"://(?P<value>[\w-]{20,}+)(?::x-oauth-basic|:)?@"
_BEARER = r"""(?ix) \b (?: bearer | authorization["']?[:=][ ]?["']?(?!basic)[a-z-]{3,20}+ ) [ \t]++
    (?P<value> [\w~+/-][\w.~+/|:-]{11,}+ =*+ )"""
_BASIC_AUTH = r"""(?i)auth[a-z]{0,20}+["'\]]{0,2} ?[:=,]? ?["']?basic (?P<value>[a-z\d+/]{8,}+=*+)(?![\w-])"""
_COOKIES = r"(?i)(?:cookie[\"']?:|--cookie|curl -b) [^\n]++"
_COOKIE = r"(?i)(?:sess|sid|auth|remember|login|jwt)[\w.-]{0,40}+=(?P<value>[\w%.+/=:|-]++)"

_WORD = r"""(?:"(?P<double>[^"\n]{1,200}+)"|'(?P<single>[^'\n]{1,200}+)'|(?P<word>[^\s"'`-][^\s"'`]{0,200}+))"""
_STRING = r"""(?:"(?P<double>[^"\n]{1,200}+)"|'(?P<single>[^'\n]{1,200}+)')"""
_ARGUMENT = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w.]{1,60}+), ?"""
_READS_PASSWORD = r"(?:sudo -S|[^\n|]{0,120}?(?:-stdin|-with-token|secret (?:create|put)))"
_NAMED_AFTERWARDS = r"""["'`]? is (?:the|my|our) (?:\w++ )?password(?! [^f])"""
_PGPASS_PORT = r":(?:\d{4,5}|\*):"
_PGPASS_LINE = rf"""(?x)
    (?<![^\s"'])[\w.*-]{{1,80}}+{_PGPASS_PORT}[a-z*][\w*-]{{0,60}}+:[a-z][\w-]{{0,60}}+:(?P<word>[^\s:"']++)"""
_USER = r"""["']?[\w.@\\${}+-]{0,80}+"""

# Programs, and what comes before a password in their arguments.
_PROGRAMS = (
    ("mysql|mysqldump|mysqladmin|mysqlsh|mariadb|mariadb-dump|7z|7za|rar|unrar", r" -p"),
    ("curl|http|https|xh|httpie", rf" (?:-[a-zA-Z]{{0,4}}[uU]|-a|--(?:proxy-)?user|--auth)[ =]?{_USER}:"),
    ("smbclient|rpcclient|net", rf" -U ?{_USER}%"),
    ("lftp", rf" -u {_USER},"),
    ("sshpass", r"^ -p ?"),
    ("login|mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell|clickhouse-client", " -p "),
    ("sqlcmd|bcp|osql|isql|ipmitool|zip|unzip|mosquitto_pub|mosquitto_sub|ssh-keygen", r" -P ?"),
    ("ssh-keygen", r" -N "),
    ("redis-cli|valkey-cli|keydb-cli", r" (?:-a|(?i:auth)) "),
    ("ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd|add-generic-password", r" -w ?"),
    ("openssl", r" (?:-k |pass:|passwd (?:-\w{1,5} ){0,3})"),
    ("htpasswd", r" -[a-zA-Z]{0,3}b[a-zA-Z]{0,3} (?:\S{1,200}+ ){1,2}"),
    ("rabbitmqctl", r" (?:add_user|change_password) \S{1,80}+ "),
    ("mysqladmin", r" password "),
    ("sqlplus|expdp|impdp|rman", r" \w{1,80}+/(?=[^\s@]{1,80}+(?P<stop>@))"),
    ("snmpwalk|snmpget", r" -[AX] "),
    ("net", r" (?:/user:|user )\S{1,80}+ "),
    ("vault", r" (?:login|unseal) (?=\S{20})"),
    ("gh", r" secret set \w{1,80}+ (?:-b|--body) "),
    ("signtool|xfreerdp|cmdkey|schtasks", r" /(?:p|pass|rp)[ :]"),
    ("unlock-keychain|create-keychain", r" -p "),
    ("nuget", r" -k "),
    ("mc", r" alias set (?:\S{1,200}+ ){3}"),
    ("wpa_passphrase", r"^ \S{1,80}+ "),
)
_PROGRAM_NAMES = frozenset(name for programs, _ in _PROGRAMS for name in programs.split("|"))
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() or byte in b"_-" else ord(" ") for byte in range(256))
_PROGRAM = r"(?<![\w-])(?:{})(?:\.exe)?(?= )(?P<arguments>(?:\\\r?\n|(?! &&| \|\|? |; )[^\n])*+)"

# A cue in lower case, and a pattern that ends in a password or looks ahead from one.
_PASSWORDS = (
    ("identified", rf"(?i:identified (?:with \w{{1,40}} )?by) (?:{_STRING}|(?P<word>[\w#$!@]*[\d#$!][\w#$!@]*+))"),
    ("password", rf"(?i:(?:with|encrypted|login) password|set password for \S{{1,80}}+ ?=) {_STRING}"),
    ("securestring", rf"(?i:ConvertTo-SecureString (?:-String )?){_STRING}"),
    ("(", rf"(?:auth ?= ?|Auth|[cC]redentials?|\.login|\.auth|Authentication|\.basic)\({_ARGUMENT}{_STRING}"),
    ("connect", rf"(?:getConnection|mysqli?_connect)\({_ARGUMENT}{_ARGUMENT}{_STRING}"),
    ("new ", rf"new (?:PDO|mysqli)\({_ARGUMENT}{_ARGUMENT}{_STRING}"),
    ("chpasswd", r"""echo ["']?[\w.-]{1,40}+:(?P<word>[^\s"']{1,200}+)["']? ?\| ?(?:sudo )?chpasswd"""),
    ("|", rf"(?:echo|printf) (?:-n )?{_WORD} ?\| ?{_READS_PASSWORD}"),
    ("auth ", r"(?m)(?:^|> )AUTH (?:[a-z]{1,40}+ )?(?P<word>[^\s\"']{0,40}[\d!#][^\s\"']{0,200}+)$"),
    ("enable ", rf"(?m)^enable (?:secret|password) (?:0 )?{_WORD}$"),
    ("username ", rf"(?m)^username [^\n]{{1,60}}? (?:secret|password) 0 {_WORD}"),
    ("curl", r"(?:-u|--user) [\"']?(?P<word>[\w-]{20,}+):(?![^\s\"'])"),
    ("password", r"(?<!\S)[\"'`]?(?P<word>(?=\S{0,40}\d)[^\s\"'`]{6,80}+)" + _NAMED_AFTERWARDS),
    ("@tcp(", r"(?<![\w.-])[\w.-]{1,40}+:(?P<word>[^\s\"']{1,80})@tcp\("),
    ("jdbc:oracle", r"jdbc:oracle:\w{1,8}:\w{1,40}/(?P<word>[^\s@]{1,80}+)@"),
)
_INSERT = r"(?i)\((?P<columns>[\w\s,`\"]{1,500}+)\)\s++values\s*+\((?P<row>[^;\n]++)"
_CELL = r"(?:\s*+'(?P<string>[^']*+)'|[^,]++),?"
# "Log in as admin / X" and "credentials: admin:X".
_LOGIN_CUES = ("login", "log in", "sign in", "creds", "credentials", "basic auth", "basic_auth", "/pass")
_LOGIN = rf"""(?x) (?i: \b(?:log[ ]?in|sign[ ]in|creds|credentials|basic[ _]auth|user(?:name)?/pass(?:word)?)
    (?:(?:[ ][a-z]{{1,20}}+){{0,4}}? (?:[ ](?:with|as|using|is|are)\b|(?=:)))? )
    [ ]?[:=]?[ ]?["`]? [\w.@+-]{{2,60}}+ (?:`?[ ]/[ ]|[:/]) (?!/) {VALUE}"""


def find(text: str) -> Iterator[SecretSpan]:
    lowered = text.lower()
    yield from _urls(text)
    yield from _headers(text, lowered)
    yield from _commands(text)
    if "insert" in lowered:
        yield from _inserts(text)
    for cue, pattern in _PASSWORDS:
        if cue in lowered:
            for match in regex(pattern).finditer(text):
                yield from _password(match)
    if regex(_PGPASS_PORT).search(text):
        for match in regex(_PGPASS_LINE).finditer(text):
            yield from _password(match)
    if any(map(lowered.__contains__, _LOGIN_CUES)):
        for match in regex(_LOGIN).finditer(text):
            value = match["quoted"] or trim(match["bare"] or "")
            if not regex(r"[/:=]|^\d++$").search(value) and is_secret("password", value, literal=False):
                start = match.start("quoted" if match["quoted"] else "bare")
                yield SecretSpan("password", start, start + len(value))


def _inserts(text: str) -> Iterator[SecretSpan]:
    """Pair the columns of an INSERT with its first row."""
    for statement in regex(_INSERT).finditer(text):
        cells = regex(_CELL).finditer(text, *statement.span("row"))
        for column, cell in zip(statement["columns"].split(","), cells, strict=False):
            role = role_of(column)
            if role and cell["string"] and is_secret(role, cell["string"], name=column.strip(), literal=True):
                yield SecretSpan("password", *cell.span("string"))


def _urls(text: str) -> Iterator[SecretSpan]:
    if "://" not in text or "@" not in text:
        return
    for match in regex(_URL_PASSWORD).finditer(text):
        # In postgres:postgres@localhost, hiding the password would hide nothing.
        if match["value"] not in (match["user"], "x-oauth-basic") and not is_stand_in(match["value"]):
            yield SecretSpan("url_password", *match.span("value"))
    for match in regex(_URL_TOKEN).finditer(text):
        if is_generated(match["value"]):
            yield SecretSpan("url_password", *match.span("value"))


def _headers(text: str, lowered: str) -> Iterator[SecretSpan]:
    if "bearer" in lowered or "authorization" in lowered or ("auth" in lowered and "basic " in lowered):
        for kind, pattern in ("bearer_token", _BEARER), ("basic_auth", _BASIC_AUTH):
            for match in regex(pattern).finditer(text):
                value = match["value"].rstrip(".:")
                if is_secret("key", value, literal=False):
                    yield SecretSpan(kind, match.start("value"), match.start("value") + len(value))
    if "cookie" in lowered or "curl" in lowered:
        for line in regex(_COOKIES).finditer(text):
            for match in regex(_COOKIE).finditer(text, *line.span()):
                if is_generated(match["value"]) and not is_stand_in(match["value"]):
                    yield SecretSpan("secret_assignment", *match.span("value"))


def _commands(text: str) -> Iterator[SecretSpan]:
    # A program's name is a whole word, and looking that up is far quicker than running its pattern.
    words = _PROGRAM_NAMES.intersection(text.encode("ascii", "replace").translate(_ONLY_WORDS).decode().split())
    for programs, lead in _PROGRAMS if words else ():
        if words.isdisjoint(programs.split("|")):
            continue
        for command in regex(_PROGRAM.format(programs)).finditer(text):
            for match in regex(lead + _WORD).finditer(command["arguments"]):
                yield from _password(match, command.start("arguments"))


def _password(match: re.Match[str], offset: int = 0) -> Iterator[SecretSpan]:
    groups = match.groupdict()
    group = next(group for group in ("double", "single", "word") if groups.get(group))
    value = match[group]
    if group == "word":
        value = trim(value.partition("@")[0] if groups.get("stop") else value)
    # Prose names programs too, so a plain word counts only where no sentence goes on after it.
    goes_on = group == "word" and value.isalpha() and regex(r" [a-z]++ [a-z]").match(match.string, match.end())
    is_user = f"{value}:{value}" in match[0]
    if not is_user and is_secret("password", value, literal=not goes_on):
        start = offset + match.start(group)
        yield SecretSpan("password", start, start + len(value))
