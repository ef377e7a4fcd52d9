"""At the start: what a session should know before its first prompt."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

from memwell.recall import worth
from memwell.recall.context import RecallContext
from memwell.recall.found import Found, Note
from memwell.recall.frame import Frame, inert, tokens
from memwell.recall.request import SHOWN
from memwell.records import Memory
from memwell.retrieval.ties import tied_to
from memwell.storage import conflicts, memories, session_start
from memwell.workspace import activity, code
from memwell.workspace.tree import last_change

_COUNTED = 10_000
_PREFERENCES, _FOR_FILES, _ON_BRANCH, _STANDING = 20, 4, 3, 6
# Of the notes that only their wording or their newness speaks for.
_WEAKLY_STANDING = 3
_LENGTH, _PREFERENCE_LENGTH, _STATE_LENGTH, _CORE_LENGTH = 240, 400, 900, 2_000
# The tokens of a line's id and date, and the fewest with which a cut line is still worth showing.
_LINE_TOKENS, _LEAST_SHARE = 12, 50
# So that a large store costs no more time than a small one, only this many notes are looked at for each signal.
_LOOKED_AT, _OF_EACH_TYPE = 100, 20
NAMES_SOUGHT = 10
_PREFERRED = "a preference of the user's"
# Of each kind of standing note, this many are offered, since the rule files may say some of them already.
_STANDING_OFFERED = 40
_USES, _USE_DAYS = 3, 60
# Words that say what kind of branch it is, and nothing of its subject.
_BRANCH_KINDS = {"featur", "feat", "fix", "bugfix", "hotfix", "chore", "releas", "refactor", "wip", "dev", "develop"}


def find(context: RecallContext, branch: str | None, worked_on: Sequence[list[str]] | None = None) -> Found:
    """Without `worked_on`, git is asked for those files."""
    candidates = _candidates(context)
    count = session_start.count(context.tx, _own_namespaces(context), _COUNTED + 1)
    groups = {
        "preferences": [(one, one.content, _why(one)) for one in candidates if worth.opens_every_session(one)],
        "state": _saved_state(context, branch),
    }
    if worked_on is None:
        worked_on = files_worked_on(context.workspace.root, branch) if count else []
    if count:
        groups |= {f"naming {place}": _naming(context, paths) for place, paths in enumerate(worked_on)}
        groups["on branch"] = _on_branch(context, branch) if branch and not activity.is_trunk(branch) else []
        groups |= _standing(context, [one for one in candidates if not worth.opens_every_session(one)])
    contradictions = sum(one.type == "contradicted" for one in conflicts.unresolved(context.tx, context.wanted))
    core = [block.content for block in reversed(context.core_blocks())]
    return Found(groups, core, count, contradictions, _changed_watched_files(context), worked_on)


def files_worked_on(root: Path | None, branch: str | None) -> list[list[str]]:
    return [activity.changed_files(root), activity.committed_files(root, branch)] if root else []


def briefing(context: RecallContext, found: Found) -> Frame:
    def new(group: str, most: int | None = None) -> list[Note]:
        return list(islice((note for note in found.notes(group) if context.is_new(note[0])), most))

    where = f" for {inert(context.namespace, 60)}" if context.namespace else ""
    frame = context.frame(f"Memory{where} as this session starts.", context.settings.start_tokens)
    preferences, count = [one for one, _, _ in new("preferences")], found.total
    _show_essentials(context, frame, _core_memory(context, found.core), preferences, new("state"))
    for part, line in _attention(found).items():
        frame.add(part, line)
    if count and frame.left > _LINE_TOKENS:
        context.show(frame, _for_files(context, found), _FOR_FILES, _LENGTH)
        context.show(frame, new("on branch"), _ON_BRANCH, _LENGTH)
        context.show(frame, new("strong", 2 * _STANDING) + new("weak", _WEAKLY_STANDING), _STANDING, _LENGTH)
    # It tells the agent that a search can find more than it has just been shown.
    if count > len(frame.shown):
        frame.add("count", f"Memories that memory_search finds: {f'over {_COUNTED:,}' if count > _COUNTED else count}.")
    context.add_marks(SHOWN, [context.briefing, *(f"{id} at the start" for id in frame.with_triggers)])
    return frame


def _own_namespaces(context: RecallContext) -> tuple[str, ...]:
    """Without those from which only the user's notes are seen."""
    return context.tx.view.namespaces or context.namespaces


def _candidates(context: RecallContext) -> list[Memory]:
    """The notes that may be worth every session: pinned ones first, and then the most important."""
    tx = context.tx
    found = session_start.about_user(tx, _LOOKED_AT) + session_start.latest_with_term(tx, "prefer", _LOOKED_AT)
    found += session_start.pinned(tx, _LOOKED_AT)
    types = (*worth.PREFERENCE_TYPES, *worth.RULE_TYPES, *worth.NEWS_TYPES)
    for namespace in _own_namespaces(context):
        found += session_start.most_important(tx, namespace, _LOOKED_AT)
        found += session_start.latest_of_types(tx, namespace, types, _OF_EACH_TYPE)
    distinct = _by_importance([one for one in {one.key: one for one in found}.values() if not one.is_agent_state])
    return sorted(distinct, key=lambda one: not one.is_pinned)


def _why(memory: Memory) -> str:
    return "pinned" if memory.is_pinned else _PREFERRED


def _by_importance(found: list[Memory]) -> list[Memory]:
    return sorted(found, key=lambda one: (-one.importance_score, -one.key))


def _show_essentials(
    context: RecallContext, frame: Frame, core: list[str], preferences: list[Memory], state: list[Note]
) -> None:
    """Core memory, the preferences and the branch's state. What one does not need of its share goes to the others."""
    core_needs = [_need(text, _CORE_LENGTH) for text in core]
    needs = [_need(f"{one.title or ''} {one.content}", _PREFERENCE_LENGTH) for one in preferences[:_PREFERENCES]]
    state_need = sum(_need(f"{one.title} {text}", _STATE_LENGTH) for one, text, _ in state)
    with frame.at_most(_share(frame.left, [sum(core_needs), sum(needs), state_need])):
        for place, text in enumerate(core):
            with frame.at_most(max(_LEAST_SHARE, _share(frame.left, core_needs[place:]))):
                frame.add("core memory", "Core memory:", text, _CORE_LENGTH)
    with frame.at_most(_share(frame.left, [sum(needs), state_need])):
        _show_preferences(context, frame, preferences, needs)
    context.show(frame, state, 1, _STATE_LENGTH)


def _show_preferences(context: RecallContext, frame: Frame, preferences: list[Memory], needs: list[int]) -> None:
    remark = "Preferences left out for room: {}. memory_list with scope user has the user's own."
    is_crowded = sum(needs) > frame.left or len(preferences) > len(needs)
    with frame.at_most(frame.left - _need(remark, _LENGTH) if is_crowded else frame.left):
        for place, one in enumerate(preferences[: len(needs)]):
            with frame.at_most(max(_LEAST_SHARE, _share(frame.left, needs[place:]))):
                context.show(frame, [(one, one.content, _why(one))], 2, _PREFERENCE_LENGTH)
    if left_out := {one.id for one in preferences} - {id for id, _, _ in frame.shown}:
        frame.add("further preferences", remark.format(len(left_out)))


def _need(text: str, length: int) -> int:
    return tokens(text[:length]) + _LINE_TOKENS


def _share(budget: int, needs: Sequence[int]) -> int:
    """The most that the first of `needs` may take, if all are to get the same, or all that they need."""
    others = sorted(needs[1:])
    while others and others[0] <= budget // (len(others) + 1):
        budget -= others.pop(0)
    return budget // (len(others) + 1)


def _core_memory(context: RecallContext, blocks: Sequence[str]) -> list[str]:
    """Each block as one line, the project's first."""
    texts = []
    for block in blocks:
        lines = [line for line in block.splitlines() if line.strip() and not line.startswith("<!--")]
        lines = [line for line in lines if not context.rule_files.says(line)]
        if any(not line.startswith("## ") for line in lines):
            texts.append(" | ".join(lines))
    return texts


def _attention(found: Found) -> dict[str, str]:
    """Only what can make the agent's knowledge wrong, and what it can put right."""
    lines = {}
    if changed := found.changed_watched_files:
        names = inert(", ".join(changed[:3]), 200)
        lines["watched files"] = f"Watched files changed since they were ingested: {len(changed)} ({names})."
    if count := found.conflicts:
        lines["conflicts"] = f"Unresolved conflicts: {count}; memory_insights lists them."
    return lines


def _changed_watched_files(context: RecallContext) -> list[str]:
    project = context.workspace.project
    if not (project and project.watch):
        return []
    changed = []
    for source, checksum, read_at in session_start.files_read(context.tx, _own_namespaces(context)):
        path, file = code.within(project.root, source), project.root / source
        if path and any(code.matches(pattern, path) for pattern in project.watch):
            is_untouched = file.exists() and last_change(file) < read_at / 1000 - 2
            if not is_untouched and code.checksum(file) != checksum:
                changed.append(path)
    return changed


def _saved_state(context: RecallContext, branch: str | None) -> list[Note]:
    key, state = session_start.for_branch(context.tx, branch or session_start.NO_BRANCH, None, context.namespace)
    if not (state and context.is_new(state)):
        return []
    reason = "the saved state of this branch" if key == branch else "a saved state that names no branch"
    return [(state, state.content, reason)]


def _for_files(context: RecallContext, found: Found) -> list[Note]:
    """Notes on the files being worked on. Uncommitted files come first, and a file's own notes before a glob's."""
    notes: dict[str, Note] = {}
    for place, paths in enumerate(found.worked_on):
        naming = [note for note in found.notes(f"naming {place}") if context.is_new(note[0])]
        for note in (*_tied(context, paths, by_name_only=True), *naming, *_tied(context, paths)):
            notes.setdefault(note[0].id, note)
    return list(notes.values())


def _tied(context: RecallContext, paths: list[str], *, by_name_only: bool = False) -> list[Note]:
    ties = tied_to(context.tx, context.namespaces, paths, context.checkout)
    reasons = {key: tie.reason for key, tie in ties.items() if tie.is_exact or not by_name_only}
    found = memories.by_key(context.tx, sorted(reasons)[-_LOOKED_AT:], context.wanted)
    fitting = (one for one in _by_importance(list(found.values())) if not one.is_agent_state and context.is_new(one))
    return [
        (one, one.content, f"{reasons[one.key]}, which is being worked on") for one in islice(fitting, 2 * _FOR_FILES)
    ]


def _naming(context: RecallContext, paths: list[str]) -> list[Note]:
    """Notes without ties, such as imported ones, that name one of the first files by its path or its own name."""
    paths = [path for path in paths[:NAMES_SOUGHT] if PurePosixPath(path).suffix]
    if not paths:
        return []
    from memwell.recall.words import keyword_matches, unseen
    from memwell.text.terms import query_terms

    names = {*paths, *(PurePosixPath(path).name for path in paths)}
    terms = query_terms(" ".join(PurePosixPath(path).stem for path in paths))
    notes = []
    for memory, _, _ in unseen(context, keyword_matches(context, terms)[1]):
        words = (word.rstrip(".") for word in re.findall(r"[\w./-]+", memory.content[:_LENGTH]))
        if not (memory.files or memory.parent_id) and (named := names.intersection(words)):
            notes.append((memory, memory.content, f"names {min(named)}, which is being worked on"))
    return notes


def _on_branch(context: RecallContext, branch: str) -> list[Note]:
    from memwell.recall.words import keyword_matches, unseen
    from memwell.text.entries import needle
    from memwell.text.terms import query_terms

    terms = [term for term in query_terms(branch.replace("/", " ")) if term not in _BRANCH_KINDS]
    keywords, matches = keyword_matches(context, terms)
    strong = []
    for candidate, match in matches:
        shared = [term for term in terms if needle(term) in candidate.terms]
        # One word of a long name is a coincidence, unless it is the number of a ticket.
        is_about_it = 3 * len(shared) >= len(terms) or any(term[-3:].isdigit() and len(term) > 2 for term in shared)
        if is_about_it and keywords.strength(match) >= 0.8:
            strong.append((candidate, match))
    return [(memory, text, "matches the branch's name") for memory, _, text in unseen(context, strong[:_ON_BRANCH])]


def _standing(context: RecallContext, candidates: list[Memory]) -> dict[str, list[Note]]:
    read = [one.key for one in candidates if one.access_count >= _USES]
    in_use = session_start.in_use(context.tx, read, _USES, _USE_DAYS)
    claims = {one.key: worth.claim_of(one, context.tx.now, is_in_use=one.key in in_use) for one in candidates}

    def with_claims(wanted: Sequence[str]) -> list[Note]:
        notes = ((one, one.content, claim) for claim in wanted for one in candidates if claims[one.key] == claim)
        return list(islice(notes, _STANDING_OFFERED))

    return {"strong": with_claims(worth.STRONG_CLAIMS), "weak": with_claims(worth.WEAK_CLAIMS)}
