"""The one place where a view and a filter become SQL, over `memories AS m`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memwell.records import ACCESS_LEVELS, EVERYTHING, AccessLevel, Filter, Memory, View
from memwell.storage.engine import Transaction

ANY_STATE = Filter(with_retired=True)
LIVE = Filter()
TOP_LEVEL = Filter(top_level=True)

# The condition for each field of Filter that is set.
_CONDITIONS = {
    "scope": "m.scope = :scope",
    "department": "m.department = :department",
    "document_type": "m.document_type = :document_type",
    "access_level": "m.access_level = :access_level",
    "language": "m.language = :language",
    "created_from": "m.created_at >= :created_from",
    "created_to": "m.created_at <= :created_to",
    "min_importance": "m.importance_score >= :min_importance",
    "min_confidence": "m.confidence_score >= :min_confidence",
    "among": "m.key IN (SELECT value FROM each(:among))",
    "is_retired": "(m.valid_to IS NOT NULL) = :is_retired",
    "expired_at": "m.expires_at <= :expired_at",
    "unexpired_at": "(m.expires_at IS NULL OR m.expires_at > :unexpired_at)",
    "as_of": """(m.live_since <= :as_of AND (m.valid_to IS NULL OR m.valid_to > :as_of) OR EXISTS (
        SELECT 1 FROM past_intervals p WHERE p.memory = m.key AND p.valid_from <= :as_of AND p.valid_to > :as_of
    ))""",
}


def where(view: View, wanted: Filter, table: str = "m") -> tuple[str, dict[str, object]]:
    """A condition and its parameters. `table` is another name for `m`."""
    parameters = {name: getattr(wanted, name) for name in _CONDITIONS if getattr(wanted, name) is not None}
    conditions = [_CONDITIONS[name] for name in parameters]
    for flag in ("is_stale", "is_pinned", "is_muted"):
        # Spelt without a parameter, the condition lets the planner use a partial index.
        if (is_set := getattr(wanted, flag)) is not None:
            conditions.append(f"m.{flag}" if is_set else f"NOT m.{flag}")
    if wanted.as_of is None and not wanted.with_retired:
        conditions.append("m.valid_to IS NULL")
    if wanted.top_level:
        conditions.append("m.parent_id IS NULL")
    if wanted.without_user_scope:
        conditions.append("m.scope <> 'user'")
    if wanted.namespaces is not None:
        conditions.append(one_of("m.namespace", "namespaces", wanted.namespaces, parameters))
    if wanted.tags:
        tags = {tag.casefold() for tag in wanted.tags}
        parameters |= {"tags": sorted(tags), "tag_count": len(tags)}
        conditions.append(
            "(SELECT count(*) FROM tags t WHERE t.memory = m.key AND t.tag IN (SELECT value FROM each(:tags)))"
            " = :tag_count"
        )
    if wanted.any_tags:
        any_tag = one_of("t.tag", "any_tags", [tag.casefold() for tag in wanted.any_tags], parameters)
        conditions.append(f"EXISTS (SELECT 1 FROM tags t WHERE t.memory = m.key AND {any_tag})")
    if wanted.without_types:
        has_type = one_of("coalesce(m.document_type, '')", "without_types", wanted.without_types, parameters)
        conditions.append(f"NOT ({has_type})")
    if wanted.without_documents:
        is_chunk = one_of("coalesce(m.parent_id, '')", "without_documents", wanted.without_documents, parameters)
        conditions.append(f"NOT ({is_chunk})")
    visibility, view_parameters = visible(view, "m")
    condition = " AND ".join([*conditions, visibility])
    if table != "m":
        condition = re.sub(r"\bm\.", f"{table}.", condition)
    return condition, parameters | view_parameters


@contextmanager
def no_higher_than(tx: Transaction, level: AccessLevel) -> Iterator[None]:
    """Within the block, hide memories whose access level is above `level`.

    What is derived for a memory must not depend on others that its readers may not see.
    """
    view = tx.view
    tx.view = view._replace(ceiling=min(view.ceiling, level, key=ACCESS_LEVELS.index))
    try:
        yield
    finally:
        tx.view = view


@contextmanager
def deriving_for(tx: Transaction, memory: Memory) -> Iterator[None]:
    """Within the block, hide what has a higher access level than `memory`, and a tenant's other namespaces."""
    with no_higher_than(tx, memory.access_level):
        if tx.view.namespaces is not None:
            tx.view = tx.view._replace(namespaces=(memory.namespace,))
        yield


def visible(view: View, table: str) -> tuple[str, dict[str, object]]:
    """The condition under which `view` sees a row of `table`, which has a namespace, scope and access level."""
    parameters: dict[str, object] = {}
    conditions = []
    if view.namespaces is not None:
        within = one_of(f"{table}.namespace", "view_namespaces", view.namespaces, parameters)
        conditions.append(f"({within} OR {table}.scope = 'user')" if view.with_user_scope else within)
    if view.ceiling != EVERYTHING.ceiling or view.without:
        conditions.append(one_of(f"{table}.access_level", "view_levels", view.levels, parameters))
    return " AND ".join(conditions) or "TRUE", parameters


def in_namespaces(view: View, wanted: Filter, column: str, parameters: dict[str, object]) -> list[str]:
    """The conditions that keep `column` within the namespaces of the view and the filter. Adds to `parameters`."""
    limits = {"seen": view.namespaces, "wanted": wanted.namespaces}
    return [one_of(column, name, allowed, parameters) for name, allowed in limits.items() if allowed is not None]


def one_of(column: str, name: str, values: Sequence[object], parameters: dict[str, object]) -> str:
    """The condition that `column` has one of `values`, which are added to `parameters` under `name`."""
    # With a plain equality, the planner can read an index in order.
    if len(values) == 1:
        parameters[name] = values[0]
        return f"{column} = :{name}"
    parameters[name] = values
    return f"{column} IN (SELECT value FROM each(:{name}))"
