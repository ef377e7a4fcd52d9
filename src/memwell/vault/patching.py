"""Changing a note's file where it differs from its memory. Every other byte stays as it is."""

import codecs
import re
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from memwell.records import Memory
from memwell.text.times import to_iso
from memwell.trust.integrity import WHITESPACE
from memwell.vault import frontmatter, notes, three_way
from memwell.vault.frontmatter import Timestamp, Unreadable


def edited(text: str, path: str, memory: Memory) -> str:
    """A note of the user's own, with the memory's text, title, tags and cues."""
    said = notes.parse(text, path).fields
    content, tags = notes.trimmed(memory.content), notes.tags_of(memory.tags)
    keys: dict[str, Any] = {"title": memory.title} if memory.title and memory.title != said["title"] else {}
    if set(tags) != set(said["tags"]):
        inline = notes.inline_tags(said["content"]) + notes.inline_tags(content)
        listed = notes.tags_of(_listed_tags(text))
        wanted = [tag for tag in tags if tag in listed or tag not in inline]
        if set(wanted) != set(listed):
            keys["tags"] = wanted
    if memory.recall_when != said["recall_when"]:
        keys["recall_when"] = list(memory.recall_when) or None
    new_content = None if content == said["content"] else content
    with suppress(Unreadable):
        return _patched(text, keys, new_content)
    return _patched(text, {}, new_content)


def updated(text: str, path: str, memory: Memory) -> str:
    """A note with an id, brought in step with its memory."""
    note = notes.parse(text, path)
    as_read = Memory(memory.id, "")._replace(**note.fields)
    as_read = as_read._replace(metadata=(as_read.metadata or {}) | {"_vault": note.derived})
    if text == notes.render(as_read):
        return notes.render(memory)
    old, new = notes.header_keys(as_read), notes.header_keys(memory)
    keys = {name: new.get(name) for name in (*new, *old) if old.get(name) != new.get(name)}
    if "importance_score" not in note.fields and not memory.importance_is_fixed:
        keys.pop("importance_score", None)
    if "created_at" not in note.fields:
        keys.pop("created_at", None)
    keys |= {name: new.get(name) for name in notes.MARKS}
    content = notes.trimmed(memory.content)
    with suppress(Unreadable):
        return _patched(text, keys, None if content == as_read.content else content)
    return notes.render(memory)


def merged(base: str, ours: str, theirs: str) -> str | None:
    """Merge three versions of a note with an id. None if they are not the same note, or if a field clashes."""
    read = [notes.parse(text, "") for text in (base, ours, theirs)]
    if any(not note.id or note.id != read[0].id for note in read) or any(map(notes.is_conflicted, (ours, theirs))):
        return None
    sides = [
        frontmatter.load(_header(text)) | {"content": note.fields["content"], "updated_at": None}
        for text, note in zip((base, ours, theirs), read, strict=True)
    ]
    # A single cue may be typed without a list, and is merged like any other.
    for side, note in zip(sides, read, strict=True):
        if "recall_when" in side:
            side["recall_when"] = list(note.fields.get("recall_when", ()))
    fields, clashes = three_way.merge(*sides)
    if clashes:
        return None
    content = fields.pop("content")
    keys = {name: fields.get(name) for name in {**fields, **sides[1]} if fields.get(name) != sides[1].get(name)}
    keys.pop("content")
    for name in keys.keys() & notes.TIMES:
        keys[name] = keys[name] and Timestamp(keys[name])
    # `updated_at` identifies a state, so the merged state needs one that neither clone has used.
    keys["updated_at"] = Timestamp(to_iso(max(note.fields.get("updated_at", 0) for note in read) + 1))
    with suppress(Unreadable):
        return _patched(ours, keys, None if content == sides[1]["content"] else content)
    return None


def encoded_like(data: bytes, text: str) -> bytes:
    """Encode the text as UTF-8, with a byte order mark if `data` has one."""
    return text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")


def _header(text: str) -> str:
    return frontmatter.split(notes.with_line_feeds(text)).header or ""


def _tag_key(text: str) -> tuple[str, object]:
    with suppress(Unreadable):
        keys = {key.lower(): value for key, value in frontmatter.load(_header(text)).items()}
        name = "tag" if keys.get("tag") and not keys.get("tags") else "tags"
        return name, keys.get(name)
    return "tags", None


def _listed_tags(text: str) -> list[Any]:
    value = _tag_key(text)[1]
    if isinstance(value, str):
        return [tag.strip() for tag in value.split(",")]
    return value if isinstance(value, list) else [value]


def _patched(text: str, keys: dict[str, Any], content: str | None) -> str:
    if notes.has_bare_returns(text):
        return _patched(notes.with_line_feeds(text), keys, content).replace("\n", "\r")
    header, body, opening, closing = frontmatter.split(text)
    ending = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    if content is not None:
        body = _with_content(body, content, ending)
    if keys.get("tags") is not None:
        keys = dict(keys)
        spelt = {tag: item for item in _listed_tags(text) for tag in notes.tags_of([item])}
        tags = [spelt.get(tag, tag) for tag in notes.tags_of(keys["tags"])]
        del keys["tags"]
        keys[_tag_key(text)[0]] = tags
    if header is None and not keys:
        return body
    if header is None:
        header, opening, closing = "", f"---{ending}", f"---{ending}"
    if body and not closing.endswith("\n"):
        closing += ending
    return opening + frontmatter.with_keys(header, keys, ending) + closing + body


def _with_content(body: str, content: str, ending: str) -> str:
    old = body.strip(WHITESPACE)
    if not old:
        return content.replace("\n", ending) + ending
    start = len(body) - len(body.lstrip(WHITESPACE))
    old_lines, new_lines = old.split("\n"), content.split("\n")
    # A file may mix its line endings, so each line that stays keeps its own.
    lines = [line + ending for line in new_lines]
    matcher = SequenceMatcher(None, [line.rstrip("\r") for line in old_lines[:-1]], new_lines)
    for old_at, new_at, size in matcher.get_matching_blocks():
        lines[new_at : new_at + size] = [line + "\n" for line in old_lines[old_at : old_at + size]]
    return body[:start] + re.sub(r"\r*\n\Z", "", "".join(lines)) + body[start + len(old) :]
