"""Finds credentials in text and replaces them. The rules are in `memwell.trust.secrets`."""

from bisect import bisect_right
from itertools import accumulate
from typing import TypeVar, cast

from memwell.trust.secrets import SecretSpan, assignments, places, shapes
from memwell.trust.secrets.names import role_of
from memwell.trust.secrets.values import is_secret

__all__ = ["SecretSpan", "find_secrets", "scrub", "scrub_all", "scrub_new_lines", "scrub_private_keys"]

T = TypeVar("T")

_BY_PLACE = {"url_password", "bearer_token", "basic_auth", "secret_assignment", "password"}


def find_secrets(text: str) -> list[SecretSpan]:
    """Locate the secrets in `text`, in order and without overlaps."""
    return _merge([*shapes.find(text), *places.find(text), *assignments.find(text)])


def scrub(text: str) -> tuple[str, list[str]]:
    """Replace each secret with `[REDACTED:<kind>]`. Also returns the kind of each replacement."""
    findings = find_secrets(text)
    return _replace(text, findings), [finding.kind for finding in findings]


def scrub_private_keys(text: str) -> str:
    """The only secret that spans many lines, for a text that is about to be cut."""
    return _replace(text, list(shapes.private_keys(text)))


def scrub_new_lines(text: str, earlier: str) -> tuple[str, list[str]]:
    """Like `scrub`, but a secret stays if every line of it is a line of `earlier`.

    The whole text is searched, because it may be an old line that shows a new one to be a secret.
    """
    known = set(earlier.splitlines())
    lines = text.splitlines()
    starts = list(accumulate(map(len, text.splitlines(keepends=True)), initial=0))
    findings = []
    for finding in find_secrets(text):
        first, last = (bisect_right(starts, place) - 1 for place in (finding.start, finding.end - 1))
        if not known.issuperset(lines[first : last + 1]):
            findings.append(finding)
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
    if (role := role_of(name)) and is_secret(role, value, name=name, literal=True):
        findings = _merge([*findings, SecretSpan("secret_assignment", 0, len(value))])
    kinds.extend(finding.kind for finding in findings)
    return _replace(value, findings)


def _replace(text: str, findings: list[SecretSpan]) -> str:
    parts: list[str] = []
    done = 0
    for kind, start, end in findings:
        parts += text[done:start], f"[REDACTED:{kind}]"
        done = end
    return "".join(parts) + text[done:]


def _merge(findings: list[SecretSpan]) -> list[SecretSpan]:
    """Unite overlapping findings, so that no part of either shows. A vendor's name is the better label."""
    merged: list[SecretSpan] = []
    for finding in sorted(findings, key=lambda found: found.start):
        if merged and finding.start < merged[-1].end:
            last = merged.pop()
            kind = finding.kind if last.kind in _BY_PLACE and finding.kind not in _BY_PLACE else last.kind
            finding = SecretSpan(kind, last.start, max(last.end, finding.end))
        merged.append(finding)
    return merged
