"""A memory as a Markdown note, and back."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, NamedTuple, get_args

from memwell.errors import InvalidInput
from memwell.records import ACCESS_LEVELS, Memory, Provenance, Scope
from memwell.text import hashtags
from memwell.text.cues import beyond_limits, tidied
from memwell.text.times import to_iso, to_millis
from memwell.text.wikilinks import wikilink_targets
from memwell.trust.integrity import WHITESPACE
from memwell.vault import frontmatter
from memwell.vault.frontmatter import Timestamp, Unreadable
from memwell.workspace.code import within

# How many lines of the text look like git's conflict markers, though they are only quoted.
_QUOTED = "quoted_conflict_markers"
# In a tombstone: a digest of the note that was forgotten. Git may merge an edit into the file later.
_FORGOTTEN = "forgotten_state"
MARKS = (_QUOTED, _FORGOTTEN)

_BOOKKEEPING = ("_vault", "vault_path", "frontmatter")
_TEXTS = ("title", "namespace", "document_type", "source", "author", "department", "language", "agent_id", "trigger")
TIMES = ("expires_at", "created_at", "updated_at", "valid_to")
_LABELS = {"scope": get_args(Scope), "provenance": get_args(Provenance)}
_KNOWN = {
    "id",
    "tags",
    "tag",
    "access_level",
    "importance_score",
    "files",
    "recall_when",
    "metadata",
    *_TEXTS,
    *TIMES,
    *_LABELS,
}
_LONGEST_VALUE = 10_000
_LONGEST_NAME = 1_000
_MOST_TAGS = 1_000
_FENCED = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"


class Note(NamedTuple):
    # None for a note of the user's own.
    id: str | None
    # The fields of Memory that the file states.
    fields: dict[str, Any]
    # Its link targets and its other keys.
    derived: dict[str, Any]
    # Why the header was left unread, if it was.
    problem: str | None = None
    was_edited_since_forgotten: bool = False


def has_bare_returns(text: str) -> bool:
    """Whether lines end in CR alone. The first line decides, since a memory's own text may hold one."""
    return bool(re.match(r"[^\r\n]*+\r++(?!\n)", text))


def with_line_feeds(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text) if has_bare_returns(text) else text


def _markers(text: str) -> list[str]:
    """The lines that make a text look conflicted, if they do."""
    if "<<<<<<<" not in text:
        return []
    found = re.findall(r"(?m)^(<{7}|={7}|>{7})", re.sub(_FENCED, "", with_line_feeds(text)))
    rest = iter(found)
    return found if all(mark in rest for mark in ("<" * 7, "=" * 7, ">" * 7)) else []


def is_conflicted(text: str) -> bool:
    if not (markers := _markers(text)):
        return False
    header = frontmatter.split(with_line_feeds(text)).header or ""
    quoted = re.search(rf"(?m)^{_QUOTED}: (\d{{1,9}})\s*$", header)
    return not quoted or "\n=======" in header or len(markers) > int(quoted[1])


def inline_tags(text: str) -> tuple[str, ...]:
    return tags_of(hashtags.inline_tags(text))


def _digest(fields: dict[str, Any]) -> str:
    said = [fields.get(name) for name in ("content", "title", "tags", "files", "trigger", "expires_at", "metadata")]
    return "sha256-" + hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()[:16]


def trimmed(text: str) -> str:
    return "\n".join(line.rstrip("\r") for line in text.split("\n")).strip(WHITESPACE)


def tags_of(values: object) -> tuple[str, ...]:
    tags = (tag.lower()[:_LONGEST_NAME] for tag in hashtags.listed_tags(values))
    return tuple(dict.fromkeys(filter(None, tags)))[:_MOST_TAGS]


def _cues(value: object) -> tuple[str, ...]:
    """A list, or a text with a cue on each line. A comma does not separate cues, since a phrase may hold one."""
    if isinstance(value, str):
        return tidied(value.splitlines())
    cues = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            # This is how YAML reads a cue such as `error: no route to host` that was typed without quotes.
            cues += [f"{key}: {' '.join(_cues(rest))}" for key, rest in item.items()]
        else:
            cues += _cues(item) if isinstance(item, list) else [_text(item) or ""]
    return tidied(cues)


def _text(value: object) -> str | None:
    if value is None or isinstance(value, dict | list):
        return None
    return (str(value).lower() if isinstance(value, bool) else str(value))[:_LONGEST_VALUE] or None


def _own_metadata(metadata: object) -> dict[str, Any] | None:
    if not isinstance(metadata, dict):
        return None
    return {key: value for key, value in metadata.items() if key not in _BOOKKEEPING} or None


def stated(memory: Memory) -> dict[str, Any]:
    """The fields that a memory's note holds, in their order, as they will read back."""
    importance = memory.importance_score if memory.importance_is_fixed else memory.first_importance
    return {
        "title": memory.title,
        "scope": memory.scope,
        "namespace": memory.namespace,
        "document_type": memory.document_type,
        "source": memory.source,
        "author": memory.author,
        "department": memory.department,
        "tags": tags_of(memory.tags),
        "recall_when": memory.recall_when,
        "access_level": memory.access_level,
        "language": memory.language,
        "importance_score": round(memory.importance_score if importance is None else importance, 4),
        "expires_at": memory.expires_at,
        "agent_id": memory.agent_id,
        "files": memory.files,
        "trigger": memory.trigger,
        "metadata": _own_metadata(memory.metadata),
        "created_at": memory.created_at,
        "updated_at": memory.updated_at,
        "provenance": memory.provenance,
        "valid_to": memory.valid_to,
        "content": trimmed(memory.content),
    }


def header_keys(memory: Memory) -> dict[str, Any]:
    """The keys that Memwell writes into a note, in their order."""
    fields = stated(memory)
    content, keys = fields.pop("content"), dict[str, Any](id=memory.id)
    for name, value in fields.items():
        if value in (None, "", ()):
            continue
        if name in TIMES:
            keys[name] = Timestamp(to_iso(value))
        elif isinstance(value, tuple):
            keys[name] = list(value)
        else:
            keys[name] = value
    if markers := _markers(content):
        keys[_QUOTED] = len(markers)
    if not memory.is_live:
        as_read_back = _fields(frontmatter.load(frontmatter.dump(keys)))
        keys[_FORGOTTEN] = _digest(as_read_back | {"content": content})
    return keys


def render(memory: Memory) -> str:
    keys, content = header_keys(memory), trimmed(memory.content)
    # Keys that someone added to the file stay in it.
    derived = (memory.metadata or {}).get("_vault")
    added = derived.get("frontmatter") if isinstance(derived, dict) else None
    if isinstance(added, dict):
        keys |= {key: value for key, value in added.items() if key.lower() not in _KNOWN}
    return f"---\n{frontmatter.dump(keys)}---\n\n{content}\n"


def parse(text: str, path: str) -> Note:
    header, body, *_ = frontmatter.split(with_line_feeds(text))
    problem, given = None, {}
    try:
        given = frontmatter.load(header or "")
    except Unreadable as error:
        problem = f"its header was left unread, since {error}"
    keys = {key.lower(): value for key, value in given.items()}
    id, fields = _text(keys.get("id")), _fields(keys)
    # Other tools put an `id` on notes too. Ours always come with these.
    if not keys.keys() & {"scope", "access_level", "provenance", "updated_at"} and not re.fullmatch(
        r"[0-9a-f-]{36}", id or ""
    ):
        id = None
    if any(len(name or "") > _LONGEST_NAME for name in (id, fields.get("namespace"))):
        raise InvalidInput(f"its id or namespace is longer than {_LONGEST_NAME} characters")
    if excess := beyond_limits(fields.get("recall_when", ())):
        raise InvalidInput(f"its `recall_when` {excess}")
    if id is None:
        alias = next(iter(aliases_in(keys)), None)
        fields.setdefault("title", alias or " ".join(re.split(r"[-_\s]+", PurePosixPath(path).stem)).strip() or path)
        fields["tags"] = tags_of([*fields.get("tags", ()), *inline_tags(body)])
        fields.setdefault("source", path)
        fields.setdefault("recall_when", ())
        fields.pop("valid_to", None)
    # A note that is all header is still worth finding.
    fields["content"] = trimmed(body) or fields.get("title") or path
    derived = {
        "links": list(dict.fromkeys(wikilink_targets(body) + wikilink_targets("" if id else header or ""))),
        "frontmatter": {
            key: value
            for key, value in given.items()
            # The header of a note that Memwell wrote repeats the memory's own fields.
            if key.lower() not in ((*fields, *MARKS, "id", "tag") if id else MARKS)
        },
    }
    was_edited = _FORGOTTEN in keys and keys[_FORGOTTEN] != _digest(fields)
    return Note(id, fields, {name: value for name, value in derived.items() if value}, problem, was_edited)


def aliases_in(keys: dict[str, Any]) -> list[str]:
    given = keys.get("aliases") or keys.get("alias")
    return list(filter(None, map(_text, given if isinstance(given, list) else [given])))


def _fields(keys: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {name: _text(keys.get(name)) for name in _TEXTS}
    fields |= {name: word for name, words in _LABELS.items() if (word := str(keys.get(name)).lower()) in words}
    if level := _text(keys.get("access_level")):
        # A level that is not known, such as `private`, is treated as the most restrictive one.
        fields["access_level"] = level.lower() if level.lower() in ACCESS_LEVELS else "restricted"
    for name in TIMES:
        with suppress(ValueError):
            fields[name] = to_millis(_text(keys.get(name)) or "", end_of_day=name == "expires_at")
    with suppress(ValueError):
        if 0 <= (score := float(_text(keys.get("importance_score")) or "")) <= 1:
            fields["importance_score"] = score
    files = keys.get("files")
    paths = (within(None, _text(file) or "") for file in (files if isinstance(files, list) else [files]))
    fields["files"] = tuple(dict.fromkeys(filter(None, paths)))[:100] or None
    fields["tags"] = tags_of(keys.get("tags") or keys.get("tag")) or None
    fields["recall_when"] = _cues(keys.get("recall_when")) or None
    fields["metadata"] = _own_metadata(keys.get("metadata"))
    return {name: value for name, value in fields.items() if value is not None}
