"""Keeping the memories that came from rule files in step with those files."""

from collections import Counter
from collections.abc import Callable
from difflib import get_close_matches

from memwell.importers.rows import id_for
from memwell.importers.rule_files import RULE
from memwell.operations.core.context import Context
from memwell.operations.writing import changing
from memwell.records import Filter, Memory
from memwell.storage import memories
from memwell.storage.engine import Transaction

_REMOVED = "is_removed"
# A new rule with this share of a removed one's text is taken for its new wording.
_ALIKE = 0.7


def in_its_project(rule: Memory) -> Memory:
    """Two projects may have the same rule in a file of the same name."""
    return rule._replace(id=id_for(rule.namespace, rule.id))


def follow(context: Context, tx: Transaction, old: Memory, new: Memory) -> bool:
    """Take over what has changed in the file, and leave what was edited here. Tells whether there was anything."""
    before, now = (old.metadata or {}).get(RULE) or {}, (new.metadata or {})[RULE]
    if before == now:
        return False
    if before.get(_REMOVED) and not old.is_live:
        said = len(context.warnings)
        old = changing.reinstate(context, tx, old)
        # It warns of a conflict with the rule that replaced it, but that one is about to be retired.
        del context.warnings[said:]
    changes: dict[str, object] = {"metadata": (old.metadata or {}) | {RULE: now}}
    if before.get("heading") != now["heading"]:
        changes["title"] = new.title
    if before.get("globs") != now["globs"]:
        changes["files"] = new.files
    changing.edit(context, tx, old, changes, seen=None, editor="import", is_from_outside=True)
    return True


def retire_missing(
    context: Context, namespace: str, covers: Callable[[str], bool], present: set[str], added: list[Memory]
) -> Counter[str]:
    """Retire the rules that the files no longer hold. Counts those that were reworded, and those that are gone."""
    counts = Counter[str]()
    with context.write() as tx:
        for old in memories.select(tx, Filter(namespaces=(namespace,), document_type="rule", top_level=True)):
            noted = (old.metadata or {}).get(RULE)
            if old.id in present or not isinstance(noted, dict) or not covers(old.source or ""):
                continue
            rivals = {one.content: one for one in added if one.source == old.source}
            alike = get_close_matches(old.content, rivals, 1, _ALIKE)
            heir = memories.require(tx, rivals[alike[0]].id) if alike else None
            marked = {"metadata": (old.metadata or {}) | {RULE: noted | {_REMOVED: True}}}
            rule = changing.edit(context, tx, old, marked, seen=None, editor="import")
            changing.retire(context, tx, rule, seen=None, replaced_by=heir, stated_ties=["files", "hold"])
            counts["reworded" if heir else "gone"] += 1
    return counts
