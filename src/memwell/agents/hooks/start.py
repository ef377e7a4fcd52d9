"""SessionStart: what a session should know before its first prompt."""

from pathlib import Path

from memwell.agents.hooks.frame import Frame, inert
from memwell.agents.hooks.visit import SHOWN, Note, Visit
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


def briefing(visit: Visit) -> Frame | None:
    tx, source = visit.tx, visit.payload.text("source")
    if source in ("compact", "clear"):
        visit.session.forget(SHOWN)
    elif visit.session.has(SHOWN, "briefing"):
        return None
    visit.session.sweep()
    count, expired = stored.counts(tx, visit.namespaces, _COUNTED + 1)
    blocks = [block for block in core_memory.blocks(tx) if block.content.strip()]
    if not (count or blocks):
        return None
    frame = Frame("Memory as this session starts.", visit.settings.start_tokens)
    stored_count = f"over {_COUNTED:,}" if count > _COUNTED else count - expired
    where = f" for {inert(visit.namespace, 60)}" if visit.namespace else ""
    frame.add("count", f"Memories{where}, which memory_search finds: {stored_count}.")
    # These are short, and come before the budget can run out.
    for part, line in _attention(visit, expired).items():
        frame.add(part, line)
    for block in reversed(blocks):
        lines = (line for line in block.content.splitlines() if line.strip() and not line.startswith("<!--"))
        frame.add("core memory", "Core memory:", " | ".join(lines))
    branch = visit.checkout and visit.checkout.branch
    visit.show(frame, _saved_state(visit, branch), 1, 900)
    if branch not in _TRUNKS:
        visit.show(frame, _on_branch(visit, str(branch)), _ON_BRANCH, _LENGTH)
    important = (one for one in stored.most_important(tx, visit.namespaces, 3 * _IMPORTANT) if not one.is_agent_state)
    visit.show(frame, ((one, one.content, "important") for one in important if visit.is_new(one)), _IMPORTANT, _LENGTH)
    visit.session.add(SHOWN, ["briefing"])
    return frame


def _attention(visit: Visit, expired: int) -> dict[str, str]:
    changed = _changed_files(visit)
    lines = {
        "conflicts": (len(conflicts.unresolved(visit.tx)), "Unresolved conflicts: {}; memory_insights lists them."),
        "expired": (expired, "Expired memories: {}."),
        "watched files": (len(changed), "Watched files changed since they were ingested: {}"),
    }
    found = {part: line.format(count) for part, (count, line) in lines.items() if count}
    if changed:
        found["watched files"] += f" ({inert(', '.join(changed[:3]), 200)})."
    return found


def _changed_files(visit: Visit) -> list[str]:
    project = visit.workspace.project
    if not (project and project.watch):
        return []
    changed = []
    for source, checksum, read_at in stored.files_read(visit.tx, visit.namespaces):
        path, file = code.within(project.root, source), Path(source)
        if path and any(code.matches(pattern, path) for pattern in project.watch):
            is_untouched = file.exists() and file.stat().st_ctime < read_at / 1000 - 2
            if not is_untouched and code.checksum(file) != checksum:
                changed.append(path)
    return changed


def _saved_state(visit: Visit, branch: str | None) -> list[Note]:
    key, state = session_start.for_branch(visit.tx, branch or session_start.NO_BRANCH, None, visit.namespace)
    if not (state and visit.is_new(state)):
        return []
    reason = "the saved state of this branch" if key == branch else "a saved state that names no branch"
    return [(state, state.content, reason)]


def _on_branch(visit: Visit, branch: str) -> list[Note]:
    from memwell.agents.hooks.words import drawn, unseen
    from memwell.text.terms import query_terms

    terms = [term for term in query_terms(branch.replace("/", " ")) if term not in _BRANCH_KINDS]
    keywords, matches = drawn(visit, terms)
    strong = [pair for pair in matches if keywords.strength(pair[1]) >= 0.8][:_ON_BRANCH]
    return [(memory, text, "matches the branch's name") for memory, _, text in unseen(visit, strong)]
