"""Keeping the most useful lessons in core memory, in a region of their own."""

import re
from collections import defaultdict
from collections.abc import Sequence

from memwell.operations.core.context import Context
from memwell.records import AccessLevel, Filter, Memory, Scope, View
from memwell.storage import core_memory, memories, versions
from memwell.storage.engine import Transaction
from memwell.storage.filters import no_higher_than

_START, _END = "<!-- mcp-memory:lessons:start -->", "<!-- mcp-memory:lessons:end -->"
_HEADING = "## Lessons"
# Where someone has removed an end marker, the start that is left must not claim the text after it.
_LESSONS = f"{_START}(?:(?!{_START}).)*?{_END}"
_REGION = re.compile(rf"\A{_LESSONS}\n?|\n?{_LESSONS}", re.DOTALL)
_LONGEST_LINE = 150
_CORROBORATED = 2
_KINDS = ("lesson", "incident")
# Core memory has no access level, so nothing more guarded may get into it.
_MOST_GUARDED: AccessLevel = "internal"


def promote_lessons(context: Context) -> int:
    """Rewrite the region of every partition, and return how many lessons are in them."""
    settings = context.settings
    with context.write() as tx, no_higher_than(tx, _MOST_GUARDED):
        chosen: defaultdict[tuple[Scope, str], list[Memory]] = defaultdict(list)
        for kind in _KINDS:
            for memory in memories.select(tx, Filter(document_type=kind, top_level=True, unexpired_at=tx.now)):
                if memory.importance_score >= settings.promotion_floor or corroboration(memory) >= _CORROBORATED:
                    chosen[memory.partition].append(memory)
        promoted = 0
        for partition in {*chosen, *(block[:2] for block in core_memory.blocks(tx))}:
            best = sorted(chosen[partition], key=lambda one: (-corroboration(one), -one.importance_score, -one.key))
            block = core_memory.block(tx, *partition)
            content, count = _with_region(block, [_line(one) for one in best[: settings.promotion_entries]])
            promoted += count
            if content != block.content:
                core_memory.save(tx, block._replace(content=content))
    return promoted


def follow_edit(tx: Transaction, old: Memory, new: Memory) -> None:
    """Give a promoted lesson's line its new wording, or take it out if the lesson no longer belongs there."""
    still_belongs = (
        new.is_live
        and (new.partition, new.document_type) == (old.partition, old.document_type)
        and new.access_level in View(ceiling=_MOST_GUARDED).levels
        and not new.has_expired(tx.now)
    )
    _replace_line(tx, old, _line(new) if still_belongs else None)


def withdraw(tx: Transaction, memory: Memory) -> None:
    """Take out the line of a memory that no longer holds."""
    _replace_line(tx, memory, None)


def _replace_line(tx: Transaction, memory: Memory, replacement: str | None) -> None:
    if memory.document_type not in _KINDS:
        return
    block = core_memory.block(tx, *memory.partition)
    if region := _REGION.search(block.content):
        # The line may stand under any wording that the memory has had.
        own = {_line(memory), *(_line(version.state) for version in versions.newest_first(tx, memory))}
        lines = [line for line in region[0].split("\n") if line.startswith("- ")]
        kept = [replacement if line in own else line for line in lines]
        if kept != lines:
            content, _ = _with_region(block, [line for line in kept if line])
            core_memory.save(tx, block._replace(content=content))


def without_lessons(content: str) -> str:
    return _REGION.sub("", content)


def corroboration(memory: Memory) -> int:
    count = (memory.metadata or {}).get("corroboration_count")
    return count if isinstance(count, int) else 0


def _line(memory: Memory) -> str:
    text = " ".join((memory.title or memory.content[: 10 * _LONGEST_LINE]).split())
    # A title must not be able to close the region.
    return "- " + re.sub("<!--+", "<!-", text)[:_LONGEST_LINE].strip()


def _with_region(block: core_memory.Block, lines: Sequence[str]) -> tuple[str, int]:
    content = own = _REGION.sub("", block.content)
    fitting: list[str] = []
    for line in dict.fromkeys(lines):
        longer = "\n".join(filter(None, [own, _START, _HEADING, *fitting, line, _END]))
        if len(longer) <= block.char_limit:
            content = longer
            fitting.append(line)
    return content, len(fitting)
