"""Reads a basic-memory project. Each note is a memory, and its relations are links."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from memwell.errors import InvalidInput
from memwell.importers.note_file import NoteFile, left_out, other_files, read_note
from memwell.importers.note_links import NoteLinks
from memwell.importers.rows import BadRow, Found, Row, Source, extra_metadata, id_for
from memwell.text.hashtags import inline_tags, listed_tags
from memwell.text.wikilinks import link_targets, wikilink_targets
from memwell.vault.notes import aliases_in

_PRODUCT = "basic-memory"
_CODE_BLOCK = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
_RELATION = (
    r'(?:"([^"]{1,100})":?|\**([\w-]{1,100}|[\w -]{1,100}(?=\**:))\**:{0,2}\**)\s+(\[\[[^\[\]]+\]\])(?:\s*\(.*\))?'
)
# Task boxes, time codes and Markdown links begin with a bracket too.
_CATEGORY = r"\[(?![ xX/-]\]|[\d:.,]+\])([^\[\]()]+)\]\s+"


def read(folder: Path, files: Sequence[Path]) -> Source:
    return Source(_PRODUCT, len(files), _steps(folder, files), has_local_times=True)


def _steps(folder: Path, files: Sequence[Path]) -> Iterator[Iterable[Found]]:
    # Two projects may use one permalink.
    project = folder.resolve().name
    taken: set[str] = set()
    links = NoteLinks()
    for file in files:
        path = file.relative_to(folder).as_posix()
        if omitted := left_out(file):
            yield [omitted]
            continue
        try:
            note = read_note(file)
        except InvalidInput as error:
            yield [BadRow(path, str(error))]
            continue
        stem = path[: -len(".md")]
        permalink = str(note.keys.get("permalink") or stem).removeprefix(f"{project}/")
        # A note that was copied has the permalink of its original.
        is_copy = permalink in taken
        id = id_for(_PRODUCT, project, permalink, path) if is_copy else id_for(_PRODUCT, project, permalink)
        taken.add(permalink)
        title = str(note.keys.get("title") or file.stem)
        names = title, permalink, f"{project}/{permalink}", *aliases_in(note.keys)
        links.add(path, id, names, _relations(note.body))
        yield [_memory(path, id, title, note)]
    yield links
    yield other_files(folder)


def _memory(path: str, id: str, title: str, note: NoteFile) -> Row:
    keys, observations = note.keys, list(_observations(note.body))
    hashtags = (tag for one in observations for tag in _hashtags(one["text"]))
    noted = {"observations": observations} if observations else {}
    fields = {
        "id": id,
        "title": title,
        "content": note.body or title,
        "source": path,
        "document_type": keys.get("type") or "note",
        "tags": [*listed_tags(keys.get("tags")), *hashtags],
        "created_at": keys.get("created") or keys.get("modified") or note.modified,
        "updated_at": keys.get("modified") or note.modified,
        "metadata": noted | extra_metadata(keys, "title", "type", "tags", "created", "modified"),
    }
    return Row(path, fields)


def _hashtags(text: str) -> list[str]:
    """basic-memory also reads `#one#two` as two."""
    return inline_tags(" ".join(word.replace("#", " #") if word[0] == "#" else word for word in text.split()))


def _list_items(body: str) -> list[str]:
    prose = re.sub(_CODE_BLOCK, "", body).replace("\xa0", " ")
    return [item.strip() for item in re.findall(r"(?m)^[ \t]*[-*+][ \t]+(.+)", prose)]


def _observations(body: str) -> Iterator[dict[str, str]]:
    for item in _list_items(body):
        if category := re.match(_CATEGORY, item):
            yield {"category": category[1].strip(), "text": item[category.end() :]}
        elif not item.startswith("[") and _hashtags(item):
            yield {"text": item}


def _relations(body: str) -> Iterator[tuple[str, str]]:
    """The type and target of each relation. A wikilink that has no type is a `links_to`."""
    typed = []
    for item in _list_items(body):
        if match := re.fullmatch(_RELATION, item):
            quoted_type, bare_type, link = match.groups()
            type = "_".join((quoted_type or bare_type).lower().split())
            typed += [(type, target) for target in wikilink_targets(link)]
    yield from dict.fromkeys(typed)
    typed_targets = {target for _, target in typed}
    yield from (("links_to", target) for target in link_targets(body) if target not in typed_targets)
