"""At the start: what a session should know before its first prompt."""

from pathlib import Path

from memwell.recall.context import Note, RecallContext
from memwell.recall.frame import Frame, inert
from memwell.recall.request import SHOWN
from memwell.storage import conflicts, core_memory, session_start
from memwell.storage import session_start as stored
from memwell.workspace import code

_COUNTED = 10_000
_ON_BRANCH = 3
_IMPORTANT = 6
_LENGTH = 240
_TRUNKS = (None, "main", "master")
# Words that say what kind of branch it is, and nothing of its subject.
_BRANCH_KINDS = {"featur", "feat", "fix", "bugfix", "hotfix", "chore", "releas", "refactor", "wip", "dev", "develop"}


def briefing(context: RecallContext) -> Frame | None:
    tx = context.tx
    if context.has_mark(SHOWN, "briefing"):
        return None
    count, expired = stored.counts(tx, context.namespaces, _COUNTED + 1)
    blocks = [block for block in core_memory.blocks(tx) if block.content.strip()]
    if not (count or blocks):
        return None
    frame = Frame("Memory as this session starts.", context.settings.start_tokens)
    stored_count = f"over {_COUNTED:,}" if count > _COUNTED else count - expired
    where = f" for {inert(context.namespace, 60)}" if context.namespace else ""
    frame.add("count", f"Memories{where}, which memory_search finds: {stored_count}.")
    # These are short, and come before the budget can run out.
    for part, line in _attention(context, expired).items():
        frame.add(part, line)
    for block in reversed(blocks):
        lines = (line for line in block.content.splitlines() if line.strip() and not line.startswith("<!--"))
        frame.add("core memory", "Core memory:", " | ".join(lines))
    branch = context.checkout and context.checkout.branch
    context.show(frame, _saved_state(context, branch), 1, 900)
    if branch not in _TRUNKS:
        context.show(frame, _on_branch(context, str(branch)), _ON_BRANCH, _LENGTH)
    important = (one for one in stored.most_important(tx, context.namespaces, 3 * _IMPORTANT) if not one.is_agent_state)
    context.show(
        frame, ((one, one.content, "important") for one in important if context.is_new(one)), _IMPORTANT, _LENGTH
    )
    context.add_marks(SHOWN, ["briefing"])
    return frame


def _attention(context: RecallContext, expired: int) -> dict[str, str]:
    changed = _changed_files(context)
    lines = {
        "conflicts": (len(conflicts.unresolved(context.tx)), "Unresolved conflicts: {}; memory_insights lists them."),
        "expired": (expired, "Expired memories: {}."),
        "watched files": (len(changed), "Watched files changed since they were ingested: {}"),
    }
    found = {part: line.format(count) for part, (count, line) in lines.items() if count}
    if changed:
        found["watched files"] += f" ({inert(', '.join(changed[:3]), 200)})."
    return found


def _changed_files(context: RecallContext) -> list[str]:
    project = context.workspace.project
    if not (project and project.watch):
        return []
    changed = []
    for source, checksum, read_at in stored.files_read(context.tx, context.namespaces):
        path, file = code.within(project.root, source), Path(source)
        if path and any(code.matches(pattern, path) for pattern in project.watch):
            is_untouched = file.exists() and file.stat().st_ctime < read_at / 1000 - 2
            if not is_untouched and code.checksum(file) != checksum:
                changed.append(path)
    return changed


def _saved_state(context: RecallContext, branch: str | None) -> list[Note]:
    key, state = session_start.for_branch(context.tx, branch or session_start.NO_BRANCH, None, context.namespace)
    if not (state and context.is_new(state)):
        return []
    reason = "the saved state of this branch" if key == branch else "a saved state that names no branch"
    return [(state, state.content, reason)]


def _on_branch(context: RecallContext, branch: str) -> list[Note]:
    from memwell.recall.words import keyword_matches, unseen
    from memwell.text.terms import query_terms

    terms = [term for term in query_terms(branch.replace("/", " ")) if term not in _BRANCH_KINDS]
    keywords, matches = keyword_matches(context, terms)
    strong = [pair for pair in matches if keywords.strength(pair[1]) >= 0.8][:_ON_BRANCH]
    return [(memory, text, "matches the branch's name") for memory, _, text in unseen(context, strong)]
