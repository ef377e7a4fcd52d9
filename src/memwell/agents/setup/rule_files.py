"""Choosing the rule files that get Memwell's guidance, so that none of them hides one of the user's.

Claude Code reads `AGENTS.md` only while there is no `CLAUDE.md`, and other agents do the reverse.
"""

from collections.abc import Sequence
from pathlib import Path

from memwell.agents.setup import guidance
from memwell.agents.setup.plan import Plan
from memwell.clients.claude import CLIENT as CLAUDE_CODE
from memwell.clients.claude import OWN_RULE, USUAL_RULES
from memwell.clients.core.client import Client
from memwell.clients.core.installation import Guidance, has_users_text
from memwell.workspace.projects import real_path


def add_guidance(plan: Plan, scopes: Sequence[tuple[Client, bool]]) -> None:
    """Each client comes with whether it is set up in the project."""
    root = plan.machine.root
    shared = Guidance(root / "AGENTS.md")
    places = {client: client.guidance(plan.machine.places, in_project) for client, in_project in scopes}
    if shared in places.values() and _would_hide_claude_md(plan):
        places = {client: None if place == shared else place for client, place in places.items()}
        plan.remove(guidance.section(shared.path))
        plan.notes.append("AGENTS.md is not created, because some agents would then stop reading CLAUDE.md.")
    if places.get(CLAUDE_CODE):
        if shared in places.values() and not _has_claude_md(root):
            places[CLAUDE_CODE] = shared
        chosen = {real_path(place.path) for place in places.values() if place}
        for earlier in (root / USUAL_RULES, root / OWN_RULE):
            if real_path(earlier) not in chosen and not has_users_text(earlier):
                plan.remove(guidance.section(earlier))
                plan.folders_to_delete_if_empty += plan.ledger.folders & {earlier.parent}
    for place in filter(None, places.values()):
        plan.add(guidance.part(place))
    if titles := ", ".join(client.title for client, place in places.items() if not place):
        plan.notes.append(f"You may add this to your own instructions for {titles}:\n  {guidance.LINE}")


def _would_hide_claude_md(plan: Plan) -> bool:
    agents, claude = plan.machine.root / "AGENTS.md", plan.machine.root / "CLAUDE.md"
    is_ours = plan.ledger.created(agents) and not has_users_text(agents)
    return (is_ours or not agents.exists()) and has_users_text(claude)


def _has_claude_md(root: Path) -> bool:
    return (root / "CLAUDE.md").exists() or (root / "CLAUDE.local.md").exists() or has_users_text(root / USUAL_RULES)
