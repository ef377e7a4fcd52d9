"""How far each file of a session has been read, and whether reading can go on from there."""

import json
import zlib
from typing import NamedTuple

from memwell.archive.exchanges import Open
from memwell.clients.core.transcripts import Transcript
from memwell.storage.archive.records import Source

_SAMPLE_BYTES = 4_096


class Sample(NamedTuple):
    """The two ends of a file's first so many bytes. They stay the same while the file only grows."""

    checksum: int = 0
    ends_mid_line: bool = False


class Bookmark(NamedTuple):
    position: int = 0
    # The file as it was then. `modified` is None until it has been read to its end.
    modified: int | None = None
    size: int = 0
    sample: Sample = Sample()
    folder: str = ""
    last: Open = Open()
    # Some turn had no time of its own, and would get another if it were read again.
    lacks_times: bool = False

    def is_at_end_of(self, transcript: Transcript) -> bool:
        return (self.modified, self.size) == (transcript.modified, transcript.size)


def sample_of(transcript: Transcript, size: int) -> Sample:
    if not size:
        return Sample()
    with transcript.path.open("rb") as stream:
        head = stream.read(min(size, _SAMPLE_BYTES))
        stream.seek(max(0, size - _SAMPLE_BYTES))
        tail = stream.read(min(size, _SAMPLE_BYTES))
    return Sample(zlib.crc32(head + tail), not tail.endswith(b"\n"))


def bookmarks_of(source: Source | None) -> dict[str, Bookmark]:
    """By the paths of their files."""
    saved = json.loads(source.state) if source and source.state else {}
    return {
        path: Bookmark(position, modified, size, Sample(*sample), folder, Open(*last), *rest)
        for path, (position, modified, size, sample, folder, last, *rest) in saved.items()
    }


def with_bookmark(source: Source, transcript: Transcript, bookmark: Bookmark) -> Source:
    state = json.dumps(bookmarks_of(source) | {str(transcript.path): bookmark})
    return source._replace(position=bookmark.position, modified=transcript.modified, size=transcript.size, state=state)
