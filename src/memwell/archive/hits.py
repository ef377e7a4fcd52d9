"""What a search of the archive returns."""

from typing import NamedTuple

from memwell.records import SearchMode
from memwell.storage.archive.records import Stored


class Hit(NamedTuple):
    stored: Stored
    score: float
    # How likely it is to help, on the same scale as a note's.
    confidence: float
    # The part of it that fits the query best, in a few hundred characters.
    excerpt: str
    match_type: SearchMode
