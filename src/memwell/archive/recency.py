"""How much an item's age lowers its score. Age counts from the newest item that the filters allow."""

import math
from bisect import bisect_left

from memwell.storage.archive import candidates
from memwell.storage.archive.records import ItemKind, Wanted
from memwell.storage.engine import Transaction

_DAY = 86_400_000
# A commit's age is the number of commits since, so a slow repository and a busy one are treated alike.
_COMMITS_SINCE, _COMMIT_DECAY = 30, 0.12
# Beyond so many, that number is estimated from the pace of the newest ones.
_COUNTED_COMMITS = 300
# What was explained a year ago often still holds, so a session's age does little more than settle close calls.
_SESSION_DAYS, _SESSION_DECAY = 30, 0.02
_NEWEST_SESSIONS = 5


class Recency:
    def __init__(self, tx: Transaction, wanted: Wanted) -> None:
        def newest(kind: ItemKind, limit: int) -> list[tuple[int, int]]:
            return candidates.newest(tx, kind, wanted, limit) if kind in wanted.kinds else []

        self._commits, self._sessions = newest("commit", _COUNTED_COMMITS), newest("session", _NEWEST_SESSIONS)
        self._ages = [self._commits[0][1] - time for _, time in self._commits]

    def newest(self, count: int) -> list[int]:
        """The keys of so many of each kind."""
        return [key for key, _ in self._commits[:count] + self._sessions[:count]]

    def factor(self, kind: ItemKind, time: int) -> float:
        if kind == "session":
            return math.pow(1 + (self._sessions[0][1] - time) / _DAY / _SESSION_DAYS, -_SESSION_DECAY)
        age = self._commits[0][1] - time
        since: float = bisect_left(self._ages, age)
        if since == len(self._ages):
            # The newest may all have been made in one day, by an import or a rebase, which is no guide to the pace.
            since += since * (age - self._ages[-1]) / max(self._ages[-1], 7 * _DAY)
        return math.pow(1 + since / _COMMITS_SINCE, -_COMMIT_DECAY)
