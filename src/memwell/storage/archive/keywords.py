"""The archive's keyword index.

Unlike that of the notes, it is FTS5: the archive has one owner and one engine, and must take text in quickly.
FTS5 only lists the items that have a term. Its own ranking slows with common words, so each item also has an entry,
which is scored as that of a note is.
"""

import json
import zlib
from collections.abc import Sequence

from memwell.storage.archive.database import fact, set_fact
from memwell.storage.archive.records import Item, Wanted
from memwell.storage.candidates import Corpus, TermCount
from memwell.storage.engine import Transaction
from memwell.text.terms import terms_of

# About as many as a passage of a note has.
_TERMS_IN_PASSAGE = 48
_TOTALS = ("entries", "entry_passages", "entry_terms")
# A term that more items have is not counted to the end.
_MOST_COUNTED = 1_000


def add(tx: Transaction, added: Sequence[tuple[int, Item]]) -> None:
    rows, passages, terms = [], 0, 0
    for key, item in added:
        lines = _lines(item)
        # The form is that of `text/entries.py`, without tags or a heading.
        entry = "\n\n" + "\n".join(f" {'  '.join(line)} " for line in lines)
        size = sum(map(len, lines))
        passages, terms = passages + len(lines), terms + size
        distinct = " ".join(set().union(*lines))
        packed = zlib.compress(entry.encode(), 1)
        rows.append({"key": key, "terms": distinct, "passages": len(lines), "size": size, "entry": packed})
    # No word begins with an underscore. These two terms let FTS5 itself skip other kinds and projects.
    tx.run_many(
        "INSERT INTO item_terms (rowid, terms) "
        "VALUES (:key, :terms || (SELECT ' _' || kind || ' _' || project FROM items WHERE key = :key))",
        rows,
    )
    tx.run_many("INSERT INTO entries VALUES (:key, :passages, :size, :entry)", rows)
    _add_to_totals(tx, (len(rows), passages, terms))


def _lines(item: Item) -> list[list[str]]:
    texts = [f"{step.text}\n{step.output}" for step in item.steps]
    lines = []
    for terms in filter(None, map(terms_of, [*texts, "\n".join(item.files)])):
        parts = -(-len(terms) // _TERMS_IN_PASSAGE)
        lines += [terms[part * len(terms) // parts : (part + 1) * len(terms) // parts] for part in range(parts)]
    return lines


def remove(tx: Transaction, keys: Sequence[int]) -> None:
    sql = "DELETE FROM entries WHERE item IN (SELECT value FROM each(:keys)) RETURNING item, passages, size"
    rows = tx.rows(sql, keys=list(keys))
    tx.run_many("DELETE FROM item_terms WHERE rowid = :key", ({"key": row[0]} for row in rows))
    _add_to_totals(tx, (-len(rows), -sum(row[1] for row in rows), -sum(row[2] for row in rows)))


def _add_to_totals(tx: Transaction, changes: tuple[int, int, int]) -> None:
    if any(changes):
        for name, change in zip(_TOTALS, changes, strict=True):
            set_fact(tx, name, (fact(tx, name) or 0) + change)


def corpus(tx: Transaction) -> Corpus:
    items, passages, terms = (fact(tx, name) or 0 for name in _TOTALS)
    return Corpus(items, passages, terms, [], [], items)


def term_counts(tx: Transaction, terms: Sequence[str], items: int) -> dict[str, TermCount]:
    """How many of all `items` have each term. For a common one, it is estimated from how densely it occurs."""
    first, last = tx.rows("SELECT (SELECT min(key) FROM items), (SELECT max(key) FROM items)")[0]
    sql = "SELECT count(*), max(rowid) FROM (SELECT rowid FROM item_terms WHERE item_terms MATCH :term LIMIT :most)"
    counts = {}
    for term in terms:
        count, reached = tx.rows(sql, term=_quoted(term), most=_MOST_COUNTED)[0]
        if count == _MOST_COUNTED:
            count = min(items, count * (last - first + 1) // (reached - first + 1))
        if count:
            counts[term] = TermCount(count, count)
    return counts


def having(tx: Transaction, terms: Sequence[str], wanted: Wanted, limit: int) -> list[int]:
    """The keys of wanted items that have all these terms. If there are too many, those that were added last."""
    if not wanted.kinds or wanted.projects == ():
        return []
    groups = [_quoted(term) for term in terms]
    if len(wanted.kinds) == 1:
        groups.append(_quoted(f"_{wanted.kinds[0]}"))
    if wanted.projects:
        groups.append("(" + " OR ".join(_quoted(f"_{project}") for project in wanted.projects) + ")")
    condition, parameters = allowed(tx, wanted._replace(kinds=Wanted().kinds, projects=None))
    join = "CROSS JOIN items i INDEXED BY items_for_filters ON i.key = t.rowid" if parameters else ""
    sql = f"SELECT t.rowid AS key FROM item_terms t {join} WHERE item_terms MATCH :terms AND {condition}"
    sql = f"SELECT json_group_array(key) FROM ({sql} ORDER BY t.rowid DESC LIMIT :limit)"
    keys: list[int] = json.loads(tx.value(sql, terms=" AND ".join(groups), limit=limit, **parameters))
    return keys


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def allowed(tx: Transaction, wanted: Wanted) -> tuple[str, dict[str, object]]:
    """The filters as a condition on the items `i`, with its parameters."""
    filters = {
        "kinds": ("+i.kind IN (SELECT value FROM each(:kinds))", wanted.kinds if len(set(wanted.kinds)) < 2 else None),
        "projects": ("+i.project IN (SELECT value FROM each(:projects))", wanted.projects),
        "since": ("i.time >= :since", wanted.since),
        "until": ("i.time <= :until", wanted.until),
        "sources": ("+i.source NOT IN (SELECT value FROM each(:sources))", sources_left_out(tx, wanted) or None),
    }
    used = {name: one for name, one in filters.items() if one[1] is not None}
    return " AND ".join(sql for sql, _ in used.values()) or "TRUE", {name: value for name, (_, value) in used.items()}


def sources_left_out(tx: Transaction, wanted: Wanted) -> list[int]:
    sql = "SELECT key FROM sources WHERE name = :name AND kind = 'session'"
    rows = tx.rows(sql, name=wanted.without_session) if wanted.without_session else []
    return [*wanted.without_sources, *(key for (key,) in rows)]
