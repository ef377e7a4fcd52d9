"""Whose name a memory bears. Every row that is written passes through here.

A caller with a key or a token can put words under its own name only. Any other caller names whom it likes.
"""

from memwell.records import GIVEN_AUTHOR, Memory, Principal


def of_new(principal: Principal | None, memory: Memory) -> Memory:
    if principal is None:
        return memory
    return _with_given(principal, _by(principal, memory), memory.author)


def of_edited(principal: Principal | None, old: Memory, new: Memory) -> Memory:
    """Whoever changes the text or the title becomes the author. The earlier version keeps the earlier one."""
    given = new.author if new.author != old.author else None
    if principal is None:
        return new if new.author == old.author else new._replace(is_author_verified=False)
    is_reworded = (new.content, new.title) != (old.content, old.title)
    # A chunk follows its document, and a memory without an author may be claimed.
    is_claimed = given == principal.name and (old.parent_id or not old.author)
    if not (is_reworded or is_claimed):
        kept = new._replace(author=old.author, is_author_verified=old.is_author_verified)
        return kept if given == principal.name else _with_given(principal, kept, given)
    if old.author not in (None, principal.name) and not old.parent_id:
        principal.warn(f"You changed what {old.author} wrote, so the author is now {principal.name}. History has both.")
    return _with_given(principal, _by(principal, new), given)


def _by(principal: Principal, memory: Memory) -> Memory:
    return memory._replace(author=principal.name, is_author_verified=True)


def _with_given(principal: Principal, memory: Memory, given: str | None) -> Memory:
    if given in (None, memory.author):
        return memory
    recorded = f"The author is recorded as {memory.author}" if memory.author else "No author is recorded"
    principal.warn(
        f"{recorded}, because a key names the author of what it writes. "
        f"The name that was given is kept in the metadata, as `{GIVEN_AUTHOR}`."
    )
    return memory._replace(metadata=(memory.metadata or {}) | {GIVEN_AUTHOR: given})
