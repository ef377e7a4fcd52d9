"""Prompts that a user can start, which clients show as slash commands. They need only the core tools."""

from typing import NamedTuple


class Prompt(NamedTuple):
    description: str
    text: str
    # An optional argument, and what stands in its place in `text` when it is not given.
    argument: str | None = None
    default: str = ""


PROMPTS = {
    "recall": Prompt(
        "Recall what is known about a topic.",
        "Find out what memory holds on {}. Call memory_search, and again in other words if it reports "
        "no_good_match. Summarise the decisions, conventions and pitfalls, each with its date and short id. "
        "Where a result has possibly_outdated_by, read that memory too and say which is current. "
        "If nothing is known, say so.",
        "topic",
        "the task at hand",
    ),
    "save_session": Prompt(
        "Save what this session has learned, and where it stands.",
        "Save this session. Pick the few things that a later session will need and cannot read from the code: "
        "decisions with their reasons, fixes, conventions, and my corrections and preferences. Store each as one "
        "self-contained fact with memory_store, and retire what it makes outdated with `supersedes`. Then call "
        'memory_session_state with action "save", the branch, a summary, next steps and open questions. '
        "Tell me what you stored.",
    ),
    "review_conflicts": Prompt(
        "Settle memories that seem to contradict each other.",
        "Call memory_insights. For each unresolved_conflict, read both memories with memory_get and decide which "
        "holds; check the code where you can, and ask me where you cannot tell. Settle it with memory_update on "
        "the one that holds: put the other's id in `supersedes` if it is outdated, or in `coexists_with` if both "
        "are true. Tell me what you settled.",
    ),
}
